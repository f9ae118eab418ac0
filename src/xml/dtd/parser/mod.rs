//! Reading a run of declarations, with its parameter entities and conditional sections.

mod inclusion;

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;

use super::files::{self, Place};
use super::grammar::{self, AttributeDefinition, Definition, EntityDeclaration};
use super::{Attribute, AttributeKind, Dtd, Entity};
use crate::limits::MARKUP_BYTES;
use crate::xml::Fault;
use crate::xml::expand::Expander;
use crate::xml::scanner::{Reference, Scanner};

/// Bytes read that count as one byte kept: modular DTDs use the same entities many times over.
const READS_PER_BYTE: usize = 4;

/// Where some DTD text comes from.
#[derive(Clone, Default)]
pub(super) struct Source {
    /// Text from a file may have conditional sections, and references within declarations.
    pub(super) is_external: bool,
    /// Where the files that it names are looked for.
    pub(super) place: Option<Place>,
}

#[derive(Clone)]
enum Parameter {
    Internal(Arc<str>),
    External(String, Option<Place>),
}

#[derive(Default)]
pub(super) struct Parser {
    strict: bool,
    standalone: bool,
    pub(super) dtd: Dtd,
    /// Every attribute declaration, in order.
    attributes: Vec<Attribute>,
    parameters: HashMap<String, Parameter>,
    /// The parameter entities and files being read, outermost first.
    active: Vec<String>,
    spent: usize,
    pub(super) has_references: bool,
    /// Whether a default value has used an entity, which an internal subset could override.
    pub(super) defaults_use_entities: bool,
}

impl Parser {
    pub(super) fn new(strict: bool, standalone: bool) -> Self {
        Self { strict, standalone, ..Self::default() }
    }

    /// Whether what has been read could change how more text is read.
    pub(super) fn affects_later_text(&self) -> bool {
        self.standalone || self.has_references || !self.parameters.is_empty()
    }

    pub(super) fn declarations(&self) -> usize {
        self.dtd.entities.len() + self.attributes.len()
    }

    /// Adds what another parser has read, as if it came next.
    pub(super) fn append(&mut self, other: &Self) {
        for (name, entity) in &other.dtd.entities {
            self.dtd.declare_entity(name.clone(), entity.clone());
        }
        other.attributes.iter().for_each(|attribute| self.declare_attribute(attribute.clone()));
        self.dtd.traits.include(other.dtd.traits);
        self.dtd.traits.controls += other.dtd.traits.controls;
        self.dtd.malformed += other.dtd.malformed;
        self.dtd.unread = self.dtd.unread.take().or(other.dtd.unread.clone());
    }

    /// Reads declarations up to the end of the text, or to the `]` that ends an internal subset.
    pub(super) fn subset(&mut self, scanner: &mut Scanner, source: &Source) -> Result<(), Fault> {
        let mut open_sections = 0;
        loop {
            scanner.skip_space();
            let at = scanner.at;
            if scanner.rest().is_empty()
                || self.active.is_empty() && scanner.rest().starts_with(']')
            {
                return if open_sections > 0 { scanner.expect("]]>") } else { Ok(()) };
            } else if scanner.rest().starts_with('%') {
                self.parameter(scanner, source, |parser, text, source| {
                    parser.subset(&mut Scanner::new(text, 0), source)
                })?;
            } else if scanner.eat("<!--") {
                grammar::comment(scanner)?;
            } else if scanner.eat("<?") {
                grammar::instruction(scanner)?;
            } else if open_sections > 0 && scanner.eat("]]>") {
                open_sections -= 1;
            } else if source.is_external && scanner.eat("<![") {
                let mut keyword = String::new();
                let is_known = self.flatten(scanner, source, Some('['), &mut keyword)?;
                match keyword.strip_suffix('[').map(str::trim_ascii) {
                    Some("INCLUDE") => open_sections += 1,
                    Some(word) if word == "IGNORE" || !is_known => {
                        grammar::ignored_section(scanner)?
                    }
                    _ => return Err(Fault::new(at, "expected `INCLUDE` or `IGNORE`, and `[`")),
                }
            } else if source.is_external && scanner.rest().starts_with("<!") {
                let (mut flat, mut ahead) = (String::new(), *scanner);
                ahead.at += 1;
                let is_known = self.flatten(&mut ahead, source, Some('>'), &mut flat)?;
                *scanner = ahead;
                if is_known {
                    let declared =
                        self.declaration(&mut Scanner::new(&format!("<{flat}"), 0), source);
                    declared.map_err(|fault| fault.moved_to(at))?;
                }
            } else {
                self.declaration(scanner, source)?;
            }
        }
    }

    fn declaration(&mut self, scanner: &mut Scanner, source: &Source) -> Result<(), Fault> {
        let start = *scanner;
        let fault = if scanner.eat("<!ENTITY") {
            return self.entity(grammar::entity(scanner)?, source);
        } else if scanner.eat("<!NOTATION") {
            return grammar::notation(scanner);
        } else if scanner.eat("<!ELEMENT") {
            let Err(fault) = grammar::element(scanner) else { return Ok(()) };
            fault
        } else if scanner.eat("<!ATTLIST") {
            match grammar::attribute_list(scanner) {
                Ok((element, attributes)) => return self.attribute_list(element, &attributes),
                Err(fault) => fault,
            }
        } else if !self.strict && !scanner.rest().starts_with(['<', ']']) {
            // A stray part of a malformed declaration, which may have been counted already.
            self.dtd.malformed = self.dtd.malformed.max(1);
            skip_debris(scanner);
            return Ok(());
        } else {
            return Err(scanner.expected("a declaration"));
        };
        if self.strict {
            return Err(fault.remedy("without --strict, this declaration is passed over"));
        }
        self.dtd.malformed += 1;
        scanner.at = start.at + 1;
        skip_debris(scanner);
        Ok(())
    }

