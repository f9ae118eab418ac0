//! Typing an expression, and binding its variables.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Range;

use super::fusion::{self, is_plain_condition};
use super::step::{self, Move, Predicate, Step};
use super::term::{Count, Kind, Op, Program, Start, Term, Uses};
use super::value::Owned;
use crate::dom::test::Test;
use crate::error::{Error, Result};
use crate::format::catalog::Catalog;
use crate::xpath::syntax::{self, Comparison, Expr, ExprKind};

/// What the user gives along with an expression.
#[derive(Clone, Debug, Default)]
pub(crate) struct Bindings {
    pub strict: bool,
    pub namespaces: BTreeMap<String, String>,
    pub variables: BTreeMap<String, Owned>,
}

pub(crate) fn compile(
    source: &str,
    expr: &Expr,
    bindings: &Bindings,
    catalog: &Catalog,
) -> Result<Program> {
    let mut compiler = Compiler {
        source,
        bindings,
        catalog,
        context: Kind::Node,
        variables: Vec::new(),
        names_as_written: false,
    };
    Ok(Program {
        term: compiler.term(expr)?,
        source: source.into(),
        strict: bindings.strict,
        incomparable: false.into(),
    })
}

pub(super) struct Compiler<'a> {
    source: &'a str,
    pub bindings: &'a Bindings,
    pub catalog: &'a Catalog,
    /// What the context item is.
    pub context: Kind,
    /// The `for` variables in scope, outermost first.
    variables: Vec<(String, Kind)>,
    /// Inside an expression made from the document's own names.
    pub names_as_written: bool,
}

/// A term of `operands`. Unless all of them are constant, those that are will be evaluated once.
pub(super) fn combine(
    operands: Vec<Term>,
    kind: Kind,
    count: Count,
    span: &Range<usize>,
    op: impl FnOnce(Vec<Term>) -> Op,
) -> Term {
    let uses = operands.iter().fold(Uses::default(), |uses, operand| uses | operand.uses);
    let operands = if uses.is_constant() {
        operands
    } else {
        operands.into_iter().map(Term::hoisted).collect()
    };
    Term { op: op(operands), kind, count, uses, span: span.clone() }
}

/// The operator of a term with one operand.
pub(super) fn unary(op: impl FnOnce(Box<Term>) -> Op) -> impl FnOnce(Vec<Term>) -> Op {
    |mut operands| op(Box::new(operands.remove(0)))
}

/// Nodes as a set, sorted if they may not be.
pub(super) fn as_set(nodes: Term) -> Term {
    let span = nodes.span.clone();
    if nodes.count <= Count::Set && nodes.kind == Kind::Node {
        nodes
    } else {
        combine(vec![nodes], Kind::Node, Count::Set, &span, Op::Union)
    }
}

fn common_kind(terms: &[Term]) -> Kind {
    let is_empty = |term: &&Term| matches!(&term.op, Op::Sequence(terms) if terms.is_empty());
    let kinds = terms.iter().filter(|term| !is_empty(term)).map(|term| term.kind);
    kinds.reduce(|a, b| if a == b { a } else { Kind::Any }).unwrap_or(Kind::Node)
}

