//! `asm` statements with no instructions, which programs use to hold an optimiser back.

use super::keywords::{Keyword, Specifier};
use super::{Parsed, Parser};
use crate::check::Name;
use crate::token::TokenKind;
use crate::tree::{ExprId, Statement};

struct Operand {
    /// With its brackets, as a constraint that ties an input to it has it.
    name: Option<String>,
    constraint: Vec<u8>,
    value: ExprId,
}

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
        for Operand { constraint, value, .. } in inputs {
            let (statement, value) = self.check.remember(value);
            self.body.code.push(statement);
            let text = str::from_utf8(&constraint).unwrap_or_default();
            let named = outputs.iter().position(|output| output.name.as_deref() == Some(text));
            let output = named.or(text.parse().ok()).and_then(|position| tied.get_mut(position));
            output.into_iter().for_each(|output| *output = Some(value));
        }
        for (Operand { value: output, .. }, input) in outputs.into_iter().zip(tied) {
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
            let mut name = None;
            if self.eat(TokenKind::LeftBracket) {
                let symbol = self.expect_name()?.symbol;
                name = Some(format!("[{}]", self.check.text(symbol)));
                self.expect(TokenKind::RightBracket)?;
            }
            operands.push(Operand {
                name,
                constraint: self.string_bytes()?,
                value: self.parenthesised(Self::expression)?,
            });
            goes_on = self.eat(TokenKind::Comma);
        }
        Ok(operands)
    }
}
