//! The expressions of `#if`.

use super::Preprocessor;
use crate::limits;
use crate::literal::{self, Number};
use crate::source::Span;
use crate::symbol::Symbols;
use crate::token::{Token, TokenKind};

impl Preprocessor<'_> {
    pub(super) fn condition(&mut self, line: &[Token], span: Span) -> bool {
        let end = line.last().map_or(span, |last| Span { start: last.span.end, end: last.span.end });
        self.begin_list(line, end);
        let mut tokens = Vec::with_capacity(line.len() + 1);
        while tokens.last().is_none_or(|last: &Token| last.kind != TokenKind::End) {
            let token = self.next_expanded();
            tokens.push(if self.spelling(token) == "defined" { self.defined(token) } else { token });
        }
        let mut evaluator = Evaluator { tokens: &tokens, symbols: &self.session.symbols, depth: 0 };
        let value = evaluator.comma(true).and_then(|value| {
            evaluator.expect(TokenKind::End, "token is not a valid binary operator in a preprocessor expression")?;
            Ok(value.bits != 0)
        });
        value.unwrap_or_else(|(span, message)| {
            self.error(span, message);
            false
        })
    }

    /// Gives the answer as a number. A malformed test gives a token that the evaluator refuses.
    fn defined(&mut self, operator: Token) -> Token {
        let parenthesised = self.is_before_parenthesis();
        if parenthesised {
            self.next_unexpanded();
        }
        let name = self.next_unexpanded();
        let last = if parenthesised && name.kind == TokenKind::Identifier { self.next_unexpanded() } else { name };
        if name.kind != TokenKind::Identifier || parenthesised && last.kind != TokenKind::RightParen {
            return if last.kind == TokenKind::End { last } else { Token { kind: TokenKind::Stray, ..last } };
        }
        let answer = if self.is_defined(name.symbol) { "1" } else { "0" };
        self.make(TokenKind::Number, answer, operator.span)
    }
}

#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    unsigned: bool,
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self { bits: truth.into(), unsigned: false }
    }
}

type Evaluated<T = Value> = Result<T, (Span, String)>;

/// In each rule, `live` says whether the operand is really evaluated, and so may not divide by zero.
struct Evaluator<'a> {
    /// The last is `End`, and is never consumed.
    tokens: &'a [Token],
    symbols: &'a Symbols,
    depth: usize,
}

