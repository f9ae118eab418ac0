//! Markup that a page has not seen before: xmlparser checks it, and it becomes a shape.

use foldhash::HashSet;
use xmlparser::{ElementEnd, Error as ParseError, StrSpan, StreamError, TextPos, Token, Tokenizer};

use super::lexical::{LeadText, has_characters, text_end};
use crate::format::escape::is_space;
use crate::format::shape::{Span, split_name};
use crate::limits;
use crate::xml::Fault;

/// Reads one token into the text of its shape and the spans of its values.
pub(super) struct MarkupReader<'a> {
    pub text: &'a str,
    /// `text` with its control characters replaced, since xmlparser refuses them.
    pub masked: &'a str,
    pub shape: &'a mut String,
    pub values: &'a mut Vec<Span>,
    /// The text up to here is in `shape` or `values`.
    pub copied: usize,
}

/// xmlparser's tokens from one place in a text. Restarting there keeps its errors cheap.
struct Tokens<'a> {
    tokenizer: Tokenizer<'a>,
    rest: &'a str,
    base: usize,
}

impl<'a> Tokens<'a> {
    fn new(text: &'a str, base: usize) -> Self {
        let rest = &text[base..];
        Self { tokenizer: Tokenizer::from_fragment(rest, 0..rest.len()), rest, base }
    }

    fn next(&mut self) -> Result<Token<'a>, Fault> {
        let end = self.base + self.rest.len();
        match self.tokenizer.next() {
            Some(Ok(token)) => Ok(token),
            Some(Err(error)) if !is_unfinished(&error, self.rest) => {
                let (position, cause) = explain(&error);
                Err(Fault::new(self.base + offset_of(position, self.rest), cause))
            }
            _ => Err(truncation(end, "in the middle of markup")),
        }
    }

    fn span(&self, span: StrSpan<'_>) -> Span {
        Span::new(self.base + span.start(), self.base + span.end())
    }

    /// The name that ends with `local`, from the text: xmlparser drops a leading colon.
    fn name(&self, start: usize, local: StrSpan<'_>) -> Result<&'a str, Fault> {
        let name = &self.rest[start..local.end()];
        if name.starts_with(':') {
            return Err(Fault::new(self.base + start, "a name cannot start with a colon"));
        }
        check_length(name, self.base + start).map(|()| name)
    }
}

impl MarkupReader<'_> {
    /// Gives the offset where the token ends.
    pub fn read(mut self, lead: LeadText) -> Result<usize, Fault> {
        if lead.is_value {
            self.hole(Span::new(lead.start, lead.end));
        }
        let end = if lead.end == self.text.len() { lead.end } else { self.markup(lead.end)? };
        self.shape.push_str(&self.text[self.copied..end]);
        Ok(end)
    }

    fn hole(&mut self, value: Span) {
        self.shape.push_str(&self.text[self.copied..value.start as usize]);
        self.shape.push('\0');
        self.values.push(value);
        self.copied = value.end as usize;
    }

    fn markup(&mut self, at: usize) -> Result<usize, Fault> {
        let mut tokens = Tokens::new(self.masked, at);
        let token = tokens.next()?;
        let end = tokens.span(token.span()).end as usize;
        match token {
            Token::ElementStart { local, .. } => {
                return self.element(tokens.name(1, local)?, tokens);
            }
            Token::ElementEnd { end: ElementEnd::Close(_, local), .. } => {
                tokens.name(2, local)?;
            }
            Token::Comment { text, .. } => self.hole(tokens.span(text)),
            Token::ProcessingInstruction { target, content, .. } => {
                let close = end - "?>".len();
                let content =
                    content.map_or(Span::new(close, close), |content| tokens.span(content));
                check_target(target.as_str(), tokens.span(target), content)?;
                self.hole(content);
            }
            _ => return Err(Fault::new(at, "this is not a tag, comment or instruction")),
        }
        Ok(end)
    }

    fn element(&mut self, name: &str, mut tokens: Tokens<'_>) -> Result<usize, Fault> {
        let mut names = Vec::new();
        loop {
            match tokens.next()? {
                Token::Attribute { local, value, span, .. } => {
                    let attribute = tokens.name(span.start(), local)?;
                    names.push((attribute, tokens.base + span.start()));
                    if names.len() > limits::ATTRIBUTES {
                        let cause = format!(
                            "<{name}> has more than {} attributes, the limit",
                            limits::ATTRIBUTES
                        );
                        return Err(Fault::new(tokens.base, cause).limit());
                    } else if attribute != "xmlns" && split_name(attribute).0 != "xmlns" {
                        self.hole(tokens.span(value));
                    }
                }
                token => {
                    check_distinct(&names)?;
                    let end = tokens.span(token.span()).end as usize;
                    let is_open = matches!(token, Token::ElementEnd { end: ElementEnd::Open, .. });
                    return if is_open { self.content(name, end) } else { Ok(end) };
                }
            }
        }
    }

    /// Takes in the element's text and end tag, if that is all it holds.
    fn content(&mut self, name: &str, start: usize) -> Result<usize, Fault> {
        let end = text_end(self.text, start);
        if !self.text[end..].starts_with("</") {
            return Ok(start);
        }
        let mut tokens = Tokens::new(self.masked, end);
        let token = tokens.next()?;
        if let Token::ElementEnd { end: ElementEnd::Close(_, local), .. } = token {
            check_match(name, tokens.name(2, local)?, end)?;
        }
        if has_characters(self.text, start, end) {
            self.hole(Span::new(start, end));
        }
        Ok(tokens.span(token.span()).end as usize)
    }
}

