//! The parser's place in the source, and the errors that point at it.

use std::fmt::Display;
use std::ops::Range;

use super::lexer::{self, Kind, Token};
use super::{Expr, ExprKind};
use crate::limits::{EXPRESSION_BYTES, EXPRESSION_DEPTH};
use crate::number::is_space;
use crate::{Error, ErrorKind, Location, Result};

/// How alike two names must be, from 0 to 1, for one to be offered in place of the other.
const NEAR_ENOUGH: f64 = 0.55;

pub(super) struct Parser<'a> {
    source: &'a str,
    strict: bool,
    /// The next token, not yet consumed.
    pub token: Token<'a>,
    /// Where that token starts.
    pub at: usize,
    /// Where the token before it ends.
    consumed: usize,
    nesting: usize,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a str, strict: bool) -> Result<Self> {
        let token = Token { kind: Kind::End, text: "" };
        let mut parser = Self { source, strict, token, at: 0, consumed: 0, nesting: 0 };
        if source.len() > EXPRESSION_BYTES {
            let message = format!("the expression is longer than {EXPRESSION_BYTES} bytes");
            return Err(parser.past_limit(EXPRESSION_BYTES, message));
        }
        parser.advance()?;
        Ok(parser)
    }

    /// The place of the next token.
    pub fn span(&self) -> Range<usize> {
        self.at..self.at + self.token.text.len()
    }

    /// The place of all that was consumed from `start` on.
    pub fn since(&self, start: usize) -> Range<usize> {
        start..self.consumed
    }

    /// The source from the token after the next.
    pub fn beyond(&self) -> &'a str {
        self.source[self.span().end..].trim_start_matches(is_space)
    }

    pub fn advance(&mut self) -> Result<()> {
        let rest = self.beyond();
        self.consumed = self.span().end;
        self.at = self.source.len() - rest.len();
        self.token = lexer::token(rest)
            .map_err(|fault| self.error(self.at..self.at + fault.length, fault.message))?;
        Ok(())
    }

    /// Consumes the next token if it is this symbol or word.
    pub fn eat(&mut self, text: &str) -> Result<bool> {
        let is_next = self.token.text == text;
        if is_next {
            self.advance()?;
        }
        Ok(is_next)
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text)? { Ok(()) } else { Err(self.expected(format_args!("`{text}`"))) }
    }

    /// Parses what stands between the `open` bracket that is next and its `close`.
    pub fn bracketed<T>(
        &mut self,
        [open, close]: [&str; 2],
        inside: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let opening = self.span();
        self.expect(open)?;
        let parsed = inside(self)?;
        if self.token.kind == Kind::End {
            return Err(self.error(opening, format_args!("this `{open}` has no closing `{close}`")));
        }
        self.expect(close)?;
        Ok(parsed)
    }

    /// Parses one level deeper. Every cycle in the grammar passes here, which bounds the stack.
    pub fn nested(&mut self, inside: impl FnOnce(&mut Self) -> Result<Expr>) -> Result<Expr> {
        self.nesting += 1;
        self.check_depth(self.nesting)?;
        let parsed = inside(self);
        self.nesting -= 1;
        parsed
    }

    /// The expression that began at `start` and has just ended.
    pub fn finish(&self, start: usize, kind: ExprKind) -> Result<Expr> {
        let depth = kind.depth();
        self.check_depth(depth)?;
        Ok(Expr { kind, span: self.since(start), depth })
    }

    pub fn check_depth(&self, depth: usize) -> Result<()> {
        if depth <= EXPRESSION_DEPTH {
            return Ok(());
        }
        let message = format!("the expression is nested more than {EXPRESSION_DEPTH} levels deep");
        let remedy = "each bracket, step, predicate and arithmetic operator counts as a level";
        Err(self.past_limit(self.at, message).with_remedy(remedy))
    }

    /// Refuses in the strict dialect the extension that the next token begins.
    pub fn extension(&self, what: impl Display) -> Result<()> {
        if !self.strict {
            return Ok(());
        }
        let error = self.error(self.span(), format_args!("{what} is not part of XPath 1.0"));
        Err(error.with_remedy("it works without --strict"))
    }

    /// Finds the next token among the names of the functions or of the axes.
    pub fn look_up<T: Copy>(&self, what: &str, named: &[(T, &str)]) -> Result<T> {
        let written = self.token.text;
        if let Some((found, _)) = named.iter().find(|(_, name)| *name == written) {
            return Ok(*found);
        }
        let lowered = written.to_lowercase();
        let nearest = (named.iter())
            .filter(|(_, name)| written.len() <= 3 * name.len())
            .map(|(_, name)| (strsim::normalized_damerau_levenshtein(&lowered, name), name))
            .filter(|(likeness, _)| *likeness >= NEAR_ENOUGH)
            .max_by(|a, b| a.0.total_cmp(&b.0));
        let offer =
            nearest.map(|(_, name)| format!("; did you mean `{name}`?")).unwrap_or_default();
        Err(self.error(self.span(), format_args!("unknown {what} `{written}`{offer}")))
    }

    /// The error for a next token that is not `wanted`.
    pub fn expected(&self, wanted: impl Display) -> Error {
        let found = match self.token.kind {
            Kind::End => "the end of the expression".into(),
            Kind::Literal => "a string".into(),
            _ => format!("`{}`", self.token.text),
        };
        let error = self.error(self.span(), format_args!("expected {wanted}, found {found}"));
        match self.token.text {
            "AND" | "OR" | "DIV" | "MOD" => error.with_remedy("operators are in lower case"),
            "eq" | "ne" | "lt" | "le" | "gt" | "ge" => {
                error.with_remedy("compare with =, !=, <, <=, > or >=")
            }
            _ => error,
        }
    }

    pub fn error(&self, span: Range<usize>, message: impl Display) -> Error {
        Error::xpath(self.source, span, message)
    }

    fn past_limit(&self, at: usize, message: String) -> Error {
        Error::new(ErrorKind::Limit, message).at(Location::within(self.source, at..at))
    }
}
