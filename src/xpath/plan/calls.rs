//! Typing function calls, and doing at compile time what their literal arguments allow.

use std::ops::Range;

use super::compile::{Compiler, as_set, combine, unary};
use super::term::{Count, Kind, Needle, Op, Term};
use crate::error::{Error, ErrorKind, Result};
use crate::xpath::patterns::Pattern;
use crate::xpath::syntax::{self, Expr, Function};

fn literal(term: &Term) -> Option<&str> {
    if let Op::String(text) = &term.op { Some(text) } else { None }
}

/// Whether a function gives a boolean.
pub(super) fn is_test(function: Function) -> bool {
    use Function::*;
    matches!(
        function,
        StartsWith
            | Contains
            | Boolean
            | Not
            | True
            | False
            | Lang
            | Matches
            | EndsWith
            | Exists
            | Empty
    )
}

fn result_of(function: Function, arguments: &[Term]) -> (Kind, Count) {
    use Function::*;
    match function {
        Last
        | Position
        | Function::Count
        | StringLength
        | Number
        | Sum
        | Floor
        | Ceiling
        | Round
        | Abs => (Kind::Number, self::Count::One),
        _ if is_test(function) => (Kind::Boolean, self::Count::One),
        Current => (Kind::Node, self::Count::One),
        Avg => (Kind::Number, self::Count::Sequence),
        Min | Max => (
            if arguments[0].kind == Kind::Number { Kind::Number } else { Kind::Any },
            self::Count::Sequence,
        ),
        Tokenize => (Kind::String, self::Count::Sequence),
        DistinctValues => (
            if arguments[0].kind == Kind::Node { Kind::String } else { arguments[0].kind },
            self::Count::Sequence,
        ),
        _ => (Kind::String, self::Count::One),
    }
}

impl Compiler<'_> {
    pub fn call(
        &mut self,
        function: Function,
        written: &[Expr],
        span: &Range<usize>,
    ) -> Result<Term> {
        use Function::*;
        let mut arguments = self.terms(written)?;
        let defaults_to_context = matches!(
            function,
            LocalName | NamespaceUri | Name | String | StringLength | NormalizeSpace | Number
        );
        if (defaults_to_context && arguments.is_empty()) || function == Lang {
            arguments.push(self.item(span));
        }
        if matches!(function, LocalName | NamespaceUri | Name)
            || (self.bindings.strict && matches!(function, Count | Sum))
        {
            self.require_nodes(
                arguments[0].kind,
                &arguments[0].span,
                &format!("`{}()`", function.name()),
            )?;
        }
        let (kind, count) = result_of(function, &arguments);
        let needle =
            arguments.get(1).filter(|_| function == Contains).and_then(literal).map(Needle::new);
        let mut term = match (function, needle) {
            (Id, _) => return self.id(arguments, span),
            (True | False, _) => {
                combine(arguments, kind, count, span, |_| Op::Boolean(function == True))
            }
            (_, Some(needle)) => combine(
                arguments,
                kind,
                count,
                span,
                unary(|text| Op::Contains(text, needle.into())),
            ),
            (Tokenize, _) if arguments.len() == 1 => {
                let text = combine(arguments, Kind::String, self::Count::One, span, |arguments| {
                    Op::Call(String, arguments)
                });
                combine(vec![text], kind, count, span, unary(Op::Words))
            }
            (Matches | Replace | Tokenize, _) => {
                let pattern = self.literal_pattern(function, &arguments)?;
                combine(arguments, kind, count, span, |arguments| {
                    Op::Regex(function, arguments, pattern)
                })
            }
            _ => combine(arguments, kind, count, span, |arguments| Op::Call(function, arguments)),
        };
        term.uses.position |= function == Position;
        term.uses.size |= function == Last;
        term.uses.current |= function == Current;
        Ok(term)
    }

    fn literal_pattern(&self, function: Function, arguments: &[Term]) -> Result<Option<Pattern>> {
        let flags = arguments.get(function.flags_position()).map_or(Some(""), literal);
        let pattern =
            literal(&arguments[1]).zip(flags).map(|(pattern, flags)| Pattern::new(pattern, flags));
        pattern.transpose().map_err(|message| self.error(&arguments[1].span, message))
    }

    /// `id()` is a look-up of each word among the ID attributes, so the index serves it too.
    fn id(&mut self, arguments: Vec<Term>, span: &Range<usize>) -> Result<Term> {
        let declared = &self.catalog.id_attributes;
        if declared.truncated {
            return Err(Error::new(
                ErrorKind::Limit,
                "the DTD declares too many ID attributes for `id()`",
            ));
        }
        let is_used =
            |(element, _): &&(String, String)| !self.catalog.paths.named(element).is_empty();
        let bearers = declared
            .known
            .iter()
            .filter(is_used)
            .map(|(element, attribute)| format!("//{element}[@{attribute} = $id] | "));
        let look_up = syntax::parse(
            &format!("({}//*[@xml:id = $id])[1]", bearers.collect::<String>()),
            false,
        )?;
        let words = combine(arguments, Kind::String, Count::Sequence, span, unary(Op::Words));
        self.names_as_written = true;
        let found = self.for_each("id", words, &look_up, span);
        self.names_as_written = false;
        Ok(as_set(found?))
    }
}

impl Function {
    /// Which argument of a regular expression function holds the flags.
    pub fn flags_position(self) -> usize {
        if self == Self::Replace { 3 } else { 2 }
    }
}