impl Compiler<'_> {
    pub fn error(&self, span: &Range<usize>, message: impl Display) -> Error {
        Error::xpath(self.source, span.clone(), message)
    }

    pub fn terms(&mut self, exprs: &[Expr]) -> Result<Vec<Term>> {
        exprs.iter().map(|expr| self.term(expr)).collect()
    }

    pub fn term(&mut self, expr: &Expr) -> Result<Term> {
        let span = &expr.span;
        let one = |operands, kind, op: &dyn Fn(Vec<Term>) -> Op| {
            combine(operands, kind, Count::One, span, op)
        };
        Ok(match &expr.kind {
            ExprKind::Number(number) => one(Vec::new(), Kind::Number, &|_| Op::Number(*number)),
            ExprKind::Literal(text) => {
                one(Vec::new(), Kind::String, &|_| Op::String(text.as_str().into()))
            }
            ExprKind::Variable(name) => self.variable(name, span)?,
            ExprKind::Or(exprs) => one(self.terms(exprs)?, Kind::Boolean, &Op::Or),
            ExprKind::And(exprs) => one(self.terms(exprs)?, Kind::Boolean, &Op::And),
            ExprKind::Compare(comparison, left, right) => {
                compare(*comparison, self.term(left)?, self.term(right)?, span)
            }
            ExprKind::Arithmetic(operator, left, right) => {
                one(vec![self.term(left)?, self.term(right)?], Kind::Number, &|operands| {
                    Op::Arithmetic(*operator, operands)
                })
            }
            ExprKind::Negate(operand) => combine(
                vec![self.term(operand)?],
                Kind::Number,
                Count::One,
                span,
                unary(Op::Negate),
            ),
            ExprKind::Union(exprs) => self.union(exprs, span)?,
            ExprKind::Sequence(exprs) => {
                let operands = self.terms(exprs)?;
                let kind = common_kind(&operands);
                combine(operands, kind, Count::Sequence, span, Op::Sequence)
            }
            ExprKind::Call(function, arguments) => self.call(*function, arguments, span)?,
            ExprKind::Filter(input, predicates) => self.filter(input, predicates, span)?,
            ExprKind::Path(start, steps) => {
                let steps = self.steps(steps)?;
                self.path(start, steps, span)?
            }
            ExprKind::Map(input, body) => self.map(input, body, span)?,
            ExprKind::For { variable, input, body } => {
                let input = self.term(input)?;
                self.for_each(variable, input, body, span)?
            }
            ExprKind::If { condition, then, otherwise } => {
                let operands = vec![self.term(condition)?, self.term(then)?, self.term(otherwise)?];
                let (kind, count) =
                    (common_kind(&operands[1..]), operands[1].count.max(operands[2].count));
                combine(
                    operands,
                    kind,
                    if kind == Kind::Any { Count::Sequence } else { count },
                    span,
                    Op::If,
                )
            }
        })
    }

    /// An operand of `user`, which takes only nodes.
    pub fn nodes(&mut self, expr: &Expr, user: &str) -> Result<Term> {
        let term = self.term(expr)?;
        self.require_nodes(term.kind, &expr.span, user).map(|()| term)
    }

    pub fn require_nodes(&self, kind: Kind, span: &Range<usize>, user: &str) -> Result<()> {
        let found = match kind {
            Kind::Node | Kind::Any => return Ok(()),
            Kind::Number => "a number",
            Kind::String => "a string",
            Kind::Boolean => "a boolean",
        };
        Err(self.error(span, format!("{user} needs nodes, and this is {found}")))
    }

    pub fn item(&self, span: &Range<usize>) -> Term {
        Term {
            op: Op::Item,
            kind: self.context,
            count: Count::One,
            uses: Uses { item: true, ..Uses::default() },
            span: span.clone(),
        }
    }

    fn variable(&self, name: &str, span: &Range<usize>) -> Result<Term> {
        let level = self.variables.iter().rposition(|(bound, _)| bound == name);
        let (op, kind) = match (level, self.bindings.variables.get(name)) {
            (Some(level), _) => {
                (Op::Variable(self.variables.len() - 1 - level), self.variables[level].1)
            }
            (None, Some(Owned::String(text))) => (Op::String(text.as_str().into()), Kind::String),
            (None, Some(Owned::Number(number))) => (Op::Number(*number), Kind::Number),
            (None, Some(Owned::Boolean(boolean))) => (Op::Boolean(*boolean), Kind::Boolean),
            (None, Some(Owned::Node(_)) | None) => {
                let error = self.error(span, format!("the variable ${name} has no value"));
                return Err(error.with_remedy(format!("give it one with --var {name}=VALUE")));
            }
        };
        Ok(Term {
            op,
            kind,
            count: Count::One,
            uses: Uses { variable: level, ..Uses::default() },
            span: span.clone(),
        })
    }

    fn focused<T>(
        &mut self,
        context: Kind,
        compile: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = std::mem::replace(&mut self.context, context);
        let compiled = compile(self);
        self.context = outer;
        compiled
    }

    fn predicates(&mut self, context: Kind, exprs: &[Expr]) -> Result<Vec<Predicate>> {
        let predicate = |compiler: &mut Self, expr: &Expr| match (compiler.term(expr)?, &expr.kind)
        {
            (term, ExprKind::Variable(name))
                if term.kind == Kind::String && !compiler.bindings.strict =>
            {
                let error = compiler.error(
                    &expr.span,
                    format!("${name} is a string, so it would not select by position"),
                );
                Err(error.with_remedy(format!("write number(${name})")))
            }
            (term, _) => Ok(Predicate::new(term)),
        };
        self.focused(context, |compiler| {
            exprs.iter().map(|expr| predicate(compiler, expr)).collect()
        })
    }

    fn union(&mut self, operands: &[Expr], span: &Range<usize>) -> Result<Term> {
        if let Some((start, written, at, choices)) = fusion::alternatives(self.source, operands) {
            let tests =
                choices.iter().map(|step| self.node_test(step)).collect::<Result<Vec<_>>>()?;
            let tests: Option<Vec<_>> = tests
                .into_iter()
                .map(|(test, namespace)| namespace.is_none().then_some(test))
                .collect();
            // Positions count each name apart.
            if let Some(test) = tests.and_then(Test::either)
                && written[at].predicates.iter().all(is_plain_condition)
            {
                let mut steps = self.steps(written)?;
                steps[at].to.test = test;
                return self.path(start, steps, span);
            }
        }
        let operands =
            operands.iter().map(|expr| self.nodes(expr, "`|`")).collect::<Result<_>>()?;
        Ok(combine(operands, Kind::Node, Count::Set, span, Op::Union))
    }

    fn filter(
        &mut self,
        input: &Expr,
        mut predicates: &[Expr],
        span: &Range<usize>,
    ) -> Result<Term> {
        let input = match &input.kind {
            // A condition means the same on a path's last step, where an index can serve it.
            ExprKind::Path(start, written) if !written.is_empty() => {
                let conditions =
                    predicates.iter().take_while(|expr| is_plain_condition(expr)).count();
                let mut written = written.clone();
                written
                    .last_mut()
                    .into_iter()
                    .for_each(|last| last.predicates.extend_from_slice(&predicates[..conditions]));
                predicates = &predicates[conditions..];
                let steps = self.steps(&written)?;
                self.path(start, steps, &input.span)?
            }
            _ if self.bindings.strict => self.nodes(input, "a predicate")?,
            _ => self.term(input)?,
        };
        let predicates = self.predicates(input.kind, predicates)?;
        let (kind, uses) = (input.kind, input.uses | Predicate::uses(&predicates));
        let count = if kind == Kind::Node { input.count.max(Count::Set) } else { Count::Sequence };
        Ok(Term { op: Op::Filter(input.into(), predicates), kind, count, uses, span: span.clone() })
    }

    fn steps(&mut self, written: &[syntax::Step]) -> Result<Vec<Step>> {
        let compile = |step: &syntax::Step| {
            let (test, namespace) = self.node_test(step)?;
            let predicates = namespace
                .into_iter()
                .chain(self.predicates(Kind::Node, &step.predicates)?)
                .collect();
            Ok(Step::new(Move { axis: step.axis, test }, predicates, step.span.clone()))
        };
        written.iter().map(compile).collect()
    }

    fn path(
        &mut self,
        start: &syntax::Start,
        steps: Vec<Step>,
        span: &Range<usize>,
    ) -> Result<Term> {
        let steps = step::optimize(steps);
        let (start, uses) = match start {
            syntax::Start::Root => (Start::Root, Uses::default()),
            syntax::Start::Context if steps.is_empty() => return Ok(self.item(span)),
            syntax::Start::Context => {
                self.require_nodes(self.context, span, "a step")?;
                (Start::Context, self.item(span).uses)
            }
            syntax::Start::Expr(expr) => {
                let input = as_set(self.nodes(expr, "`/`")?);
                let uses = input.uses;
                (Start::Term(input.into()), uses)
            }
        };
        let uses = steps.iter().fold(uses, |uses, step| uses | Predicate::uses(&step.predicates));
        Ok(Term {
            op: Op::Path(start, steps),
            kind: Kind::Node,
            count: Count::Set,
            uses,
            span: span.clone(),
        })
    }

    fn map(&mut self, input: &Expr, body: &Expr, span: &Range<usize>) -> Result<Term> {
        let input = self.nodes(input, "`/`")?;
        let body = self.focused(Kind::Node, |compiler| compiler.term(body))?.hoisted();
        let (kind, uses) = (body.kind, input.uses | body.uses.refocused());
        let mapped = Term {
            op: Op::Map(input.into(), body.into()),
            kind,
            count: Count::Sequence,
            uses,
            span: span.clone(),
        };
        Ok(if kind == Kind::Node { as_set(mapped) } else { mapped })
    }

    pub fn for_each(
        &mut self,
        variable: &str,
        input: Term,
        body: &Expr,
        span: &Range<usize>,
    ) -> Result<Term> {
        let level = self.variables.len();
        self.variables.push((variable.into(), input.kind));
        let body = self.term(body)?.hoisted();
        self.variables.pop();
        let (kind, uses) = (
            body.kind,
            input.uses
                | Uses { variable: body.uses.variable.filter(|&used| used < level), ..body.uses },
        );
        let input = if uses.is_constant() { input } else { input.hoisted() };
        Ok(Term {
            op: Op::For(input.into(), body.into()),
            kind,
            count: Count::Sequence,
            uses,
            span: span.clone(),
        })
    }
}

/// Puts the side that varies least on the right, where it is evaluated first and can go to an index.
fn compare(comparison: Comparison, left: Term, right: Term, span: &Range<usize>) -> Term {
    let variety = |term: &Term| {
        (
            term.uses.item,
            term.uses.position,
            !term.uses.is_constant(),
            term.count,
            term.kind == Kind::Node,
        )
    };
    let (comparison, sides) = match variety(&left) < variety(&right) {
        true => (comparison.flipped(), vec![right, left]),
        false => (comparison, vec![left, right]),
    };
    combine(sides, Kind::Boolean, Count::One, span, |mut sides| {
        Op::Compare(comparison, sides.remove(0).into(), sides.remove(0).into())
    })
}
