//! Counts of what was tolerated or repaired.

use std::collections::BTreeMap;

/// Something that the user should hear of, though it is no error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Note {
    SeveralRoots,
    UndeclaredPrefix,
    ControlCharacter,
    LateDeclaration,
    MalformedDeclaration,
    UndeclaredEntity,
    // Repairs, from here on.
    Truncation,
    DroppedByte,
    ClosedElement,
    BareAmpersand,
    UnknownEntity,
    InvalidByte,
}

impl Note {
    /// The words before the count, and after it in the singular and the plural.
    fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::SeveralRoots => (
                "found",
                "root element, a child of the document node",
                "root elements, all children of the document node",
            ),
            Self::UndeclaredPrefix => {
                ("passed over", "undeclared namespace prefix", "undeclared namespace prefixes")
            }
            Self::ControlCharacter => (
                "kept",
                "control character that XML forbids",
                "control characters that XML forbids",
            ),
            Self::LateDeclaration => (
                "accepted",
                "XML declaration that is not at the very start",
                "XML declarations that are not at the very start",
            ),
            Self::MalformedDeclaration => {
                ("passed over", "malformed DTD declaration", "malformed DTD declarations")
            }
            Self::UndeclaredEntity => (
                "kept",
                "reference to an undeclared entity as text",
                "references to undeclared entities as text",
            ),
            Self::Truncation => ("recovered", "truncated document", "truncated documents"),
            Self::DroppedByte => (
                "dropped",
                "byte after the last complete element",
                "bytes after the last complete element",
            ),
            Self::ClosedElement => ("closed", "element left open", "elements left open"),
            Self::BareAmpersand => ("took", "bare & as text", "bare & characters as text"),
            Self::UnknownEntity => ("took", "unknown entity as text", "unknown entities as text"),
            Self::InvalidByte => ("replaced", "invalid byte", "invalid bytes"),
        }
    }
}

/// How often each [`Note`] applied.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Notes(BTreeMap<Note, u64>);

impl Notes {
    pub(crate) fn add(&mut self, note: Note, count: u64) {
        if count > 0 {
            *self.0.entry(note).or_default() += count;
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        for (&note, &count) in &other.0 {
            self.add(note, count);
        }
    }

    /// Whether the XML is no longer that of the input.
    pub(crate) fn is_repaired(&self) -> bool {
        self.0.keys().any(|&note| note >= Note::Truncation)
    }

    /// One line for each kind of note.
    pub(crate) fn sentences(&self) -> Vec<String> {
        let sentence = |(note, &count): (&Note, &u64)| {
            let (verb, one, many) = note.words();
            format!("{verb} {count} {}", if count == 1 { one } else { many })
        };
        self.0.iter().map(sentence).collect()
    }
}
