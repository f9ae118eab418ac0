//! The grammar of operators and primary expressions.

use super::cursor::Parser;
use super::lexer::Kind;
use super::{Comparison, Expr, ExprKind, Function, Operator};
use crate::{Result, number};

/// Parses XPath 1.0 and, unless `strict`, the default dialect's extensions.
///
/// The tree is at most [`EXPRESSION_DEPTH`](crate::limits::EXPRESSION_DEPTH) deep, so it is safe
/// to recurse on.
pub(crate) fn parse(source: &str, strict: bool) -> Result<Expr> {
    let mut parser = Parser::new(source, strict)?;
    let expr = parser.sequence()?;
    match parser.token.kind {
        Kind::End => Ok(expr),
        _ => Err(parser.expected("an operator or the end of the expression")),
    }
}

#[derive(Clone, Copy)]
enum Infix {
    /// Takes any number of operands, so that a long chain makes no deep tree.
    Chain(fn(Vec<Expr>) -> ExprKind),
    Compare(Comparison),
    Arithmetic(Operator),
}

/// How tightly a minus sign binds, on the scale of [`infix`].
const NEGATION: u8 = 7;

/// The operator written `text`, and how tightly it binds.
fn infix(text: &str) -> Option<(Infix, u8)> {
    Some(match text {
        "or" => (Infix::Chain(ExprKind::Or), 1),
        "and" => (Infix::Chain(ExprKind::And), 2),
        "=" => (Infix::Compare(Comparison::Eq), 3),
        "!=" => (Infix::Compare(Comparison::Ne), 3),
        "<" => (Infix::Compare(Comparison::Lt), 4),
        "<=" => (Infix::Compare(Comparison::Le), 4),
        ">" => (Infix::Compare(Comparison::Gt), 4),
        ">=" => (Infix::Compare(Comparison::Ge), 4),
        "+" => (Infix::Arithmetic(Operator::Add), 5),
        "-" => (Infix::Arithmetic(Operator::Subtract), 5),
        "*" => (Infix::Arithmetic(Operator::Multiply), 6),
        "div" => (Infix::Arithmetic(Operator::Divide), 6),
        "mod" => (Infix::Arithmetic(Operator::Modulo), 6),
        "|" => (Infix::Chain(ExprKind::Union), 8),
        _ => return None,
    })
}