pub(super) fn check_match(open: &str, closing: &str, offset: usize) -> Result<(), Fault> {
    if open == closing {
        return Ok(());
    }
    let fault =
        Fault::new(offset, format!("</{closing}> does not match the open element <{open}>"));
    Err(fault.remedy("correct the tag; if this is HTML, pass --html"))
}

pub(super) fn truncation(offset: usize, place: &str) -> Fault {
    Fault::truncated(offset, format!("the input ends {place}"))
}

fn check_length(name: &str, offset: usize) -> Result<(), Fault> {
    if name.len() <= limits::NAME_BYTES {
        return Ok(());
    }
    Err(Fault::new(
        offset,
        format!("a name is longer than {} bytes, the limit", limits::NAME_BYTES),
    )
    .limit())
}

fn check_distinct(names: &[(&str, usize)]) -> Result<(), Fault> {
    let mut seen = HashSet::default();
    match names.iter().find(|(name, _)| names.len() > 1 && !seen.insert(name)) {
        Some((name, offset)) => {
            Err(Fault::new(*offset, format!("the attribute {name} is given twice")))
        }
        None => Ok(()),
    }
}

fn check_target(target: &str, span: Span, content: Span) -> Result<(), Fault> {
    let cause = if target.eq_ignore_ascii_case("xml") {
        "an XML declaration is malformed or out of place"
    } else if target.contains(':') {
        "an instruction's target cannot hold a colon"
    } else if content.len() > 0 && content.start == span.end {
        "a space must follow an instruction's target"
    } else {
        return check_length(target, span.start as usize);
    };
    Err(Fault::new(span.start as usize, cause))
}

fn is_unfinished(error: &ParseError, rest: &str) -> bool {
    let close = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")]
        .into_iter()
        .find(|(open, _)| rest.starts_with(open));
    !rest.contains(close.map_or(">", |(_, close)| close))
        || matches!(error, ParseError::InvalidAttribute(StreamError::UnexpectedEndOfStream, _))
}

fn explain(error: &ParseError) -> (TextPos, String) {
    let (what, cause) = match error {
        ParseError::InvalidElement(cause, _) => ("a tag", cause),
        ParseError::InvalidAttribute(cause, _) => ("an attribute", cause),
        ParseError::InvalidComment(cause, _) => ("a comment", cause),
        ParseError::InvalidPI(cause, _) => ("an instruction", cause),
        _ => return (error.pos(), "this is not a tag, comment or instruction".into()),
    };
    let (position, why) = match *cause {
        StreamError::InvalidChar(b'<', b'"' | b'\'', at) => {
            (at, "its value holds `<`, or lacks its closing quote".into())
        }
        StreamError::InvalidChar(_, expected, at) => {
            (at, format!("`{}` should be here", char::from(expected)))
        }
        StreamError::InvalidQuote(_, at) => (at, "its value must be in quotes".into()),
        StreamError::InvalidSpace(found, at) if !is_space(found) => {
            (at, "a space or `>` should be here".into())
        }
        StreamError::InvalidName => {
            (error.pos(), "its name is not valid (write a `<` in text as `&lt;`)".into())
        }
        StreamError::InvalidCommentData | StreamError::InvalidCommentEnd => {
            (error.pos(), "it holds `--`".into())
        }
        other => (error.pos(), other.to_string()),
    };
    (position, format!("{what} is malformed: {why}"))
}

fn offset_of(position: TextPos, text: &str) -> usize {
    let line: usize =
        text.split_inclusive('\n').take(position.row as usize - 1).map(str::len).sum();
    line + text[line..].chars().take(position.col as usize - 1).map(char::len_utf8).sum::<usize>()
}
