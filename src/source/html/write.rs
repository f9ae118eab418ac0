//! An HTML tree as well-formed XML, with its elements in no namespace.

use std::borrow::Cow;
use std::collections::HashSet;

use html5ever::{Attribute, ns};
use xmlparser::XmlCharExt;

use super::check_depth;
use super::tree::{Content, DOCUMENT, Tree};
use crate::error::Result;

pub fn xml(Tree(nodes): &Tree) -> Result<String> {
    let mut out = String::new();
    let (mut parent, mut next, mut depth) = (DOCUMENT, nodes[DOCUMENT].first_child, 0);
    loop {
        let Some(id) = next else {
            let Some(above) = nodes[parent].parent else { return Ok(out) };
            out.extend(["</", &xml_name(&nodes[parent].name.local), ">"]);
            (parent, next, depth) = (above, nodes[parent].next, depth - 1);
            continue;
        };
        let node = &nodes[id];
        next = node.next;
        match &node.content {
            Content::Element { attributes, .. } => {
                check_depth(depth + 1)?;
                out.extend(["<", &xml_name(&node.name.local)]);
                write_attributes(&mut out, attributes);
                if node.first_child.is_some() {
                    (parent, next, depth) = (id, node.first_child, depth + 1);
                } else {
                    out.push('/');
                }
                out.push('>');
            }
            Content::Text(text) => write_escaped(&mut out, text, false),
            Content::Comment(text) => write_comment(&mut out, text),
            Content::Document => {}
        }
    }
}

fn write_attributes(out: &mut String, attributes: &[Attribute]) {
    let mut taken: HashSet<Cow<str>> =
        attributes.iter().map(|it| (*it.name.local).into()).collect();
    let mut suffix = 1;
    for Attribute { name, value } in attributes {
        let local = &*name.local;
        // Declarations mean nothing in HTML, and in XML would change the names around them.
        if name.ns == ns!(xmlns) || local == "xmlns" || local.starts_with("xmlns:") {
            continue;
        }
        let (prefix, local) = match local.strip_prefix("xml:") {
            _ if name.ns == ns!(xlink) => ("xlink:", local),
            _ if name.ns == ns!(xml) => ("xml:", local),
            Some(local @ ("lang" | "space")) => ("xml:", local),
            _ => ("", local),
        };
        let mut written = xml_name(local);
        if let Cow::Owned(changed) = written.clone() {
            while !taken.insert(written.clone()) {
                suffix += 1;
                written = format!("{changed}_{suffix}").into();
            }
        }
        out.extend([" ", prefix, &written, "=\""]);
        write_escaped(out, value, true);
        out.push('"');
    }
    if attributes.iter().any(|it| it.name.ns == ns!(xlink)) {
        out.extend([" xmlns:xlink=\"", &ns!(xlink), "\""]);
    }
}

/// The name with `_` for a colon or any other character that XML does not allow in it.
fn xml_name(name: &str) -> Cow<'_, str> {
    let allowed = |c: char| c != ':' && c.is_xml_name();
    let starts_well = |name: &str| name.starts_with(|c: char| c.is_xml_name_start());
    if starts_well(name) && name.chars().all(allowed) {
        return name.into();
    }
    let name = name.replace(|c| !allowed(c), "_");
    if starts_well(&name) { name } else { format!("_{name}") }.into()
}

fn write_escaped(out: &mut String, text: &str, in_attribute: bool) {
    for c in text.chars() {
        match c {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '\r' => out.push_str("&#13;"),
            '"' if in_attribute => out.push_str("&quot;"),
            '\t' if in_attribute => out.push_str("&#9;"),
            '\n' if in_attribute => out.push_str("&#10;"),
            _ => out.push(xml_char(c)),
        }
    }
}

/// A comment may neither hold `--` nor end with `-`.
fn write_comment(out: &mut String, text: &str) {
    out.push_str("<!--");
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        out.push(xml_char(c));
        if c == '-' && matches!(chars.peek(), Some('-') | None) {
            out.push(' ');
        }
    }
    out.push_str("-->");
}

/// The nearest character that XML allows: for a control character, its picture.
fn xml_char(c: char) -> char {
    match c {
        '\t' | '\n' | '\r' => c,
        '\x0c' => ' ',
        ..' ' => char::from_u32(0x2400 + u32::from(c)).unwrap_or(char::REPLACEMENT_CHARACTER),
        '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        _ => c,
    }
}
