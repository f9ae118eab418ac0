//! Matching downward moves against a line of descent, whether of nodes or of paths.

use super::step::Move;
use crate::format::node::NodeKind;
use crate::format::paths::{PathId, PathTable, Traits};
use crate::xpath::syntax::Axis;

/// How far the moves have come at one element. Bit `i` means that `i` moves are done.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct State {
    /// They end at this very element.
    here: u64,
    /// They end at it or above, and the next one reaches any depth.
    searching: u64,
}

impl State {
    /// At the node where the moves begin. `passes(i)` tells whether it passes the test of move `i`.
    pub fn begin<E>(
        self,
        moves: &[Move],
        passes: impl FnMut(usize) -> Result<bool, E>,
    ) -> Result<Self, E> {
        Self { here: self.here | 1, ..self }.stay(moves, passes)
    }

    /// At a child of the node that this state is of.
    pub fn enter<E>(
        self,
        moves: &[Move],
        mut passes: impl FnMut(usize) -> Result<bool, E>,
    ) -> Result<Self, E> {
        let mut here = 0;
        for (index, to) in moves.iter().enumerate() {
            let ready = if to.axis == Axis::Child { self.here } else { self.searching };
            here |= u64::from(ready >> index & 1 == 1 && passes(index)?) << (index + 1);
        }
        Self { here, ..self }.stay(moves, passes)
    }

    /// Takes the moves that need not leave the node.
    fn stay<E>(
        mut self,
        moves: &[Move],
        mut passes: impl FnMut(usize) -> Result<bool, E>,
    ) -> Result<Self, E> {
        for (index, to) in moves.iter().enumerate() {
            if self.here >> index & 1 == 1 {
                self.searching |=
                    u64::from(matches!(to.axis, Axis::Descendant | Axis::DescendantOrSelf))
                        << index;
                self.here |= u64::from(
                    matches!(to.axis, Axis::Itself | Axis::DescendantOrSelf) && passes(index)?,
                ) << (index + 1);
            }
        }
        Ok(self)
    }

    pub fn accepts(self, moves: &[Move]) -> bool {
        self.here >> moves.len() & 1 == 1
    }

    /// Whether anything below could still match.
    fn is_live(self, moves: &[Move]) -> bool {
        self.searching != 0
            || moves
                .iter()
                .enumerate()
                .any(|(index, to)| to.axis == Axis::Child && self.here >> index & 1 == 1)
    }
}

/// Some paths, in order. [`PathId::UNKNOWN`] among them stands for any that is not in the table.
#[derive(Clone, Debug, Default)]
pub(crate) struct PathSet {
    pub ids: Vec<PathId>,
    bits: Vec<u64>,
}

impl FromIterator<PathId> for PathSet {
    fn from_iter<I: IntoIterator<Item = PathId>>(ids: I) -> Self {
        let mut ids: Vec<PathId> = ids.into_iter().collect();
        ids.sort_unstable();
        ids.dedup();
        let mut bits = vec![0; ids.last().map_or(0, |last| usize::from(last.0) / 64 + 1)];
        ids.iter().for_each(|id| bits[usize::from(id.0) / 64] |= 1 << (id.0 % 64));
        Self { ids, bits }
    }
}

impl PathSet {
    #[inline]
    pub fn contains(&self, id: PathId) -> bool {
        self.bits.get(usize::from(id.0) / 64).is_some_and(|word| word >> (id.0 % 64) & 1 == 1)
    }

    /// Whether it is exactly the paths that it lists.
    pub fn is_exact(&self) -> bool {
        !self.contains(PathId::UNKNOWN)
    }

    /// The nodes on these paths in the whole document.
    pub fn nodes(&self, table: &PathTable) -> u64 {
        self.ids
            .iter()
            .filter_map(|&id| table.get(id))
            .fold(0, |sum, path| sum.saturating_add(path.count))
    }

    /// The paths of the elements, or the document, that `moves` reach from these.
    pub fn descend(&self, table: &PathTable, moves: &[Move]) -> Self {
        let mut states: Vec<State> = Vec::with_capacity(table.iter().len());
        let mut reached = Vec::from_iter((!self.is_exact()).then_some(PathId::UNKNOWN));
        for (id, path) in table.iter() {
            let kind = if id == PathId::DOCUMENT { NodeKind::Document } else { NodeKind::Element };
            let passes = |index: usize| {
                Ok::<_, std::convert::Infallible>(
                    moves[index].test.wants(kind) && moves[index].test.names.admit(&path.name),
                )
            };
            let above = states
                .get(usize::from(path.parent.0))
                .filter(|above| !path.is_attribute && **above != State::default());
            let Ok(state) = above.map_or(Ok(State::default()), |above| above.enter(moves, passes));
            let Ok(state) = if self.contains(id) && !path.is_attribute {
                state.begin(moves, passes)
            } else {
                Ok(state)
            };
            reached.extend(state.accepts(moves).then_some(id));
            reached.extend(
                (path.traits.has(Traits::TRUNCATED) && state.is_live(moves))
                    .then_some(PathId::UNKNOWN),
            );
            states.push(state);
        }
        reached.into_iter().collect()
    }

    /// The paths of the child elements or attributes that one move reaches from these.
    pub fn below(&self, table: &PathTable, to: &Move) -> Self {
        let is_attribute = to.axis == Axis::Attribute;
        let below = table
            .iter()
            .skip(1)
            .filter(|(_, path)| path.is_attribute == is_attribute && self.contains(path.parent));
        let known = below.filter(|(_, path)| to.test.names.admit(&path.name)).map(|(id, _)| id);
        let is_open = self.ids.iter().any(|&id| table.may(id, Traits::TRUNCATED));
        known.chain(is_open.then_some(PathId::UNKNOWN)).collect()
    }
}
