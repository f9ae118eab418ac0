//! Terms as booleans, numbers and strings.
//!
//! Each of the three computes the terms of its own type and converts the others. What is left has
//! items of its own, which [`Evaluator::each`] finds.

use std::borrow::Cow;

use super::Evaluator;
use super::item::{Focus, ItemRef};
use crate::error::Result;
use crate::number;
use crate::xpath::plan::term::{Kind, Op, Term};
use crate::xpath::syntax::{Function, Operator};

impl Evaluator<'_> {
    pub(crate) fn boolean(&self, term: &Term, focus: Focus<'_>) -> Result<bool> {
        let settled_by = |terms: &[Term], decisive: bool| {
            for term in terms {
                if self.boolean(term, focus)? == decisive {
                    return Ok(decisive);
                }
            }
            Ok(!decisive)
        };
        match &term.op {
            Op::Boolean(boolean) => Ok(*boolean),
            Op::Or(terms) => settled_by(terms, true),
            Op::And(terms) => settled_by(terms, false),
            Op::Compare(comparison, left, right) => self.compare(*comparison, left, right, focus),
            Op::Contains(text, needle) => {
                let found = self.first(text, focus, |item| self.contains(item, needle))?;
                Ok(found.unwrap_or(needle.whole.needle().is_empty()))
            }
            Op::Regex(Function::Matches, terms, _) => self.with_pattern(term, focus, |pattern| {
                Ok(pattern.is_match(&self.string(&terms[0], focus)?))
            }),
            Op::Call(function, terms) if term.is_one(Kind::Boolean) => {
                self.boolean_function(*function, terms, focus)
            }
            // Whether a union has nodes does not depend on their order.
            Op::Union(terms) if terms.iter().all(|term| term.kind == Kind::Node) => {
                settled_by(terms, true)
            }
            _ if term.kind == Kind::Node => self.any(term, focus, |_| Ok(true)),
            _ => Ok(self.first(term, focus, |item| Ok(item.is_true()))? == Some(true)),
        }
    }

    pub(crate) fn number(&self, term: &Term, focus: Focus<'_>) -> Result<f64> {
        match &term.op {
            Op::Number(number) => Ok(*number),
            Op::Negate(operand) => Ok(-self.number(operand, focus)?),
            Op::Arithmetic(operator, terms) => {
                let (left, right) =
                    (self.number(&terms[0], focus)?, self.number(&terms[1], focus)?);
                Ok(match operator {
                    Operator::Add => left + right,
                    Operator::Subtract => left - right,
                    Operator::Multiply => left * right,
                    Operator::Divide => left / right,
                    Operator::Modulo => left % right,
                })
            }
            Op::Call(function, terms) if term.is_one(Kind::Number) => {
                self.number_function(*function, terms, focus)
            }
            _ => Ok(self
                .first(term, focus, |item| self.number_of(item, focus.scope))?
                .unwrap_or(f64::NAN)),
        }
    }

    /// Borrowed where it can be from the expression, or from the page of the context node.
    pub(crate) fn string<'a>(&self, term: &'a Term, focus: Focus<'a>) -> Result<Cow<'a, str>> {
        match &term.op {
            Op::String(text) => Ok(Cow::Borrowed(text)),
            Op::Item => self.string_of(focus.item),
            Op::Variable(index) => self.string_of(focus.scope.variable(*index)),
            Op::Regex(Function::Replace, terms, _) => self.replace(term, terms, focus),
            Op::Call(function, terms) if term.is_one(Kind::String) => {
                self.string_function(*function, terms, focus)
            }
            _ => Ok(self
                .first(term, focus, |item| {
                    self.string_near(item, focus.item, |item| self.string_of(item))
                })?
                .unwrap_or_default()),
        }
    }

    /// What `read` gives for `item`, still borrowed if that is a node in the same page as `near`.
    #[inline]
    pub(super) fn string_near<'a>(
        &self,
        item: ItemRef<'_>,
        near: ItemRef<'a>,
        read: impl for<'p> Fn(ItemRef<'p>) -> Result<Cow<'p, str>>,
    ) -> Result<Cow<'a, str>> {
        match (item, near) {
            (ItemRef::Node(node), ItemRef::Node(near)) if std::ptr::eq(node.page, near.page) => {
                read(ItemRef::Node(near.page.node(node.at, node.slot)))
            }
            _ => Ok(read(item)?.into_owned().into()),
        }
    }

    #[inline]
    pub(crate) fn string_of<'a>(&self, item: ItemRef<'a>) -> Result<Cow<'a, str>> {
        Ok(match item {
            ItemRef::Node(node) => self.tree.string(node)?,
            ItemRef::String(text) => text.into(),
            ItemRef::Number(value) => number::format(value).into(),
            ItemRef::Boolean(boolean) => if boolean { "true" } else { "false" }.into(),
        })
    }
}
