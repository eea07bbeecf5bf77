//! Expressions with operators.

use super::keywords::Keyword;
use super::{Parsed, Parser, Reported};
use crate::check::{Arguments, Binary, Measure, Unary};
use crate::source::Span;
use crate::token::TokenKind;
use crate::tree::{Arithmetic, Comparison, ExprId};
use crate::types::Type;

/// With its precedence.
fn binary_operator(kind: TokenKind) -> Option<(Binary, u8)> {
    Some(match kind {
        TokenKind::PipePipe => (Binary::LogicalOr, 1),
        TokenKind::AmpAmp => (Binary::LogicalAnd, 2),
        TokenKind::Pipe => (Binary::Arithmetic(Arithmetic::Or), 3),
        TokenKind::Caret => (Binary::Arithmetic(Arithmetic::Xor), 4),
        TokenKind::Amp => (Binary::Arithmetic(Arithmetic::And), 5),
        TokenKind::EqualEqual => (Binary::Compare(Comparison::Equal), 6),
        TokenKind::BangEqual => (Binary::Compare(Comparison::NotEqual), 6),
        TokenKind::Less => (Binary::Compare(Comparison::Less), 7),
        TokenKind::LessEqual => (Binary::Compare(Comparison::LessEqual), 7),
        TokenKind::Greater => (Binary::Compare(Comparison::Greater), 7),
        TokenKind::GreaterEqual => (Binary::Compare(Comparison::GreaterEqual), 7),
        TokenKind::ShiftLeft => (Binary::Arithmetic(Arithmetic::ShiftLeft), 8),
        TokenKind::ShiftRight => (Binary::Arithmetic(Arithmetic::ShiftRight), 8),
        TokenKind::Plus => (Binary::Arithmetic(Arithmetic::Add), 9),
        TokenKind::Minus => (Binary::Arithmetic(Arithmetic::Subtract), 9),
        TokenKind::Star => (Binary::Arithmetic(Arithmetic::Multiply), 10),
        TokenKind::Slash => (Binary::Arithmetic(Arithmetic::Divide), 10),
        TokenKind::Percent => (Binary::Arithmetic(Arithmetic::Remainder), 10),
        _ => return None,
    })
}

fn compound_operator(kind: TokenKind) -> Option<Arithmetic> {
    Some(match kind {
        TokenKind::PlusEqual => Arithmetic::Add,
        TokenKind::MinusEqual => Arithmetic::Subtract,
        TokenKind::StarEqual => Arithmetic::Multiply,
        TokenKind::SlashEqual => Arithmetic::Divide,
        TokenKind::PercentEqual => Arithmetic::Remainder,
        TokenKind::AmpEqual => Arithmetic::And,
        TokenKind::PipeEqual => Arithmetic::Or,
        TokenKind::CaretEqual => Arithmetic::Xor,
        TokenKind::ShiftLeftEqual => Arithmetic::ShiftLeft,
        TokenKind::ShiftRightEqual => Arithmetic::ShiftRight,
        _ => return None,
    })
}

impl Parser<'_, '_> {
    pub(super) fn expression(&mut self) -> Parsed<ExprId> {
        let mut expr = self.assignment_expression()?;
        while self.eat(TokenKind::Comma) {
            let next = self.assignment_expression()?;
            expr = self.check.comma(expr, next);
        }
        Ok(expr)
    }

    pub(super) fn constant_integer(&mut self) -> Parsed<i128> {
        let expr = self.conditional_expression()?;
        self.check.integer_constant(expr).ok_or(Reported)
    }

    pub(super) fn assignment_expression(&mut self) -> Parsed<ExprId> {
        let target = self.conditional_expression()?;
        let compound = compound_operator(self.peek().kind);
        if compound.is_none() && !self.is_at(TokenKind::Equal) {
            return Ok(target);
        }
        let span = self.advance().span;
        let value = self.nested(Self::assignment_expression)?;
        Ok(match compound {
            Some(op) => self.check.compound_assign(op, target, value, span),
            None => self.check.assign(target, value, span),
        })
    }

    fn conditional_expression(&mut self) -> Parsed<ExprId> {
        let condition = self.binary_expression(0)?;
        if !self.is_at(TokenKind::Question) {
            return Ok(condition);
        }
        let span = self.advance().span;
        let if_true = (!self.is_at(TokenKind::Colon)).then(|| self.nested(Self::expression)).transpose()?;
        self.expect(TokenKind::Colon)?;
        let if_false = self.nested(Self::conditional_expression)?;
        Ok(match if_true {
            Some(if_true) => self.check.conditional(condition, if_true, if_false, span),
            // GNU C's `a ?: b`.
            None => {
                let (statement, condition) = self.check.remember(condition);
                let value = self.check.conditional(condition, condition, if_false, span);
                self.check.after(vec![statement], value, span)
            }
        })
    }

    /// Takes the operators that bind more tightly than `floor`.
    fn binary_expression(&mut self, floor: u8) -> Parsed<ExprId> {
        let mut left = self.cast_expression()?;
        while let Some((op, precedence)) =
            binary_operator(self.peek().kind).filter(|&(_, precedence)| precedence > floor)
        {
            let span = self.advance().span;
            let right = self.binary_expression(precedence)?;
            left = self.check.binary(op, left, right, span);
        }
        Ok(left)
    }

    fn is_at_parenthesised_type(&mut self) -> bool {
        self.is_at(TokenKind::LeftParen) && self.is_type_at(1)
    }

