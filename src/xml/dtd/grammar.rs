//! The syntax of single declarations, each read from just after its keyword.

use super::AttributeKind;
use crate::xml::Fault;
use crate::xml::scanner::Scanner;

/// Quoted text, and its offset.
pub(super) type Literal<'a> = (&'a str, usize);

/// A name that has at most a prefix and a local part.
pub(super) fn qualified_name<'a>(scanner: &mut Scanner<'a>) -> Result<&'a str, Fault> {
    let (at, name) = (scanner.at, scanner.name()?);
    let is_sound = name.split_once(':').is_none_or(|(prefix, local)| {
        !prefix.is_empty() && Scanner::new(local, 0).at_name() && !local.contains(':')
    });
    is_sound.then_some(name).ok_or_else(|| misplaced_colon(at, name))
}

/// The name of an entity, notation or instruction.
pub(super) fn plain_name<'a>(scanner: &mut Scanner<'a>) -> Result<&'a str, Fault> {
    let (at, name) = (scanner.at, scanner.name()?);
    if name.contains(':') { Err(misplaced_colon(at, name)) } else { Ok(name) }
}

fn misplaced_colon(at: usize, name: &str) -> Fault {
    Fault::new(at, format_args!("the name {name} has a colon where namespaces allow none"))
}

fn end(scanner: &mut Scanner) -> Result<(), Fault> {
    scanner.skip_space();
    scanner.expect(">")
}

pub(super) fn comment(scanner: &mut Scanner) -> Result<(), Fault> {
    scanner.through("--")?;
    match scanner.eat(">") {
        true => Ok(()),
        false => Err(Fault::new(scanner.at - 2, "-- is not allowed in a comment")),
    }
}

pub(super) fn instruction(scanner: &mut Scanner) -> Result<(), Fault> {
    let at = scanner.at;
    if plain_name(scanner)?.eq_ignore_ascii_case("xml") {
        return Err(Fault::new(at, "a processing instruction may not be named xml"));
    } else if !scanner.eat("?>") {
        scanner.space()?;
        scanner.through("?>")?;
    }
    Ok(())
}

/// Passes the rest of an `IGNORE` section, with the sections nested in it.
pub(super) fn ignored_section(scanner: &mut Scanner) -> Result<(), Fault> {
    let mut depth = 1;
    while depth > 0 {
        depth = depth + scanner.through("]]>")?.matches("<![").count() - 1;
    }
    Ok(())
}

/// Returns the system identifier, which only a notation may lack.
pub(super) fn external_id<'a>(
    scanner: &mut Scanner<'a>,
    of_notation: bool,
) -> Result<&'a str, Fault> {
    if scanner.eat("PUBLIC") {
        scanner.space()?;
        let (id, start) = scanner.literal()?;
        let is_allowed =
            |c: char| c.is_ascii_alphanumeric() || " \r\n-'()+,./:=?;!*#@$_%".contains(c);
        if let Some(at) = id.find(|c| !is_allowed(c)) {
            return Err(Fault::new(start + at, "a public identifier may not hold this character"));
        }
        let mut ahead = *scanner;
        if of_notation && !(ahead.skip_space() && ahead.at_literal()) {
            return Ok("");
        }
    } else if !scanner.eat("SYSTEM") {
        return Err(scanner.expected("`SYSTEM` or `PUBLIC`"));
    }
    scanner.space()?;
    Ok(scanner.literal()?.0)
}

pub(super) fn notation(scanner: &mut Scanner) -> Result<(), Fault> {
    scanner.space()?;
    plain_name(scanner)?;
    scanner.space()?;
    external_id(scanner, true)?;
    end(scanner)
}

pub(super) struct EntityDeclaration<'a> {
    pub(super) name: &'a str,
    pub(super) is_parameter: bool,
    pub(super) definition: Definition<'a>,
}

pub(super) enum Definition<'a> {
    Value(Literal<'a>),
    System(&'a str),
    Unparsed,
}

pub(super) fn entity<'a>(scanner: &mut Scanner<'a>) -> Result<EntityDeclaration<'a>, Fault> {
    scanner.space()?;
    let is_parameter = scanner.eat("%");
    if is_parameter {
        scanner.space()?;
    }
    let name = plain_name(scanner)?;
    scanner.space()?;
    let definition = if scanner.at_literal() {
        Definition::Value(scanner.literal()?)
    } else {
        let system = external_id(scanner, false)?;
        if !is_parameter && scanner.skip_space() && scanner.eat("NDATA") {
            scanner.space()?;
            plain_name(scanner)?;
            Definition::Unparsed
        } else {
            Definition::System(system)
        }
    };
    end(scanner)?;
    Ok(EntityDeclaration { name, is_parameter, definition })
}

