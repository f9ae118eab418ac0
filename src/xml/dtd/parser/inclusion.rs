//! Bringing parameter entities and files into a DTD.

use std::path::Path;

use super::{Parameter, Parser, Source};
use crate::limits::ENTITY_DEPTH;
use crate::xml::Fault;
use crate::xml::dtd::files::{self, Place};
use crate::xml::scanner::Scanner;

/// What opening a file and following a reference cost, as bytes read.
const OPENING: usize = 1024;
const FOLLOWING: usize = 16;

impl Parser {
    /// Copies text through `terminator`, with the parameter entities outside literals expanded,
    /// and tells whether all of them are known. It stops early at another declaration.
    pub(super) fn flatten(
        &mut self,
        scanner: &mut Scanner,
        source: &Source,
        terminator: Option<char>,
        out: &mut String,
    ) -> Result<bool, Fault> {
        let mut is_known = true;
        while let Some(next) = scanner.rest().chars().next() {
            let start = *scanner;
            if next == '%' && Scanner::new(scanner.rest(), 1).at_name() {
                out.push(' ');
                let nested = self.parameter(scanner, source, |parser, text, source| {
                    parser.flatten(&mut Scanner::new(text, 0), source, None, out)
                });
                is_known &= nested? == Some(true);
                out.push(' ');
                continue;
            } else if next == '<' && terminator.is_some() {
                break;
            } else if scanner.at_literal() {
                scanner.literal()?;
            } else {
                scanner.at += next.len_utf8();
            }
            out.push_str(&start.rest()[..scanner.at - start.at]);
            if Some(next) == terminator {
                break;
            }
        }
        Ok(is_known)
    }

    /// Gives `read` the text of the parameter entity whose `%` is next, if that can be had.
    pub(super) fn parameter<T>(
        &mut self,
        scanner: &mut Scanner,
        source: &Source,
        read: impl FnOnce(&mut Self, &str, &Source) -> Result<T, Fault>,
    ) -> Result<Option<T>, Fault> {
        let at = scanner.at;
        scanner.at += 1;
        let name = scanner.name()?;
        scanner.expect(";")?;
        self.has_references = true;
        let reference = format!("%{name};");
        let result = match self.parameters.get(name).cloned() {
            Some(Parameter::Internal(text)) => {
                self.nested(reference, &text, |parser| read(parser, &text, source)).map(Some)
            }
            Some(Parameter::External(id, place)) => self.system(&id, place.as_ref(), read),
            None if self.standalone && !source.is_external => {
                Err(Fault::new(at, format_args!("the entity {reference} is not declared")))
            }
            None => {
                self.dtd.unread.get_or_insert(reference);
                Ok(None)
            }
        };
        result.map_err(|fault| fault.moved_to(at))
    }

    /// Gives `read` the text of the file that `id` names, if that may be read.
    fn system<T>(
        &mut self,
        id: &str,
        place: Option<&Place>,
        read: impl FnOnce(&mut Self, &str, &Source) -> Result<T, Fault>,
    ) -> Result<Option<T>, Fault> {
        let Some((path, place)) = place.and_then(|place| place.resolve(id)) else {
            self.dtd.unread.get_or_insert_with(|| id.to_owned());
            return Ok(None);
        };
        self.file(&path, &files::load(&path)?, Some(place), read).map(Some)
    }

    /// Reads an external subset.
    pub(in crate::xml::dtd) fn external(
        &mut self,
        path: &Path,
        bytes: &[u8],
        place: Option<Place>,
    ) -> Result<(), Fault> {
        self.file(path, bytes, place, |parser, text, source| {
            parser.subset(&mut Scanner::new(text, 0), source)
        })
    }

    fn file<T>(
        &mut self,
        path: &Path,
        bytes: &[u8],
        place: Option<Place>,
        read: impl FnOnce(&mut Self, &str, &Source) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.spend(OPENING, 0)?;
        let name = path.display();
        let text = files::decode(bytes, self.strict, &mut self.dtd.traits);
        let text = text.map_err(|fault| fault.within(&name))?;
        let source = Source { is_external: true, place };
        let result = self.nested(name.to_string(), &text, |parser| read(parser, &text, &source));
        result.map_err(|fault| {
            let line =
                1 + bytecount::count(&text.as_bytes()[..fault.offset.min(text.len())], b'\n');
            fault.within(format_args!("{name}, line {line}"))
        })
    }

    fn nested<T>(
        &mut self,
        name: String,
        text: &str,
        read: impl FnOnce(&mut Self) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        if self.active.contains(&name) {
            return Err(Fault::new(0, format_args!("{name} refers to itself")));
        } else if self.active.len() == ENTITY_DEPTH {
            let cause = format!("{name} is nested past the limit of {ENTITY_DEPTH}");
            return Err(Fault::new(0, cause).limit());
        }
        self.spend(FOLLOWING + text.len(), 0)?;
        self.active.push(name);
        let result = read(self);
        self.active.pop();
        result
    }
}