    /// To the letter of XML, what was not read may have overridden all that follows it.
    fn is_in_doubt(&self) -> bool {
        self.strict && !self.standalone && self.dtd.unread.is_some()
    }

    fn entity(&mut self, entity: EntityDeclaration, source: &Source) -> Result<(), Fault> {
        let EntityDeclaration { name, is_parameter, definition } = entity;
        let mut value = String::new();
        if let Definition::Value((literal, start)) = definition {
            let is_known = self.entity_value(&self.with_line_feeds(literal), source, &mut value);
            let is_known = is_known.map_err(|fault| fault.after(start))?;
            self.spend(READS_PER_BYTE * (name.len() + value.len()), start)?;
            if !is_known {
                return Ok(());
            }
        }
        if self.is_in_doubt() {
            return Ok(());
        } else if is_parameter {
            self.parameters.entry(name.to_owned()).or_insert_with(|| match definition {
                Definition::System(id) => Parameter::External(id.to_owned(), source.place.clone()),
                _ => Parameter::Internal(value.into()),
            });
        } else if !(self.strict && self.standalone && source.is_external) {
            let is_plain = !value.contains(['<', '&', ']', '\r']);
            let entity = match definition {
                Definition::Value(_) => Entity::Internal { text: value.into(), is_plain },
                Definition::System(_) => Entity::External,
                Definition::Unparsed => Entity::Unparsed,
            };
            self.dtd.declare_entity(name.into(), entity);
        }
        Ok(())
    }

    /// Appends the replacement text for a literal, and tells whether all of it is known.
    fn entity_value(
        &mut self,
        text: &str,
        source: &Source,
        out: &mut String,
    ) -> Result<bool, Fault> {
        let (mut scanner, mut is_known) = (Scanner::new(text, 0), true);
        loop {
            out.push_str(scanner.take_while(|c| c != '&' && c != '%'));
            let at = scanner.at;
            match scanner.rest().bytes().next() {
                None => return Ok(is_known),
                Some(b'&') => match scanner.reference()? {
                    Reference::Character(code) => {
                        out.push(self.dtd.traits.raw(code, at, self.strict)?)
                    }
                    _ => out.push_str(&text[at..scanner.at]),
                },
                Some(_) if source.is_external => {
                    let nested = self.parameter(&mut scanner, source, |parser, text, source| {
                        parser.entity_value(text, source, out)
                    });
                    is_known &= nested? == Some(true);
                }
                Some(_) => {
                    let fault = Fault::new(at, "% is not allowed in a value in the internal DTD");
                    return Err(fault.remedy("write it as &#37;"));
                }
            }
        }
    }

    fn attribute_list(&mut self, element: &str, list: &[AttributeDefinition]) -> Result<(), Fault> {
        let element: Arc<str> = element.into();
        for &AttributeDefinition { name, kind, default } in list {
            if self.is_in_doubt() {
                break;
            }
            let mut expander = Expander::new(&self.dtd, self.strict, MARKUP_BYTES);
            let (literal, start) = default.unwrap_or_default();
            let value = expander
                .default_value(&self.with_line_feeds(literal), kind != AttributeKind::Text)
                .map_err(|fault| Fault { remedy: None, ..fault.after(start) })?;
            let (traits, effort) = (expander.traits, expander.effort());
            self.dtd.traits.include(traits);
            self.defaults_use_entities |= effort > 0;
            self.spend(
                READS_PER_BYTE * (element.len() + name.len() + value.len() + effort),
                start,
            )?;
            let (element, name, default) = (element.clone(), name.into(), default.map(|_| value));
            self.declare_attribute(Attribute { element, name, kind, default });
        }
        Ok(())
    }

    fn declare_attribute(&mut self, attribute: Attribute) {
        self.dtd.declare_attribute(&attribute);
        self.attributes.push(attribute);
    }

    /// Only the document's own text has yet to have its line breaks normalised.
    fn with_line_feeds<'a>(&self, literal: &'a str) -> Cow<'a, str> {
        match self.active.is_empty() && literal.contains('\r') {
            true => files::normalise_line_breaks(literal).into(),
            false => literal.into(),
        }
    }

    fn spend(&mut self, bytes_read: usize, at: usize) -> Result<(), Fault> {
        self.spent += bytes_read;
        if self.spent > READS_PER_BYTE * MARKUP_BYTES {
            let cause = format!("the DTD expands to more than the limit of {MARKUP_BYTES} bytes");
            return Err(Fault::new(at, cause).limit());
        }
        Ok(())
    }
}

/// Passes what is left of a malformed declaration.
fn skip_debris(scanner: &mut Scanner) {
    loop {
        scanner.take_while(|c| !"<>]\"'".contains(c));
        if scanner.eat(">") || !scanner.at_literal() || scanner.literal().is_err() {
            return;
        }
    }
}
