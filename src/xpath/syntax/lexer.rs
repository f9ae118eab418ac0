//! Cuts an expression into tokens.
//!
//! Whether `*` or `div` is an operator depends on where it stands, which the parser knows, so
//! here one is only a symbol and the other only a name.

use xmlparser::XmlCharExt;

/// Longest first, where one starts another.
const SYMBOLS: [&str; 21] = [
    "//", "..", "::", "!=", "<=", ">=", "/", ".", "(", ")", "[", "]", "@", ",", "|", "+", "-", "=",
    "<", ">", "*",
];

/// What people bring from other languages and from word processors, and what to write instead.
const MISTAKES: [(&[&str], &str); 10] = [
    (&["=="], "XPath compares with a single `=`"),
    (&["<>"], "write `!=`"),
    (&["&&"], "write `and`"),
    (&["||"], "write `or`, or `concat()` to join strings"),
    (&["%"], "write `mod`"),
    (&["&lt;", "&gt;", "&amp;", "&quot;"], "write the character itself, not its XML escape"),
    (&["‘", "’", "“", "”", "„", "`"], "strings take straight quotes, ' or \""),
    (&["\\"], "steps are separated by `/`, and quotes need no backslash"),
    (&["*:"], "for a name with any prefix, write `*[local-name()='name']`"),
    (&["\u{a0}"], "this is a no-break space; type an ordinary one"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Number,
    /// A string with its quotes.
    Literal,
    /// A name after its `$`.
    Variable,
    /// `name`, `prefix:name` or `prefix:*`.
    Name,
    Symbol,
    End,
}

/// A piece of the source, as written.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
}

/// Why no token starts here.
pub(super) struct Fault {
    pub length: usize,
    pub message: String,
}

/// The token that `rest` starts with.
pub(super) fn token(rest: &str) -> Result<Token<'_>, Fault> {
    let (kind, length) = match rest.as_bytes() {
        [] => (Kind::End, 0),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(rest)),
        [quote @ (b'"' | b'\''), ..] => (Kind::Literal, literal_length(rest, char::from(*quote))?),
        [b'$', ..] => match qualified_length(&rest[1..]) {
            0 => return Err(Fault { length: 1, message: "expected a name after `$`".into() }),
            length => (Kind::Variable, 1 + length),
        },
        _ => match qualified_length(rest) {
            0 => (Kind::Symbol, symbol_length(rest)?),
            length if length == name_length(rest) && rest[length..].starts_with(":*") => {
                (Kind::Name, length + 2)
            }
            length => (Kind::Name, length),
        },
    };
    Ok(Token { kind, text: &rest[..length] })
}

fn number_length(text: &str) -> usize {
    let skip_digits = |at| at + text.bytes().skip(at).take_while(u8::is_ascii_digit).count();
    let mut end = skip_digits(0);
    if text[end..].starts_with('.') {
        end = skip_digits(end + 1);
    }
    match text.as_bytes()[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => {
            skip_digits(end + 2)
        }
        _ => end,
    }
}

/// Reads on past a doubled quote, which stands for one.
fn literal_length(text: &str, quote: char) -> Result<usize, Fault> {
    let mut rest = text;
    while let Some(inside) = rest.strip_prefix(quote) {
        (_, rest) = inside.split_once(quote).ok_or_else(|| Fault {
            length: text.len(),
            message: format!("this string has no closing {quote}"),
        })?;
    }
    Ok(text.len() - rest.len())
}

/// The length of the name without a colon that `text` starts with, or 0.
fn name_length(text: &str) -> usize {
    if !text.starts_with(|c: char| c.is_xml_name_start()) {
        return 0;
    }
    text.find(|c: char| c == ':' || !c.is_xml_name()).unwrap_or(text.len())
}

fn qualified_length(text: &str) -> usize {
    let first = name_length(text);
    match text[first..].strip_prefix(':').map(name_length) {
        Some(second) if first > 0 && second > 0 => first + 1 + second,
        _ => first,
    }
}

fn symbol_length(text: &str) -> Result<usize, Fault> {
    let leading = |options: &[&'static str]| options.iter().copied().find(|s| text.starts_with(s));
    if let Some((found, advice)) = MISTAKES.iter().find_map(|(m, to)| Some((leading(m)?, to))) {
        let message = format!("unexpected `{found}`: {advice}");
        return Err(Fault { length: found.len(), message });
    }
    leading(&SYMBOLS).map(str::len).ok_or_else(|| {
        let found = text.chars().next().unwrap_or_default();
        let advice = if found == '!' { ": write `not(...)` or `!=`" } else { "" };
        let message = format!("unexpected `{}`{advice}", found.escape_debug());
        Fault { length: found.len_utf8(), message }
    })
}
