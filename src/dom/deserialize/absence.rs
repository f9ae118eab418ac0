//! Making a missing repeated child an empty sequence.
//!
//! serde tells a deserializer the names of a struct's fields, but not which are sequences, have
//! defaults or are aliases. So a field is offered as empty only once its struct has been seen to
//! miss it, and the deserialization starts again. That happens once for a field, not for a node.

use super::fault::Cause;

/// A struct as one element presents it.
pub(super) struct Sighting {
    /// The type name of its visitor.
    pub owner: &'static str,
    /// A hash of which fields are present.
    pub present: u64,
}

#[derive(Default)]
pub(super) struct Absences {
    /// The fields to offer, under their owners.
    needed: Vec<(&'static str, &'static str)>,
    /// Where one of those is present after all, under an alias.
    aliased: Vec<(&'static str, &'static str, u64)>,
}

impl Absences {
    /// It grows with everything that is learnt.
    pub fn len(&self) -> usize {
        self.needed.len() + self.aliased.len()
    }

    /// The fields to offer, unless they are present.
    pub fn of(&self, sighting: &Sighting) -> impl Iterator<Item = &'static str> {
        let needed = self.needed.iter().filter(|(owner, _)| *owner == sighting.owner);
        needed
            .map(|&(_, field)| field)
            .filter(|field| !self.aliased.contains(&(sighting.owner, field, sighting.present)))
    }

    pub fn learn(&mut self, sighting: &Sighting, cause: Cause) {
        let Sighting { owner, present } = *sighting;
        match cause {
            Cause::Missing(field) if !self.needed.contains(&(owner, field)) => {
                self.needed.push((owner, field));
            }
            Cause::Duplicate(field) if self.of(sighting).any(|offered| offered == field) => {
                self.aliased.push((owner, field, present));
            }
            _ => {}
        }
    }
}