impl Evaluator<'_> {
    fn advance(&mut self) -> Token {
        let token = self.tokens[0];
        self.tokens = &self.tokens[usize::from(self.tokens.len() > 1)..];
        token
    }

    fn eat(&mut self, kind: TokenKind) -> bool {
        self.tokens[0].kind == kind && self.advance().kind == kind
    }

    fn expect(&mut self, kind: TokenKind, message: &str) -> Evaluated<()> {
        if self.eat(kind) { Ok(()) } else { Err((self.tokens[0].span, message.into())) }
    }

    fn nested(&mut self, rule: fn(&mut Self, bool) -> Evaluated, live: bool) -> Evaluated {
        if self.depth == limits::MACRO_NESTING {
            let message = format!("the expression exceeds the limit of {} levels of nesting", limits::MACRO_NESTING);
            return Err((self.tokens[0].span, message));
        }
        self.depth += 1;
        let value = rule(self, live);
        self.depth -= 1;
        value
    }

    fn comma(&mut self, live: bool) -> Evaluated {
        let mut value = self.conditional(live)?;
        while self.eat(TokenKind::Comma) {
            value = self.conditional(live)?;
        }
        Ok(value)
    }

    fn conditional(&mut self, live: bool) -> Evaluated {
        let condition = self.binary(0, live)?;
        if !self.eat(TokenKind::Question) {
            return Ok(condition);
        }
        let holds = condition.bits != 0;
        let first = self.nested(Self::comma, live && holds)?;
        self.expect(TokenKind::Colon, "expected ':' in preprocessor expression")?;
        let second = self.nested(Self::conditional, live && !holds)?;
        Ok(Value { bits: if holds { first.bits } else { second.bits }, unsigned: first.unsigned || second.unsigned })
    }

    fn binary(&mut self, above: u8, live: bool) -> Evaluated {
        let mut left = self.unary(live)?;
        while precedence(self.tokens[0].kind) > above {
            let operator = self.advance();
            let decided = operator.kind == if left.bits == 0 { TokenKind::AmpAmp } else { TokenKind::PipePipe };
            let right = self.binary(precedence(operator.kind), live && !decided)?;
            if live && right.bits == 0 && matches!(operator.kind, TokenKind::Slash | TokenKind::Percent) {
                return Err((operator.span, "division by zero in preprocessor expression".into()));
            }
            left = apply(operator.kind, left, right);
        }
        Ok(left)
    }

    fn unary(&mut self, live: bool) -> Evaluated {
        let token = self.advance();
        let spelling = token.spelling(self.symbols);
        let at_token = |message| (token.span, message);
        Ok(match token.kind {
            TokenKind::Plus => self.nested(Self::unary, live)?,
            TokenKind::Minus => apply(TokenKind::Minus, false.into(), self.nested(Self::unary, live)?),
            TokenKind::Tilde => self.nested(Self::unary, live).map(|value| Value { bits: !value.bits, ..value })?,
            TokenKind::Bang => (self.nested(Self::unary, live)?.bits == 0).into(),
            TokenKind::LeftParen => {
                let value = self.nested(Self::comma, live)?;
                self.expect(TokenKind::RightParen, "expected ')' in preprocessor expression")?;
                value
            }
            TokenKind::Number => match literal::number(spelling).map_err(at_token)? {
                Number::Integer(integer) => {
                    Value { bits: integer.value, unsigned: integer.unsigned_suffix || integer.value >> 63 != 0 }
                }
                Number::Float(_) => return Err(at_token("floating point literal in preprocessor expression".into())),
            },
            TokenKind::Character => {
                Value { bits: i64::from(literal::character(spelling).map_err(at_token)?) as u64, unsigned: false }
            }
            TokenKind::Identifier if self.tokens[0].kind == TokenKind::LeftParen => {
                return Err(at_token(format!("function-like macro '{spelling}' is not defined")));
            }
            TokenKind::Identifier => (spelling == "true").into(),
            _ => return Err(at_token("expected a value in preprocessor expression".into())),
        })
    }
}

/// Zero for what is no binary operator.
fn precedence(operator: TokenKind) -> u8 {
    use TokenKind::*;
    match operator {
        Star | Slash | Percent => 10,
        Plus | Minus => 9,
        ShiftLeft | ShiftRight => 8,
        Less | Greater | LessEqual | GreaterEqual => 7,
        EqualEqual | BangEqual => 6,
        Amp => 5,
        Caret => 4,
        Pipe => 3,
        AmpAmp => 2,
        PipePipe => 1,
        _ => 0,
    }
}

fn apply(operator: TokenKind, left: Value, right: Value) -> Value {
    use TokenKind::*;
    let unsigned = left.unsigned || right.unsigned && !matches!(operator, ShiftLeft | ShiftRight);
    let widen = |value: Value| if unsigned { i128::from(value.bits) } else { i128::from(value.bits as i64) };
    let (a, b) = (widen(left), widen(right));
    let result = match operator {
        Star => a.wrapping_mul(b),
        Slash => a.checked_div(b).unwrap_or(0),
        Percent => a.checked_rem(b).unwrap_or(0),
        Plus => a + b,
        Minus => a - b,
        ShiftLeft => a << right.bits.min(64),
        ShiftRight => a >> right.bits.min(64),
        Amp => a & b,
        Caret => a ^ b,
        Pipe => a | b,
        Less => return (a < b).into(),
        Greater => return (a > b).into(),
        LessEqual => return (a <= b).into(),
        GreaterEqual => return (a >= b).into(),
        EqualEqual => return (a == b).into(),
        BangEqual => return (a != b).into(),
        AmpAmp => return (a != 0 && b != 0).into(),
        _ => return (a != 0 || b != 0).into(),
    };
    Value { bits: result as u64, unsigned }
}
