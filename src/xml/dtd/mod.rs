//! Document type definitions: what they declare, and how they are read.

mod doctype;
mod files;
mod grammar;
mod parser;

use std::sync::Arc;

use foldhash::HashMap;

pub(super) use self::doctype::Dtds;
use super::markup::tag_name;
use super::survey::Traits;

/// What a DTD means for a document's content.
#[derive(Default)]
pub(super) struct Dtd {
    entities: HashMap<Arc<str>, Entity>,
    elements: HashMap<Box<[u8]>, Rules>,
    /// A bit for the first byte of each element whose rules change anything, to spare most tags
    /// a look-up.
    initials: u64,
    /// The element and attribute names that are declared as IDs.
    pub(super) ids: Vec<(String, String)>,
    /// The first part that was not read.
    unread: Option<String>,
    /// To the letter of XML, an unknown entity is no error here, and nothing could declare it.
    pub(super) excuses_unknown_entities: bool,
    /// The declarations passed over.
    pub(super) malformed: u64,
    /// What its entities and defaults can bring into a document.
    pub(super) traits: Traits,
}

#[derive(Clone)]
pub(super) enum Entity {
    Internal {
        text: Arc<str>,
        /// The text can be copied into content as it is.
        is_plain: bool,
    },
    External,
    Unparsed,
}

/// One attribute's declaration.
#[derive(Clone)]
struct Attribute {
    element: Arc<str>,
    name: String,
    kind: AttributeKind,
    /// Ready to stand between quotes.
    default: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum AttributeKind {
    Text,
    Id,
    Tokens,
}

/// The declarations of one element's attributes.
#[derive(Default)]
pub(super) struct Rules {
    pub(super) declared: HashMap<String, Rule>,
    /// Each default as it is added to a tag: ` name="value"`.
    pub(super) defaults: Vec<String>,
    has_effect: bool,
}

pub(super) struct Rule {
    /// Whether spaces in the value are collapsed.
    pub(super) is_tokens: bool,
    /// An index into [`Rules::defaults`].
    pub(super) default: Option<usize>,
}

impl Dtd {
    /// The entity called `name`, and its name with the lifetime of the DTD.
    pub(super) fn entity(&self, name: &str) -> Option<(&str, &Entity)> {
        self.entities.get_key_value(name).map(|(name, entity)| (&**name, entity))
    }

    pub(super) fn has_attribute_rules(&self) -> bool {
        self.initials != 0
    }

    /// A quick test that every tag with [`attribute_rules`](Self::attribute_rules) passes.
    #[inline]
    pub(super) fn may_have_rules(&self, text: &[u8], start: usize) -> bool {
        text.get(start + 1).is_some_and(|&first| self.initials & initial(first) != 0)
    }

    /// The rules that may change the tag whose `<` is at `start`.
    pub(super) fn attribute_rules(&self, text: &[u8], start: usize) -> Option<&Rules> {
        self.elements.get(&text[tag_name(text, start)]).filter(|rules| rules.has_effect)
    }

    pub(super) fn remedy_for_unknown(&self) -> String {
        let cure = "name a DTD that declares it with --dtd, or take it as text with --recover";
        match &self.unread {
            Some(part) => format!("{}; {cure}", files::why_unread(part)),
            None => cure.to_owned(),
        }
    }

    /// The first declaration of a name is the one that holds.
    fn declare_entity(&mut self, name: Arc<str>, entity: Entity) {
        self.entities.entry(name).or_insert(entity);
    }

    fn declare_attribute(&mut self, attribute: &Attribute) {
        let Attribute { element, name, kind, default } = attribute;
        let rules = self.elements.entry(element.as_bytes().into()).or_default();
        if rules.declared.contains_key(name) {
            return;
        }
        let is_tokens = *kind != AttributeKind::Text;
        let index = default.is_some().then_some(rules.defaults.len());
        rules.declared.insert(name.clone(), Rule { is_tokens, default: index });
        rules.defaults.extend(default.iter().map(|value| format!(" {name}=\"{value}\"")));
        if is_tokens || default.is_some() {
            rules.has_effect = true;
            self.initials |= initial(element.as_bytes()[0]);
        }
        if *kind == AttributeKind::Id {
            self.ids.push((element.to_string(), name.clone()));
        }
    }
}

/// Letters get a bit each; the `/` of an end tag gets none of theirs.
fn initial(byte: u8) -> u64 {
    1 << (byte.clamp(b'@', 0x7F) - b'@')
}
