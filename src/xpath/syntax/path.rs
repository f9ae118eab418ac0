//! The grammar of paths: steps, node tests and predicates.

use super::cursor::Parser;
use super::lexer::Kind;
use super::{Axis, Expr, ExprKind, NodeTest, Start, Step};
use crate::Result;

/// The node test written `name()`.
fn node_type(name: &str) -> Option<NodeTest> {
    match name {
        "node" => Some(NodeTest::Node),
        "text" => Some(NodeTest::Text),
        "comment" => Some(NodeTest::Comment),
        "processing-instruction" => Some(NodeTest::Instruction(None)),
        _ => None,
    }
}

impl Parser<'_> {
    /// A path, or a primary expression with any predicates and steps after it.
    pub(super) fn path(&mut self) -> Result<Expr> {
        let start = self.at;
        let mut steps = Vec::new();
        let mut origin = if self.at_slash() {
            Start::Root
        } else if self.at_step() {
            steps.push(self.step()?);
            Start::Context
        } else {
            Start::Expr(self.filtered()?.into())
        };
        while self.at_slash() {
            let (slash, is_double) = (self.span(), self.token.text == "//");
            self.advance()?;
            if is_double {
                let (axis, test) = (Axis::DescendantOrSelf, NodeTest::Node);
                steps.push(Step { axis, test, predicates: Vec::new(), span: slash.clone() });
            }
            if self.at_step() {
                steps.push(self.step()?);
                self.check_depth(steps.len())?;
            } else if self.token.kind == Kind::Name || self.token.text == "(" {
                let mut input = self.join(start, origin, std::mem::take(&mut steps))?;
                // The slash belongs to the input only where it is the root.
                input.span.end = input.span.end.min(slash.start.max(start + 1));
                origin = Start::Expr(self.map(start, input)?.into());
            } else if slash.start == start && !is_double && !self.at_slash() {
                break;
            } else {
                return Err(self.missing_step());
            }
        }
        self.join(start, origin, steps)
    }

    fn at_slash(&self) -> bool {
        matches!(self.token.text, "/" | "//")
    }

    fn at_step(&self) -> bool {
        match (self.token.kind, self.beyond().bytes().next()) {
            (Kind::Name, Some(b'(')) => node_type(self.token.text).is_some(),
            (Kind::Name, Some(b'$')) => self.token.text != "for",
            (Kind::Name, _) => true,
            _ => matches!(self.token.text, "." | ".." | "@" | "*"),
        }
    }

    fn missing_step(&self) -> crate::Error {
        let error = self.expected("a step after the slash");
        match self.token.kind {
            Kind::Number | Kind::Variable => error.with_remedy("to divide, write `div`"),
            _ => error,
        }
    }

    fn join(&self, start: usize, origin: Start, steps: Vec<Step>) -> Result<Expr> {
        match origin {
            Start::Expr(input) if steps.is_empty() => Ok(*input),
            _ => self.finish(start, ExprKind::Path(origin, steps)),
        }
    }

    fn map(&mut self, start: usize, input: Expr) -> Result<Expr> {
        self.extension("a function or a bracket as a step")?;
        let body = self.filtered()?;
        self.finish(start, ExprKind::Map(input.into(), body.into()))
    }

    fn filtered(&mut self) -> Result<Expr> {
        let start = self.at;
        let input = self.primary()?;
        let predicates = self.predicates()?;
        if predicates.is_empty() {
            return Ok(input);
        }
        self.finish(start, ExprKind::Filter(input.into(), predicates))
    }

    fn step(&mut self) -> Result<Step> {
        let is_dots = matches!(self.token.text, "." | "..");
        let axis = self.axis()?;
        let start = self.at;
        let test = if is_dots { self.dots() } else { self.node_test() }?;
        Ok(Step { axis, test, span: self.since(start), predicates: self.predicates()? })
    }

    fn axis(&mut self) -> Result<Axis> {
        match self.token.text {
            "." => Ok(Axis::Itself),
            ".." => Ok(Axis::Parent),
            "@" => self.advance().map(|()| Axis::Attribute),
            _ if self.beyond().starts_with("::") => {
                let axis = self.look_up("axis", &Axis::NAMED)?;
                self.advance()?;
                self.expect("::").map(|()| axis)
            }
            _ => Ok(Axis::Child),
        }
    }

    fn dots(&mut self) -> Result<NodeTest> {
        self.advance()?;
        if self.token.text == "[" {
            self.extension("a predicate after `.` or `..`")?;
        }
        Ok(NodeTest::Node)
    }

    fn node_test(&mut self) -> Result<NodeTest> {
        let text = self.token.text;
        let is_call = self.beyond().starts_with('(');
        if is_call && let Some(test) = node_type(text) {
            self.advance()?;
            return self.bracketed(["(", ")"], |parser| match test {
                NodeTest::Instruction(_) if parser.token.kind == Kind::Literal => {
                    Ok(NodeTest::Instruction(Some(parser.literal()?)))
                }
                _ => Ok(test),
            });
        }
        let test = match text.split_once(':') {
            _ if text == "*" => NodeTest::Any,
            _ if self.token.kind != Kind::Name => {
                return Err(self.expected("a name, `*` or a node test such as `text()`"));
            }
            Some((prefix, "*")) => NodeTest::Prefix(prefix.into()),
            Some((prefix, local)) => {
                NodeTest::Name { prefix: Some(prefix.into()), local: local.into() }
            }
            None => NodeTest::Name { prefix: None, local: text.into() },
        };
        self.advance()?;
        Ok(test)
    }

    fn predicates(&mut self) -> Result<Vec<Expr>> {
        let mut predicates = Vec::new();
        while self.token.text == "[" {
            predicates.push(self.bracketed(["[", "]"], Self::sequence)?);
            self.check_depth(predicates.len())?;
        }
        Ok(predicates)
    }
}
