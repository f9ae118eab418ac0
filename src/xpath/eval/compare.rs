//! Comparisons, which hold if they do for any pair of values from the two sides.

use std::borrow::Cow;
use std::sync::Arc;

use super::Evaluator;
use super::item::{Focus, ItemRef, Scope};
use crate::error::{Halt, Result, halted};
use crate::xpath::plan::term::{Kind, Op, Term};
use crate::xpath::plan::value::{Owned, ValueSet};
use crate::xpath::strings;
use crate::xpath::syntax::Comparison;

/// A value that is not a node.
#[derive(Clone, Copy)]
pub(crate) enum Atom<'a> {
    String(&'a str),
    Number(f64),
    Boolean(bool),
}

/// The values of a comparison's right side.
pub(crate) enum Operand<'a> {
    String(Cow<'a, str>),
    Number(f64),
    Boolean(bool),
    Set(Arc<ValueSet>),
}

impl Operand<'_> {
    pub fn atoms(&self) -> impl Iterator<Item = Atom<'_>> {
        let (only, set) = match self {
            Self::String(text) => (Some(Atom::String(text)), None),
            Self::Number(number) => (Some(Atom::Number(*number)), None),
            Self::Boolean(boolean) => (Some(Atom::Boolean(*boolean)), None),
            Self::Set(set) => (None, Some(set)),
        };
        only.into_iter().chain(
            set.into_iter().flat_map(|set| set.strings().map(Atom::String).chain(others(set))),
        )
    }

    pub fn len(&self) -> usize {
        if let Self::Set(set) = self { set.len() } else { 1 }
    }

    /// Whether `value` compares so with any of its values.
    #[inline]
    pub fn admits(&self, comparison: Comparison, value: Atom<'_>, scope: &Scope<'_>) -> bool {
        let holds = |other: Atom<'_>| holds(comparison, value, other, scope);
        match (self, comparison, value) {
            (Self::Set(set), Comparison::Eq, Atom::String(text)) => {
                set.has_string(text) || others(set).any(holds)
            }
            (Self::Set(set), Comparison::Eq, Atom::Number(number)) => {
                set.has_number(number, scope.program.strict) || others(set).any(holds)
            }
            (Self::String(text), ..) => holds(Atom::String(text)),
            (Self::Number(number), ..) => holds(Atom::Number(*number)),
            _ => self.atoms().any(holds),
        }
    }

    /// So much of a string decides how it compares with any of these.
    #[inline]
    fn longest(&self) -> usize {
        match self {
            Self::String(text) => text.len(),
            Self::Set(set) => set.longest(),
            Self::Number(_) | Self::Boolean(_) => 0,
        }
    }
}

fn others(set: &ValueSet) -> impl Iterator<Item = Atom<'_>> {
    set.others.iter().filter_map(|value| match *value {
        Owned::Number(number) => Some(Atom::Number(number)),
        Owned::Boolean(boolean) => Some(Atom::Boolean(boolean)),
        Owned::Node(_) | Owned::String(_) => None,
    })
}

impl Atom<'_> {
    #[inline]
    fn number(self, scope: &Scope<'_>) -> f64 {
        match self {
            Self::String(text) => scope.parse(text),
            Self::Number(number) => number,
            Self::Boolean(boolean) => u8::from(boolean).into(),
        }
    }

    fn is_true(self) -> bool {
        match self {
            Self::String(text) => ItemRef::String(text).is_true(),
            Self::Number(number) => ItemRef::Number(number).is_true(),
            Self::Boolean(boolean) => boolean,
        }
    }
}

#[inline]
fn holds(comparison: Comparison, left: Atom<'_>, right: Atom<'_>, scope: &Scope<'_>) -> bool {
    let is_equality = matches!(comparison, Comparison::Eq | Comparison::Ne);
    match (left, right) {
        (Atom::String(left), Atom::String(right)) if is_equality => {
            (left == right) == (comparison == Comparison::Eq)
        }
        (Atom::String(left), Atom::String(right)) if !scope.program.strict => {
            let order = strings::order(left, right);
            if order.is_none() {
                scope.program.note_incomparable();
            }
            comparison.holds(order)
        }
        (Atom::Boolean(_), _) | (_, Atom::Boolean(_)) if is_equality => {
            comparison.holds(Some(left.is_true().cmp(&right.is_true())))
        }
        (Atom::String(text), Atom::Number(number)) if !is_equality => {
            let value = scope.parse(text);
            // As when a date meets a year that is not in quotes.
            if value.is_nan() && !text.is_empty() {
                scope.program.note_incomparable();
            }
            comparison.holds(value.partial_cmp(&number))
        }
        _ => comparison.holds(left.number(scope).partial_cmp(&right.number(scope))),
    }
}

