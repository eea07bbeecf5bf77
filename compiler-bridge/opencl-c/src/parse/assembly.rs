//! `asm` statements with no instructions, which programs use to hold an optimiser back.

use super::keywords::{Keyword, Specifier};
use super::{Parsed, Parser};
use crate::check::Name;
use crate::token::TokenKind;
use crate::tree::{ExprId, Statement};

/// A constraint and its expression.
type Operand = (Vec<u8>, ExprId);

impl Parser<'_, '_> {
    pub(super) fn is_at_assembly(&mut self) -> bool {
        let is_plain_asm = |parser: &mut Self, name: Name| {
            parser.check.text(name.symbol) == "asm" && parser.check.lookup(name.symbol).is_none()
        };
        self.keyword_at(0) == Some(Keyword::Asm) || self.name_at(0).is_some_and(|name| is_plain_asm(self, name))
    }

    /// An output keeps its value, or takes that of the input which is tied to it.
    pub(super) fn empty_assembly(&mut self) -> Parsed<()> {
        let span = self.advance().span;
        while matches!(self.keyword_at(0), Some(Keyword::Specifier(Specifier::Qualifier(_) | Specifier::Inline))) {
            self.advance();
        }
        if !self.eat(TokenKind::LeftParen) || !self.string_bytes()?.trim_ascii().is_empty() {
            return self.fail(span, "inline assembly is not supported");
        }
        let (outputs, inputs) = (self.assembly_operands()?, self.assembly_operands()?);
        while [TokenKind::Colon, TokenKind::String, TokenKind::Comma].into_iter().any(|kind| self.eat(kind)) {}
        self.expect(TokenKind::RightParen)?;

        let mut tied = vec![None; outputs.len()];
        for (constraint, input) in inputs {
            let (statement, value) = self.check.remember(input);
            self.body.code.push(statement);
            let output =
                str::from_utf8(&constraint).ok().and_then(|digits| tied.get_mut(digits.parse::<usize>().ok()?));
            output.into_iter().for_each(|output| *output = Some(value));
        }
        for ((_, output), input) in outputs.into_iter().zip(tied) {
            let effect = match input {
                Some(input) => {
                    let value = self.check.fence_value(input);
                    self.check.assign(output, value, span)
                }
                None => self.check.fence_object(output, span),
            };
            self.body.code.push(Statement::Evaluate(effect));
        }
        self.expect(TokenKind::Semicolon)
    }

    fn assembly_operands(&mut self) -> Parsed<Vec<Operand>> {
        let mut operands = Vec::new();
        let mut goes_on =
            self.eat(TokenKind::Colon) && matches!(self.peek().kind, TokenKind::String | TokenKind::LeftBracket);
        while goes_on {
            if self.eat(TokenKind::LeftBracket) {
                self.expect_name()?;
                self.expect(TokenKind::RightBracket)?;
            }
            operands.push((self.string_bytes()?, self.parenthesised(Self::expression)?));
            goes_on = self.eat(TokenKind::Comma);
        }
        Ok(operands)
    }
}