pub(super) fn element(scanner: &mut Scanner) -> Result<(), Fault> {
    scanner.space()?;
    qualified_name(scanner)?;
    scanner.space()?;
    if !scanner.eat("EMPTY") && !scanner.eat("ANY") {
        scanner.expect("(")?;
        scanner.skip_space();
        if scanner.eat("#PCDATA") { mixed_content(scanner)? } else { element_content(scanner)? }
    }
    end(scanner)
}

fn mixed_content(scanner: &mut Scanner) -> Result<(), Fault> {
    scanner.skip_space();
    if scanner.eat("|") {
        alternatives(scanner, qualified_name)?;
        return scanner.expect("*");
    }
    scanner.expect(")")?;
    scanner.eat("*");
    Ok(())
}

fn element_content(scanner: &mut Scanner) -> Result<(), Fault> {
    let skip_quantifier = |scanner: &mut Scanner| ["?", "*", "+"].iter().any(|q| scanner.eat(q));
    // The separator of each open group, once it has one.
    let mut groups: Vec<Option<u8>> = vec![None];
    loop {
        scanner.skip_space();
        if scanner.eat("(") {
            groups.push(None);
            continue;
        }
        qualified_name(scanner)?;
        loop {
            skip_quantifier(scanner);
            let Some(separator) = groups.last_mut() else { return Ok(()) };
            scanner.skip_space();
            match scanner.rest().bytes().next() {
                Some(b')') => drop(groups.pop()),
                Some(next @ (b'|' | b',')) if *separator.get_or_insert(next) == next => break,
                _ => return Err(scanner.expected("`)` or the group's separator")),
            }
            scanner.at += 1;
        }
        scanner.at += 1;
    }
}

/// Reads `a | b | c)`.
fn alternatives<'a>(
    scanner: &mut Scanner<'a>,
    item: fn(&mut Scanner<'a>) -> Result<&'a str, Fault>,
) -> Result<(), Fault> {
    loop {
        scanner.skip_space();
        item(scanner)?;
        scanner.skip_space();
        if !scanner.eat("|") {
            return scanner.expect(")");
        }
    }
}

pub(super) struct AttributeDefinition<'a> {
    pub(super) name: &'a str,
    pub(super) kind: AttributeKind,
    pub(super) default: Option<Literal<'a>>,
}

/// Returns the element's name, and its attributes.
pub(super) fn attribute_list<'a>(
    scanner: &mut Scanner<'a>,
) -> Result<(&'a str, Vec<AttributeDefinition<'a>>), Fault> {
    scanner.space()?;
    let (element, mut attributes) = (qualified_name(scanner)?, Vec::new());
    while scanner.skip_space() && scanner.at_name() {
        let name = qualified_name(scanner)?;
        scanner.space()?;
        let kind = attribute_kind(scanner)?;
        scanner.space()?;
        attributes.push(AttributeDefinition { name, kind, default: attribute_default(scanner)? });
    }
    end(scanner)?;
    Ok((element, attributes))
}

fn attribute_kind(scanner: &mut Scanner) -> Result<AttributeKind, Fault> {
    let start = *scanner;
    match scanner.name_token() {
        "CDATA" => return Ok(AttributeKind::Text),
        "ID" => return Ok(AttributeKind::Id),
        "IDREF" | "IDREFS" | "ENTITY" | "ENTITIES" | "NMTOKEN" | "NMTOKENS" => {}
        "NOTATION" => {
            scanner.space()?;
            scanner.expect("(")?;
            alternatives(scanner, plain_name)?;
        }
        "" if scanner.eat("(") => alternatives(scanner, |scanner| match scanner.name_token() {
            "" => Err(scanner.expected("a name token")),
            token => Ok(token),
        })?,
        _ => return Err(start.expected("an attribute type")),
    }
    Ok(AttributeKind::Tokens)
}

fn attribute_default<'a>(scanner: &mut Scanner<'a>) -> Result<Option<Literal<'a>>, Fault> {
    if scanner.eat("#REQUIRED") || scanner.eat("#IMPLIED") {
        return Ok(None);
    } else if scanner.eat("#FIXED") {
        scanner.space()?;
    }
    let (value, start) = scanner.literal()?;
    for (at, special) in value.match_indices(['<', '&']) {
        if special == "<" {
            return Err(Fault::new(start + at, "< is not allowed in an attribute value"));
        }
        Scanner::new(value, at).reference().map_err(|fault| fault.after(start))?;
    }
    Ok(Some((value, start)))
}
