//! The functions that give one value.

use std::borrow::Cow;
use std::rc::Rc;

use super::Evaluator;
use super::item::{Focus, ItemRef};
use super::sink::Sink;
use crate::dom::walk::nth;
use crate::error::{Error, Flow, Result, halted};
use crate::format::node::NodeRef;
use crate::format::shape::{name_key, split_name};
use crate::number;
use crate::xpath::patterns::Pattern;
use crate::xpath::plan::term::{Op, Term};
use crate::xpath::strings;
use crate::xpath::syntax::Function;

/// Applies a function that may borrow from its argument.
fn apply<'a>(
    text: Cow<'a, str>,
    function: impl for<'t> FnOnce(&'t str) -> Cow<'t, str>,
) -> Cow<'a, str> {
    match text {
        Cow::Borrowed(text) => function(text),
        Cow::Owned(text) => function(&text).into_owned().into(),
    }
}

fn failure(term: &Term, focus: Focus<'_>, message: String) -> Error {
    Error::xpath(&focus.scope.program.source, term.span.clone(), message)
}

impl Evaluator<'_> {
    pub(super) fn boolean_function(
        &self,
        function: Function,
        terms: &[Term],
        focus: Focus<'_>,
    ) -> Result<bool> {
        let string = |index: usize| self.string(&terms[index], focus);
        Ok(match function {
            Function::Not => !self.boolean(&terms[0], focus)?,
            Function::Exists => self.any(&terms[0], focus, |_| Ok(true))?,
            Function::Empty => !self.any(&terms[0], focus, |_| Ok(true))?,
            Function::Contains => string(0)?.contains(&*string(1)?),
            Function::EndsWith => string(0)?.ends_with(&*string(1)?),
            Function::StartsWith => {
                let start = string(1)?;
                let found = self.first(&terms[0], focus, |item| {
                    Ok(self.start_of(item, start.len())?.starts_with(&*start))
                })?;
                found.unwrap_or(start.is_empty())
            }
            Function::Lang => {
                let language = self.language(focus.item.node()?)?;
                language
                    .zip(Some(string(0)?))
                    .is_some_and(|(declared, asked)| strings::lang_matches(&declared, &asked))
            }
            _ => self.boolean(&terms[0], focus)?,
        })
    }

    fn language(&self, node: NodeRef<'_>) -> Result<Option<String>> {
        const NAME: &str = "xml:lang";
        let declared = nth(0, |visit| {
            let mut own = |node: NodeRef<'_>| {
                node.attribute(name_key(NAME), NAME).map_or(Ok(()), &mut *visit)
            };
            own(node).and_then(|()| self.tree.ancestors(node, &mut own))
        })?;
        declared
            .found()
            .map(|id| self.tree.with_node(id, |attribute| Ok(self.tree.string(attribute)?.into())))
            .transpose()
    }

    pub(super) fn number_function(
        &self,
        function: Function,
        terms: &[Term],
        focus: Focus<'_>,
    ) -> Result<f64> {
        let argument = || self.number(&terms[0], focus);
        Ok(match function {
            Function::Last => focus.size as f64,
            Function::Position => focus.position as f64,
            Function::Count => self.count(&terms[0], focus)? as f64,
            Function::Sum => self.sum(&terms[0], focus)?.0,
            Function::StringLength => {
                self.first(&terms[0], focus, |item| self.length_of(item))?.unwrap_or(0) as f64
            }
            Function::Floor => argument()?.floor(),
            Function::Ceiling => argument()?.ceil(),
            Function::Round => number::round(argument()?),
            Function::Abs => argument()?.abs(),
            _ => argument()?,
        })
    }

    pub(super) fn string_function<'a>(
        &self,
        function: Function,
        terms: &'a [Term],
        focus: Focus<'a>,
    ) -> Result<Cow<'a, str>> {
        let string = |index: usize| self.string(&terms[index], focus);
        Ok(match function {
            Function::Name | Function::LocalName => {
                let name = self.first(&terms[0], focus, |item| {
                    self.string_near(item, focus.item, |item| self.tree.name(item.node()?))
                })?;
                apply(name.unwrap_or_default(), |name| {
                    if function == Function::Name { name } else { split_name(name).1 }.into()
                })
            }
            Function::NamespaceUri => self
                .first(&terms[0], focus, |item| self.tree.namespace_uri(item.node()?))?
                .unwrap_or_default()
                .into(),
            Function::Concat => {
                let mut joined = String::new();
                (0..terms.len()).try_for_each(|index| self.append(&mut joined, &string(index)?))?;
                joined.into()
            }
            Function::StringJoin => self
                .join(&terms[0], &if terms.len() > 1 { string(1)? } else { "".into() }, focus)?
                .into(),
            Function::Substring => {
                let (start, length) = (
                    self.number(&terms[1], focus)?,
                    terms.get(2).map(|term| self.number(term, focus)).transpose()?,
                );
                // No character takes more than four bytes.
                let enough = length
                    .map(|length| ((start.max(0.0) + length + 2.0) * 4.0) as usize)
                    .filter(|&bytes| bytes < self.tree.budget.value());
                let text = match enough {
                    Some(enough) => self.first(&terms[0], focus, |item| {
                        self.string_near(item, focus.item, |item| self.start_of(item, enough))
                    })?,
                    None => Some(string(0)?),
                };
                apply(text.unwrap_or_default(), |text| {
                    strings::substring(text, start, length).into()
                })
            }
            Function::SubstringBefore | Function::SubstringAfter => {
                let (marker, is_before) = (string(1)?, function == Function::SubstringBefore);
                apply(string(0)?, |text| {
                    if is_before {
                        strings::substring_before(text, &marker)
                    } else {
                        strings::substring_after(text, &marker)
                    }
                    .into()
                })
            }
            Function::Translate => {
                let (from, to) = (string(1)?, string(2)?);
                apply(string(0)?, |text| strings::translate(text, &from, &to))
            }
            Function::NormalizeSpace => apply(string(0)?, strings::normalize_space),
            Function::EncodeForUri => apply(string(0)?, strings::encode_for_uri),
            Function::IriToUri => apply(string(0)?, strings::iri_to_uri),
            Function::LowerCase => string(0)?.to_lowercase().into(),
            Function::UpperCase => string(0)?.to_uppercase().into(),
            _ => string(0)?,
        })
    }

    fn append(&self, text: &mut String, more: &str) -> Result<()> {
        if text.len() + more.len() > self.tree.budget.value() {
            return Err(self.tree.budget.exceeded("a joined string"));
        }
        text.push_str(more);
        Ok(())
    }

    fn join(&self, items: &Term, separator: &str, focus: Focus<'_>) -> Result<String> {
        let (mut joined, mut before) = (String::new(), "");
        halted(self.each(items, focus, &mut |item: ItemRef<'_>| {
            joined.push_str(std::mem::replace(&mut before, separator));
            Ok(self.append(&mut joined, &self.string_of(item)?)?)
        }))?;
        Ok(joined)
    }

    /// Calls `apply` with the regular expression of an [`Op::Regex`].
    pub(super) fn with_pattern<T, E: From<Error>>(
        &self,
        call: &Term,
        focus: Focus<'_>,
        apply: impl FnOnce(&Pattern) -> Result<T, E>,
    ) -> Result<T, E> {
        let (flags, terms) = match &call.op {
            Op::Regex(_, _, Some(pattern)) => return apply(pattern),
            Op::Regex(function, terms, None) => (terms.get(function.flags_position()), terms),
            _ => return Err(failure(call, focus, "this is no regular expression".into()).into()),
        };
        let (text, flags) = (
            self.string(&terms[1], focus)?,
            flags.map_or(Ok("".into()), |flags| self.string(flags, focus))?,
        );
        let pattern =
            match self.last_pattern.take().filter(|last| last.0 == text && last.1 == flags) {
                Some((_, _, pattern)) => pattern,
                None => Rc::new(
                    Pattern::new(&text, &flags)
                        .map_err(|message| failure(&terms[1], focus, message))?,
                ),
            };
        self.last_pattern.replace(Some((text.into(), flags.into(), Rc::clone(&pattern))));
        apply(&pattern)
    }

    pub(super) fn replace<'a>(
        &self,
        call: &Term,
        terms: &[Term],
        focus: Focus<'_>,
    ) -> Result<Cow<'a, str>> {
        let (text, replacement) = (self.string(&terms[0], focus)?, self.string(&terms[2], focus)?);
        self.with_pattern(call, focus, |pattern| {
            let replaced = pattern
                .replace(&text, &replacement)
                .map_err(|message| failure(call, focus, message))?;
            Ok(replaced.into_owned().into())
        })
    }

    pub(super) fn tokenize(
        &self,
        call: &Term,
        terms: &[Term],
        focus: Focus<'_>,
        sink: &mut dyn Sink,
    ) -> Flow {
        let text = self.string(&terms[0], focus)?;
        self.with_pattern(call, focus, |pattern| {
            let mut tokens =
                pattern.tokenize(&text).map_err(|message| failure(call, focus, message))?;
            tokens.try_for_each(|token| sink.item(ItemRef::String(token)))
        })
    }
}
