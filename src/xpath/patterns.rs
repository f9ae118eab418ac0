//! XPath's regular expressions, translated for the regex crate.
//!
//! Matching takes linear time, so there are no back-references. Unicode blocks
//! (`\p{IsBasicLatin}`) are missing too; categories and scripts work.

use std::borrow::Cow;
use std::iter::Peekable;
use std::str::Chars;

use regex::{NoExpand, Regex, RegexBuilder};

use crate::number::is_space;

/// The most memory that a compiled pattern may take.
const COMPILED_BYTES: usize = 4 << 20;

const NAME_START: &str = ":A-Z_a-z\u{C0}-\u{D6}\u{D8}-\u{F6}\u{F8}-\u{2FF}\u{370}-\u{37D}\
    \u{37F}-\u{1FFF}\u{200C}\u{200D}\u{2070}-\u{218F}\u{2C00}-\u{2FEF}\u{3001}-\u{D7FF}\
    \u{F900}-\u{FDCF}\u{FDF0}-\u{FFFD}\u{10000}-\u{EFFFF}";
const NAME_REST: &str = "\\-.0-9\u{B7}\u{300}-\u{36F}\u{203F}\u{2040}";

/// A compiled regular expression with its flags.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    regex: Regex,
    /// The `q` flag: neither the pattern nor a replacement has special characters.
    is_literal: bool,
    matches_empty: bool,
}

impl Pattern {
    /// Compiles `pattern` under any of the flags `s`, `m`, `i`, `x` and `q`.
    pub(crate) fn new(pattern: &str, flags: &str) -> Result<Self, String> {
        if let Some(flag) = flags.chars().find(|flag| !"smixq".contains(*flag)) {
            return Err(format!("unknown flag {flag:?}; the flags are s, m, i, x and q"));
        }
        let is_literal = flags.contains('q');
        let source = if is_literal { regex::escape(pattern) } else { translate(pattern, flags)? };
        let regex = RegexBuilder::new(&source)
            .case_insensitive(flags.contains('i'))
            .multi_line(flags.contains('m'))
            .size_limit(COMPILED_BYTES)
            .build()
            .map_err(|error| {
                // The lines before the cause quote the translation, which the user never saw.
                let report = error.to_string();
                invalid(report.rsplit("error: ").next().unwrap_or_default())
            })?;
        Ok(Self { matches_empty: regex.is_match(""), regex, is_literal })
    }

    /// Whether any part of `text` matches.
    pub(crate) fn is_match(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }

    /// Replaces every match. In `replacement`, `$N` is a group, and `\$` and `\\` are escapes.
    pub(crate) fn replace<'a>(
        &self,
        text: &'a str,
        replacement: &str,
    ) -> Result<Cow<'a, str>, String> {
        let regex = self.advancing()?;
        Ok(if self.is_literal || !replacement.contains(['$', '\\']) {
            regex.replace_all(text, NoExpand(replacement))
        } else {
            regex.replace_all(text, template(replacement, regex.captures_len() - 1)?)
        })
    }

    /// The stretches between matches; none at all for an empty `text`.
    pub(crate) fn tokenize<'a>(
        &self,
        text: &'a str,
    ) -> Result<impl Iterator<Item = &'a str>, String> {
        Ok(self.advancing()?.split(text).filter(|_| !text.is_empty()))
    }

    /// The expression, for the uses in which each match has to consume something.
    fn advancing(&self) -> Result<&Regex, String> {
        if self.matches_empty {
            return Err("the regular expression must not match the empty string".into());
        }
        Ok(&self.regex)
    }
}

fn invalid(cause: &str) -> String {
    format!("invalid regular expression: {cause}")
}

/// Rewrites the parts of `pattern` that mean something else to the regex crate.
fn translate(pattern: &str, flags: &str) -> Result<String, String> {
    let (dot_is_all, is_spaced) = (flags.contains('s'), flags.contains('x'));
    let mut chars = pattern.chars().peekable();
    let mut out = String::new();
    while let Some(c) = chars.next() {
        match c {
            '\\' => out += &escape(chars.find(|c| !(is_spaced && is_space(*c))))?,
            '[' => out += &class(&mut chars)?,
            '.' if dot_is_all => out += "(?s:.)",
            '.' => out += r"[^\n\r]",
            _ if is_spaced && is_space(c) => {}
            _ => out.push(c),
        }
    }
    Ok(out)
}

/// Translates a character class after its `[`, such as `a-z-[aeiou]]` to `[[a-z]--[[aeiou]]]`.
fn class(chars: &mut Peekable<Chars<'_>>) -> Result<String, String> {
    let mut out = String::from("[[");
    let mut open = 1;
    let mut is_in_members = true;
    while open > 0 {
        match chars.next().ok_or_else(|| invalid("unclosed character class"))? {
            ']' => {
                out += if is_in_members { "]]" } else { "]" };
                is_in_members = false;
                open -= 1;
            }
            _ if !is_in_members => return Err(invalid("a subtraction must end its class")),
            '-' if chars.next_if_eq(&'[').is_some() => {
                out += "]--[[";
                open += 1;
            }
            '[' => return Err(invalid(r"inside a character class, write `[` as `\[`")),
            '\\' => out += &escape(chars.next())?,
            // Doubled, these three are operators on sets.
            '-' if out.ends_with(['-', '[']) => out += r"\-",
            c @ ('&' | '~') => out.extend(['\\', c]),
            c => out.push(c),
        }
    }
    Ok(out)
}

