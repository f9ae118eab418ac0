//! From the names in an expression to the names as a document writes them.

use super::compile::Compiler;
use super::step::Predicate;
use super::term::{Count, Kind, Op, Term, Uses};
use crate::dom::test::{ANY_NODE, Names, Test};
use crate::error::Result;
use crate::format::catalog::XML_NAMESPACE;
use crate::format::node::NodeKind;
use crate::xpath::syntax::{self, Axis, Comparison, Function, NodeTest};

impl Compiler<'_> {
    /// A step's test, and a predicate on the namespace where the written name does not settle that.
    pub fn node_test(&self, step: &syntax::Step) -> Result<(Test<'static>, Option<Predicate>)> {
        let principal = match step.axis {
            Axis::Attribute => NodeKind::Attribute,
            Axis::Namespace => NodeKind::Namespace,
            _ => NodeKind::Element,
        };
        let (prefix, local) = match &step.test {
            NodeTest::Node => return Ok((ANY_NODE.clone(), None)),
            NodeTest::Text => return Ok((Test::TEXT, None)),
            NodeTest::Comment => return Ok((Test::new(NodeKind::Comment, Names::Any), None)),
            NodeTest::Instruction(target) => {
                return Ok((
                    Test::new(
                        NodeKind::Instruction,
                        target.clone().map_or(Names::Any, Names::exactly),
                    ),
                    None,
                ));
            }
            NodeTest::Any => return Ok((Test::new(principal, Names::Any), None)),
            NodeTest::Prefix(prefix) => (prefix.as_str(), None),
            NodeTest::Name { prefix, local } => {
                (prefix.as_deref().unwrap_or_default(), Some(local.as_str()))
            }
        };
        let (names, uri) = match self.namespace_of(prefix, principal, step)? {
            Some(uri) => self.written_forms(uri, local, principal),
            None => (written(prefix, local), None),
        };
        Ok((Test::new(principal, names), uri.map(|uri| in_namespace(uri, step))))
    }

    /// The namespace that a name must be in, or `None` if it is matched as it is written.
    fn namespace_of(
        &self,
        prefix: &str,
        principal: NodeKind,
        step: &syntax::Step,
    ) -> Result<Option<&str>> {
        let (bound, known) = (self.bindings.namespaces.get(prefix), &self.catalog.bindings);
        if self.names_as_written
            || prefix == "xml"
            || (prefix.is_empty() && principal != NodeKind::Element)
        {
            return Ok(None);
        } else if bound.is_some() || prefix.is_empty() {
            return Ok(bound.map(String::as_str).or(self.bindings.strict.then_some("")));
        } else if !self.bindings.strict
            && (known.truncated || known.known.iter().any(|(used, _)| used == prefix))
        {
            return Ok(None);
        }
        let cause = match self.bindings.strict {
            true => format!("the prefix `{prefix}` is not bound"),
            false => format!("the document has no prefix `{prefix}`"),
        };
        Err(self.error(&step.span, cause).with_remedy(format!("bind it with --ns {prefix}=URI")))
    }

    /// How a name in `uri` can be written here, and `uri` if that still has to be checked.
    fn written_forms<'u>(
        &self,
        uri: &'u str,
        local: Option<&str>,
        principal: NodeKind,
    ) -> (Names<'static>, Option<&'u str>) {
        let bindings = &self.catalog.bindings;
        let usable = |prefix: &str| match principal {
            NodeKind::Element => !uri.is_empty() || prefix.is_empty(),
            _ => !prefix.is_empty(),
        };
        let mut prefixes = bindings
            .known
            .iter()
            .filter(|(prefix, bound)| bound == uri && usable(prefix))
            .map(|(prefix, _)| prefix);
        match (prefixes.next(), prefixes.next()) {
            _ if uri == XML_NAMESPACE => (written("xml", local), None),
            (Some(only), None) if !bindings.truncated => {
                let is_rebound =
                    bindings.known.iter().any(|(prefix, bound)| prefix == only && bound != uri);
                (written(only, local), is_rebound.then_some(uri))
            }
            _ if uri.is_empty() => (written("", local), Some(uri)),
            _ => (local.map_or(Names::Any, |local| Names::Local(local.into())), Some(uri)),
        }
    }
}

fn written(prefix: &str, local: Option<&str>) -> Names<'static> {
    match local {
        None => Names::Prefix(prefix.into()),
        Some(local) if prefix.is_empty() => Names::exactly(local.to_owned()),
        Some(local) => Names::exactly(format!("{prefix}:{local}")),
    }
}

/// `[namespace-uri() = uri]`
fn in_namespace(uri: &str, step: &syntax::Step) -> Predicate {
    let term = |op, kind, item| Term {
        op,
        kind,
        count: Count::One,
        uses: Uses { item, ..Uses::default() },
        span: step.span.clone(),
    };
    let actual = term(
        Op::Call(Function::NamespaceUri, vec![term(Op::Item, Kind::Node, true)]),
        Kind::String,
        true,
    );
    let wanted = term(Op::String(uri.into()), Kind::String, false);
    Predicate::Test(term(
        Op::Compare(Comparison::Eq, actual.into(), wanted.into()),
        Kind::Boolean,
        true,
    ))
}