    fn cast_expression(&mut self) -> Parsed<ExprId> {
        self.nested(|parser| if parser.is_at_parenthesised_type() { parser.cast() } else { parser.unary_expression() })
    }

    /// A cast, a vector literal or a compound literal.
    fn cast(&mut self) -> Parsed<ExprId> {
        let start = self.peek().span;
        let ty = self.parenthesised(Self::type_name)?;
        if self.is_at(TokenKind::LeftBrace) {
            return self.compound_literal(ty, start);
        }
        let has_list = self.is_at(TokenKind::LeftParen) && self.peek_at(1).kind != TokenKind::LeftBrace;
        if !ty.is_vector() || !has_list || self.is_type_at(1) {
            let operand = self.cast_expression()?;
            return Ok(self.check.cast(operand, ty, start));
        }
        let parts = self.arguments()?;
        let literal = match parts[..] {
            // Unlike a cast, a literal does not make a mask of `true`.
            [only]
                if let Some((element, _)) = ty.as_vector()
                    && self.check.ty(only).as_scalar().is_some() =>
            {
                let lane = self.check.cast(only, element.into(), start);
                self.check.cast(lane, ty, start)
            }
            [only] if self.check.ty(only).kind == ty.kind => self.check.cast(only, ty, start),
            // No vector literal can be meant by `(float4)(pointer)[0]`.
            [only] => return self.postfix_operators(only).map(|operand| self.check.cast(operand, ty, start)),
            _ => self.check.vector_literal(ty, &parts, false, self.span_from(start)),
        };
        self.postfix_operators(literal)
    }

    fn compound_literal(&mut self, ty: Type, start: Span) -> Parsed<ExprId> {
        let (ty, values) = self.initialiser(ty)?;
        let literal = self.check.compound_literal(ty, values, self.span_from(start));
        self.postfix_operators(literal)
    }

    pub(super) fn arguments(&mut self) -> Parsed<Arguments> {
        self.parenthesised(|parser| {
            if parser.is_at(TokenKind::RightParen) { Ok(Arguments::new()) } else { parser.argument_list() }
        })
    }

    pub(super) fn argument_list(&mut self) -> Parsed<Arguments> {
        let mut arguments = Arguments::new();
        while arguments.is_empty() || self.eat(TokenKind::Comma) {
            arguments.push(self.assignment_expression()?);
        }
        Ok(arguments)
    }

    fn unary_expression(&mut self) -> Parsed<ExprId> {
        use TokenKind::{Amp, Bang, Minus, MinusMinus, Plus, PlusPlus, Star, Tilde};
        let token = self.peek();
        match self.keyword_at(0) {
            Some(Keyword::Measure(measure)) => return self.measure(measure),
            Some(Keyword::Extension) => (),
            _ if matches!(token.kind, Plus | Minus | Tilde | Bang | Amp | Star | PlusPlus | MinusMinus) => (),
            _ => return self.primary_expression().and_then(|primary| self.postfix_operators(primary)),
        }
        self.advance();
        let (operand, span) = (self.cast_expression()?, token.span);
        Ok(match token.kind {
            Plus => self.check.unary(Unary::Plus, operand, span),
            Minus => self.check.unary(Unary::Minus, operand, span),
            Tilde => self.check.unary(Unary::Complement, operand, span),
            Bang => self.check.unary(Unary::Not, operand, span),
            Amp => self.check.address_of(operand, span),
            Star => self.check.dereference(operand, span),
            PlusPlus => self.check.increment(Arithmetic::Add, operand, false, span),
            MinusMinus => self.check.increment(Arithmetic::Subtract, operand, false, span),
            _ => operand,
        })
    }

    fn measure(&mut self, measure: Measure) -> Parsed<ExprId> {
        let start = self.advance().span;
        let written = self.is_at_parenthesised_type().then(|| self.parenthesised(Self::type_name)).transpose()?;
        let operand = match written {
            Some(ty) if self.is_at(TokenKind::LeftBrace) => self.compound_literal(ty, start)?,
            Some(ty) => return Ok(self.check.measure(measure, ty, self.span_from(start))),
            None => self.nested(Self::unary_expression)?,
        };
        Ok(self.check.measure_object(measure, operand, self.span_from(start)))
    }

    pub(super) fn postfix_operators(&mut self, mut expr: ExprId) -> Parsed<ExprId> {
        use TokenKind::{Arrow, Dot, LeftBracket, LeftParen, MinusMinus, PlusPlus};
        while matches!(self.peek().kind, LeftBracket | Dot | Arrow | PlusPlus | MinusMinus | LeftParen) {
            let token = self.advance();
            expr = match token.kind {
                LeftBracket => {
                    let index = self.expression()?;
                    self.expect(TokenKind::RightBracket)?;
                    self.check.subscript(expr, index, self.span_from(self.check.span(expr)))
                }
                Dot => self.expect_name().map(|name| self.check.member(expr, name))?,
                Arrow => self.expect_name().map(|name| self.check.member_through_pointer(expr, name))?,
                PlusPlus => self.check.increment(Arithmetic::Add, expr, true, token.span),
                MinusMinus => self.check.increment(Arithmetic::Subtract, expr, true, token.span),
                _ if self.check.ty(expr).is_error() => return Err(Reported),
                _ => {
                    let ty = self.check.quote(self.check.ty(expr));
                    return self.fail(token.span, format!("called object type {ty} is not a function"));
                }
            };
        }
        Ok(expr)
    }
}