impl Evaluator<'_> {
    pub(super) fn compare(
        &self,
        comparison: Comparison,
        left: &Term,
        right: &Term,
        focus: Focus<'_>,
    ) -> Result<bool> {
        let scope = focus.scope;
        // Nodes meet a boolean as whether there are any.
        let as_truth =
            |nodes: &Term, other: &Term| nodes.kind == Kind::Node && other.is_one(Kind::Boolean);
        if as_truth(left, right) || as_truth(right, left) {
            return Ok(comparison
                .holds(Some(self.boolean(left, focus)?.cmp(&self.boolean(right, focus)?))));
        }
        let operand = self.operand(right, focus)?;
        if left.is_one(Kind::Number) {
            return Ok(operand.admits(comparison, Atom::Number(self.number(left, focus)?), scope));
        }
        self.any(left, focus, |item| {
            Ok(match item {
                ItemRef::Node(node) => operand.admits(
                    comparison,
                    Atom::String(&self.comparable(node, operand.longest())?),
                    scope,
                ),
                ItemRef::String(text) => operand.admits(comparison, Atom::String(text), scope),
                ItemRef::Number(number) => operand.admits(comparison, Atom::Number(number), scope),
                ItemRef::Boolean(boolean) => {
                    operand.admits(comparison, Atom::Boolean(boolean), scope)
                }
            })
        })
    }

    #[inline]
    pub(crate) fn operand<'a>(&self, term: &'a Term, focus: Focus<'a>) -> Result<Operand<'a>> {
        Ok(match &term.op {
            Op::Number(number) => Operand::Number(*number),
            Op::String(text) => Operand::String(Cow::Borrowed(text)),
            _ if term.is_one(Kind::Number) => Operand::Number(self.number(term, focus)?),
            _ if term.is_one(Kind::Boolean) => Operand::Boolean(self.boolean(term, focus)?),
            _ if term.is_one(Kind::String) || term.is_one(Kind::Node) => {
                Operand::String(self.string(term, focus)?)
            }
            Op::Once(once) => Operand::Set(match once.values.get() {
                Some(values) => Arc::clone(values),
                None => {
                    let values = self.value_set(&once.term, focus)?;
                    Arc::clone(once.values.get_or_init(|| values))
                }
            }),
            _ => match self.only_string(term, focus)? {
                Some(only) => Operand::String(only),
                None => Operand::Set(self.value_set(term, focus)?),
            },
        })
    }

    /// The value of a term that turns out to be exactly one node, as most are.
    fn only_string<'a>(&self, term: &Term, focus: Focus<'a>) -> Result<Option<Cow<'a, str>>> {
        let mut only = None;
        let has_more = halted(self.each(term, focus, &mut |item: ItemRef<'_>| {
            if only.is_some() || !matches!(item, ItemRef::Node(_)) {
                return Err(Halt::Enough);
            }
            only = Some(self.string_near(item, focus.item, |item| self.string_of(item))?);
            Ok(())
        }))?;
        Ok(only.filter(|_| !has_more))
    }

    fn value_set(&self, term: &Term, focus: Focus<'_>) -> Result<Arc<ValueSet>> {
        let (mut set, room) = (ValueSet::default(), self.tree.budget.value());
        halted(self.each(term, focus, &mut |item: ItemRef<'_>| {
            match item {
                ItemRef::Node(_) | ItemRef::String(_) => set.add_string(&self.string_of(item)?),
                ItemRef::Number(_) | ItemRef::Boolean(_) => set.others.push(item.to_owned()),
            }
            if set.weight() > room {
                set.seal();
                if set.weight() > room / 4 * 3 {
                    return Err(self
                        .tree
                        .budget
                        .exceeded("the set of values on one side of a comparison")
                        .into());
                }
            }
            Ok(())
        }))?;
        set.seal();
        Ok(Arc::new(set))
    }
}