impl Parser<'_> {
    /// One expression, or several with commas between them.
    pub(super) fn sequence(&mut self) -> Result<Expr> {
        let start = self.at;
        let first = self.single()?;
        if self.token.text != "," {
            return Ok(first);
        }
        self.extension("a sequence")?;
        let items = self.chain(first, ",", 0)?;
        self.finish(start, ExprKind::Sequence(items))
    }

    fn single(&mut self) -> Result<Expr> {
        self.tighter_than(0)
    }

    /// An expression whose operators all bind more tightly than `floor`.
    fn tighter_than(&mut self, floor: u8) -> Result<Expr> {
        self.nested(|parser| {
            let start = parser.at;
            let mut left = if floor <= NEGATION && parser.eat("-")? {
                let operand = parser.tighter_than(NEGATION)?;
                parser.finish(start, ExprKind::Negate(operand.into()))?
            } else {
                parser.path()?
            };
            while let Some((operator, power)) = infix(parser.token.text)
                && power > floor
            {
                let kind = parser.operation(left, operator, power)?;
                left = parser.finish(start, kind)?;
            }
            Ok(left)
        })
    }

    /// Applies the operator that is next to `left` and what follows.
    fn operation(&mut self, left: Expr, operator: Infix, power: u8) -> Result<ExprKind> {
        let symbol = self.token.text;
        let mut right = || self.advance().and_then(|()| self.tighter_than(power)).map(Box::new);
        Ok(match operator {
            Infix::Compare(comparison) => ExprKind::Compare(comparison, left.into(), right()?),
            Infix::Arithmetic(operator) => ExprKind::Arithmetic(operator, left.into(), right()?),
            Infix::Chain(join) => join(self.chain(left, symbol, power)?),
        })
    }

    fn chain(&mut self, first: Expr, separator: &str, power: u8) -> Result<Vec<Expr>> {
        let mut operands = vec![first];
        while self.eat(separator)? {
            operands.push(self.tighter_than(power)?);
        }
        Ok(operands)
    }

    /// What may stand before predicates and steps, but is no step itself.
    pub(super) fn primary(&mut self) -> Result<Expr> {
        let start = self.at;
        let kind = match (self.token.kind, self.token.text) {
            (Kind::Number, _) => self.number().map(ExprKind::Number),
            (Kind::Literal, _) => self.literal().map(ExprKind::Literal),
            (Kind::Variable, _) => self.variable().map(ExprKind::Variable),
            (Kind::Name, "for") if self.beyond().starts_with('$') => {
                self.extension("`for`")?;
                return self.bindings();
            }
            (Kind::Name, "if") => self.conditional(),
            (Kind::Name, _) => self.call(),
            (_, "(") if self.beyond().starts_with(')') => {
                self.extension("the empty sequence")?;
                self.arguments().map(ExprKind::Sequence)
            }
            (_, "(") => return self.bracketed(["(", ")"], Self::sequence),
            _ => Err(self.expected("an expression")),
        };
        self.finish(start, kind?)
    }

    fn number(&mut self) -> Result<f64> {
        if self.token.text.contains(['e', 'E']) {
            self.extension("an exponent")?;
        }
        let value = number::parse(self.token.text).ok_or_else(|| self.expected("a number"))?;
        self.advance()?;
        Ok(value)
    }

    pub(super) fn literal(&mut self) -> Result<String> {
        let text = self.token.text;
        let (quote, inside) = (&text[..1], &text[1..text.len() - 1]);
        if inside.contains(quote) {
            self.extension("a doubled quote in a string")?;
        }
        self.advance()?;
        Ok(inside.replace(&quote.repeat(2), quote))
    }

    fn variable(&mut self) -> Result<String> {
        let name = self.token.text.strip_prefix('$').ok_or_else(|| self.expected("a variable"))?;
        self.advance()?;
        Ok(name.into())
    }

    /// `for $a in X`, or a further `, $b in Y`, and all that is in its scope.
    fn bindings(&mut self) -> Result<Expr> {
        let start = self.at;
        self.advance()?;
        let variable = self.variable()?;
        self.expect("in")?;
        let input = self.single()?.into();
        let body = if self.token.text == "," {
            self.nested(Self::bindings)?
        } else {
            self.expect("return")?;
            self.single()?
        };
        self.finish(start, ExprKind::For { variable, input, body: body.into() })
    }

    fn conditional(&mut self) -> Result<ExprKind> {
        self.extension("`if`")?;
        self.advance()?;
        let condition = self.bracketed(["(", ")"], Self::sequence)?.into();
        self.expect("then")?;
        let then = self.single()?.into();
        self.expect("else")?;
        Ok(ExprKind::If { condition, then, otherwise: self.single()?.into() })
    }

    fn call(&mut self) -> Result<ExprKind> {
        let name = self.span();
        let function = self.look_up("function", Function::NAMED)?;
        if function.is_extension() {
            self.extension(format_args!("`{}()`", function.name()))?;
        }
        self.advance()?;
        let arguments = self.arguments()?;
        function.check_arity(arguments.len()).map_err(|message| self.error(name, message))?;
        Ok(ExprKind::Call(function, arguments))
    }

    fn arguments(&mut self) -> Result<Vec<Expr>> {
        self.bracketed(["(", ")"], |parser| {
            if matches!(parser.token.text, ")" | "") {
                return Ok(Vec::new());
            }
            let first = parser.single()?;
            parser.chain(first, ",", 0)
        })
    }
}