/// Translates a backslash and the character after it.
fn escape(escaped: Option<char>) -> Result<String, String> {
    let c = escaped.ok_or_else(|| invalid("it ends with a backslash"))?;
    let members = match c {
        's' | 'S' => r" \t\n\r".into(),
        'w' | 'W' => r"\p{L}\p{M}\p{N}\p{S}".into(),
        'i' | 'I' => NAME_START.into(),
        'c' | 'C' => [NAME_START, NAME_REST].concat(),
        '<' | '>' => return Ok(c.into()),
        _ => return Ok(format!(r"\{c}")),
    };
    Ok(format!("[{}{members}]", if c.is_uppercase() { "^" } else { "" }))
}

/// Translates a replacement for a pattern with this many `groups`.
fn template(replacement: &str, groups: usize) -> Result<String, String> {
    let mut chars = replacement.chars().peekable();
    let mut out = String::new();
    while let Some(c) = chars.next() {
        match c {
            '\\' => match chars.next() {
                Some('\\') => out.push('\\'),
                Some('$') => out += "$$",
                _ => return Err(r"in a replacement, write a backslash as `\\`".into()),
            },
            '$' => {
                let digit = |c: &char| c.to_digit(10).map(|digit| digit as usize);
                let mut group = (chars.next().as_ref().and_then(digit))
                    .ok_or(r"in a replacement, `$` needs a group's number; a dollar is `\$`")?;
                while let Some(longer) = chars.peek().and_then(digit).map(|d| group * 10 + d)
                    && longer <= groups.max(9)
                {
                    group = longer;
                    chars.next();
                }
                out += &format!("${{{group}}}");
            }
            _ => out.push(c),
        }
    }
    Ok(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compiled(pattern: &str) -> Pattern {
        Pattern::new(pattern, "").unwrap()
    }

    #[test]
    fn matches_as_xpath_does() {
        for (pattern, flags, accepted, refused) in [
            (r"^h\d", "i", "H2O", "OH2"),
            ("a.b", "", "a b", "a\rb"),
            ("a.b", "s", "a\nb", "ab"),
            ("^b$", "m", "a\nb\nc", "ab"),
            ("a b[ ]#", "x", "ab #", "a b #"),
            ("a.B", "qi", "A.b", "axb"),
            (r"\s", "", "\t", "\u{a0}"),
            (r"^\w+\W$", "", "é+1_", "a_b."),
            (r"^\i\c*$", "", "x:é-1", "1x"),
            (r"[^\S\n]", "", " ", "a\n"),
            ("[a-z-[aeiou-[e]]]", "", "e", "a"),
            ("[^a-z-[0-9]]", "", "A", "a1"),
            ("^[a&&b~~.-]+$", "", "a&b~.-", "c"),
            ("^[+--]+$", "", "+,-", "."),
            (r"\<b\>", "", "<b>", "b"),
        ] {
            let compiled = Pattern::new(pattern, flags).unwrap();
            assert!(compiled.is_match(accepted) && !compiled.is_match(refused), "{pattern}");
        }
    }

    #[test]
    fn explains_a_bad_pattern_in_one_line() {
        for (pattern, flags, cause) in [
            ("a", "g", "unknown flag 'g'"),
            ("(a.", "", "unclosed group"),
            ("[a", "", "unclosed character class"),
            ("[[:alpha:]]", "", "inside a character class"),
            ("[a-[b]c]", "", "must end its class"),
            (r"(a)\1", "", "backreferences"),
            ("a\\", "", "ends with a backslash"),
            ("(a{1000}){1000}", "", "size limit"),
        ] {
            let message = Pattern::new(pattern, flags).unwrap_err();
            assert!(message.contains(cause) && !message.contains('\n'), "{message}");
        }
    }

    #[test]
    fn replaces_with_groups_and_escapes() {
        let replace = |replacement| compiled("(a)(b)?").replace("ab a", replacement);
        assert_eq!(replace("$2$1x").unwrap(), "bax ax");
        assert_eq!(replace("$10$7$0").unwrap(), "a0ab a0a");
        assert_eq!(replace(r"\$1\\").unwrap(), r"$1\ $1\");
        assert!(replace("$x").is_err() && replace(r"\n").is_err());
        assert_eq!(compiled(&"(.)".repeat(10)).replace("abcdefghij", "$10").unwrap(), "j");
        assert_eq!(Pattern::new(".", "q").unwrap().replace("a.b", "$1").unwrap(), "a$1b");
        assert!(compiled("a*").replace("a", "b").is_err());
    }

    #[test]
    fn tokenizes_with_empty_ends() {
        let tokens = |text| compiled(", *").tokenize(text).unwrap().collect::<Vec<_>>();
        assert_eq!(tokens(",a,  b,"), ["", "a", "b", ""]);
        assert!(tokens("").is_empty());
        assert!(compiled("|").tokenize("a|b").is_err());
    }
}
