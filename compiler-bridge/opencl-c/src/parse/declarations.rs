//! Declarations and function definitions.

use super::keywords::Keyword;
use super::specifiers::Specifiers;
use super::{Parsed, Parser};
use crate::check::{Declaration, StorageClass};
use crate::token::TokenKind;
use crate::tree::{FunctionId, Initialiser};
use crate::types::Kind;

impl Parser<'_, '_> {
    pub(super) fn translation_unit(&mut self) {
        loop {
            self.items(|parser| {
                parser.obey_pragmas();
                if parser.eat(TokenKind::Semicolon) { Ok(()) } else { parser.declaration() }
            });
            let token = self.advance();
            if token.kind == TokenKind::End {
                return;
            }
            self.check.error(token.span, "extraneous closing brace ('}')");
        }
    }

    pub(super) fn built_in_definition(&mut self, function: FunctionId) -> Parsed<()> {
        let specifiers = self.specifiers()?;
        let declaration = self.declaration_of(&specifiers)?;
        self.function_body(function, &declaration.parameters)
    }

    pub(super) fn declaration(&mut self) -> Parsed<()> {
        if self.eat_keyword(Keyword::StaticAssert) {
            return self.static_assertion();
        }
        let specifiers = self.specifiers()?;
        if specifiers.is_inferred {
            return self.inferred_variables(&specifiers);
        }
        if self.eat(TokenKind::Semicolon) {
            return Ok(());
        }
        loop {
            let declaration = self.declaration_of(&specifiers)?;
            match declaration.ty.kind {
                _ if declaration.storage == Some(StorageClass::Typedef) => {
                    self.check.declare_typedef(&declaration, specifiers.written)
                }
                Kind::Function(_) if self.is_at(TokenKind::LeftBrace) && self.check.function.is_some() => {
                    return self.fail(self.peek().span, "function definition is not allowed here");
                }
                Kind::Function(signature) if self.is_at(TokenKind::LeftBrace) => {
                    if self.check.program.types.signature(signature).parameters.len() != declaration.parameters.len() {
                        return self
                            .fail(declaration.name.span, "a function definition cannot take its type from a typedef");
                    }
                    let function = self.check.declare_function(&declaration, signature, true);
                    return self.function_body(function, &declaration.parameters);
                }
                // A prototype of `printf` would lose the arguments after the format.
                Kind::Function(_) if self.check.text(declaration.name.symbol) == "printf" => (),
                Kind::Function(signature) => _ = self.check.declare_function(&declaration, signature, false),
                _ => self.variable(&declaration)?,
            }
            if !self.eat(TokenKind::Comma) {
                return self.expect(TokenKind::Semicolon);
            }
        }
    }

    fn variable(&mut self, declaration: &Declaration) -> Parsed<()> {
        let has_initialiser = self.eat(TokenKind::Equal);
        let variable = self.check.declare_variable(declaration, has_initialiser);
        if has_initialiser {
            let (ty, values) = self.initialiser(self.check.program.variables[variable].ty)?;
            self.body.code.extend(self.check.initialise(variable, ty, values));
        }
        Ok(())
    }

    /// Each takes the type of its initialiser, and is not yet in scope there.
    fn inferred_variables(&mut self, specifiers: &Specifiers) -> Parsed<()> {
        let Specifiers { storage, is_inline, is_kernel, .. } = *specifiers;
        loop {
            let (name, mut attributes) = (self.expect_name()?, specifiers.attributes.clone());
            self.attributes(&mut attributes)?;
            self.expect(TokenKind::Equal)?;
            let value = self.assignment_expression()?;
            let value = self.check.rvalue(value);
            let ty = self.check.ty(value).unqualified().part_of(specifiers.ty);
            let declaration =
                Declaration { name, ty, storage, is_inline, is_kernel, attributes, parameters: Vec::new() };
            let variable = self.check.declare_variable(&declaration, true);
            let ty = self.check.program.variables[variable].ty;
            self.body.code.extend(self.check.initialise(variable, ty, Initialiser::from_buf([(0, value)])));
            if !self.eat(TokenKind::Comma) {
                return self.expect(TokenKind::Semicolon);
            }
        }
    }

    pub(super) fn static_assertion(&mut self) -> Parsed<()> {
        self.parenthesised(|parser| {
            let span = parser.peek().span;
            let holds = parser.constant_integer()? != 0;
            let message = if parser.eat(TokenKind::Comma) { parser.string_bytes()? } else { Vec::new() };
            if !holds {
                parser.check.error(span, format!("static assertion failed: {}", String::from_utf8_lossy(&message)));
            }
            Ok(())
        })?;
        self.expect(TokenKind::Semicolon)
    }
}
