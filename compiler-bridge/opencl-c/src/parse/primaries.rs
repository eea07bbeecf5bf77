//! Primary expressions: literals, names, calls, and the built-in forms that take a type.

use super::keywords::Keyword;
use super::{Parsed, Parser};
use crate::check::{Binding, Name};
use crate::literal;
use crate::token::TokenKind;
use crate::tree::ExprId;
use crate::types::Type;
use crate::warnings::Group;

impl Parser<'_, '_> {
    pub(super) fn primary_expression(&mut self) -> Parsed<ExprId> {
        let token = self.peek();
        if let Some(name) = self.callee() {
            return self.call(name);
        }
        if let Some(name) = self.eat_name() {
            if let Some(tokens) = self.check.unread_table(name) {
                Parser::new(self.check, tokens).declaration()?;
                self.check.keep_table(name);
            }
            return Ok(self.check.identifier(name));
        }
        match token.kind {
            TokenKind::Number => {
                self.advance();
                Ok(self.check.number(token.symbol, token.span))
            }
            TokenKind::Character => {
                self.advance();
                let value =
                    literal::character(self.check.text(token.symbol)).or_else(|error| self.fail(token.span, error))?;
                Ok(self.check.constant(Type::INT, u64::from(value as u32), token.span))
            }
            TokenKind::String => self.string_bytes().map(|bytes| self.check.string(bytes, self.span_from(token.span))),
            TokenKind::LeftParen if self.peek_at(1).kind == TokenKind::LeftBrace => {
                self.parenthesised(Self::statement_expression)
            }
            TokenKind::LeftParen => self.parenthesised(Self::expression),
            TokenKind::Caret => {
                self.fail(token.span, "blocks are not supported: this device has no device-side enqueue")
            }
            _ if self.eat_keyword(Keyword::Generic) => self.parenthesised(Self::generic_selection),
            _ => self.fail(token.span, "expected expression"),
        }
    }

    /// Neighbouring literals are joined.
    pub(super) fn string_bytes(&mut self) -> Parsed<Vec<u8>> {
        if !self.is_at(TokenKind::String) {
            return self.fail(self.peek().span, "expected string literal");
        }
        let mut bytes = Vec::new();
        while self.is_at(TokenKind::String) {
            let token = self.advance();
            bytes.extend(literal::string(self.check.text(token.symbol)).or_else(|error| self.fail(token.span, error))?);
        }
        Ok(bytes)
    }

    /// Reads the name of a called function, which may stand in parentheses.
    fn callee(&mut self) -> Option<Name> {
        let parentheses = (0..4).find(|&distance| self.peek_at(distance).kind != TokenKind::LeftParen)?;
        let length = 2 * parentheses + 1;
        let is_called = self.peek_at(length).kind == TokenKind::LeftParen
            && (parentheses + 1..length).all(|distance| self.peek_at(distance).kind == TokenKind::RightParen);
        let name = self.name_at(parentheses).filter(|_| is_called)?;
        matches!(self.check.lookup(name.symbol), None | Some(Binding::Function)).then(|| {
            self.position += length;
            name
        })
    }

    fn call(&mut self, name: Name) -> Parsed<ExprId> {
        let in_library = self.check.is_in_library();
        let rule: fn(&mut Self, Name) -> Parsed<ExprId> = match self.check.text(name.symbol) {
            "__ir" | "__ir_fast" if in_library => Self::ir_operation,
            "__builtin_astype" | "__builtin_convertvector" => Self::conversion,
            "__builtin_bit_cast" => Self::bit_cast,
            "__builtin_addressof" => {
                |parser, name| parser.assignment_expression().map(|it| parser.check.address_of(it, name.span))
            }
            "__builtin_offsetof" => Self::offset_of,
            "__builtin_types_compatible_p" => Self::types_compatible,
            "__builtin_choose_expr" => Self::chosen_expression,
            _ => {
                let arguments = self.arguments()?;
                return Ok(self.check.call(name, &arguments, self.span_from(name.span)));
            }
        };
        self.parenthesised(|parser| rule(parser, name))
    }

    fn ir_operation(&mut self, name: Name) -> Parsed<ExprId> {
        let ty = self.type_name()?;
        self.expect(TokenKind::Comma)?;
        let arguments = self.argument_list()?;
        Ok(self.check.ir_intrinsic(ty, &arguments, self.check.text(name.symbol) == "__ir_fast", name.span))
    }

    fn conversion(&mut self, name: Name) -> Parsed<ExprId> {
        let value = self.assignment_expression()?;
        self.expect(TokenKind::Comma)?;
        let ty = self.type_name()?;
        Ok(match self.check.text(name.symbol) {
            "__builtin_astype" => self.check.reinterpret(value, ty, name.span),
            _ => self.check.convert_vector(value, ty, name.span),
        })
    }

    fn bit_cast(&mut self, name: Name) -> Parsed<ExprId> {
        let ty = self.type_name()?;
        self.expect(TokenKind::Comma)?;
        self.assignment_expression().map(|value| self.check.bit_cast(ty, value, name.span))
    }

    /// The address of the member in a record at null.
    fn offset_of(&mut self, name: Name) -> Parsed<ExprId> {
        let ty = self.type_name()?;
        self.expect(TokenKind::Comma)?;
        let pointer = self.check.pointer_to(ty);
        let null = self.check.constant(pointer, 0, name.span);
        let member = self.expect_name().map(|member| self.check.member_through_pointer(null, member))?;
        let member = self.postfix_operators(member)?;
        let address = self.check.address_of(member, name.span);
        Ok(self.check.cast(address, self.check.program.types.size_t().into(), name.span))
    }

    fn types_compatible(&mut self, name: Name) -> Parsed<ExprId> {
        let left = self.type_name()?;
        self.expect(TokenKind::Comma)?;
        let right = self.type_name()?;
        Ok(self.check.constant(Type::INT, self.check.program.types.compatible(left, right).into(), name.span))
    }

    fn chosen_expression(&mut self, _: Name) -> Parsed<ExprId> {
        let takes_first = self.constant_integer()? != 0;
        self.expect(TokenKind::Comma)?;
        let first = self.assignment_expression()?;
        self.expect(TokenKind::Comma)?;
        self.assignment_expression().map(|second| if takes_first { first } else { second })
    }

    fn generic_selection(&mut self) -> Parsed<ExprId> {
        let control = self.assignment_expression()?;
        let control = self.check.rvalue(control);
        let (mut chosen, mut default) = (None, None);
        while self.eat(TokenKind::Comma) {
            let span = self.peek().span;
            let ty = (!self.eat_keyword(Keyword::Default)).then(|| self.type_name()).transpose()?;
            self.expect(TokenKind::Colon)?;
            let value = self.assignment_expression()?;
            match ty {
                Some(ty) if ty.kind == self.check.ty(control).kind && ty.qualifiers.is_empty() => {
                    if chosen.is_some() {
                        self.check.warning(
                            Group::Pedantic,
                            span,
                            format!("two generic associations have type {}", self.check.quote(ty)),
                        );
                    }
                    chosen = chosen.or(Some(value))
                }
                Some(_) => (),
                None => default = Some(value),
            }
        }
        Ok(chosen.or(default).unwrap_or_else(|| {
            let ty = self.check.quote(self.check.ty(control));
            self.check
                .invalid(self.check.span(control), format!("type {ty} is not compatible with any generic association"))
        }))
    }
}
