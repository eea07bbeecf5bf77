//! Declarators and type names.

use clvk_ir::Space;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::keywords::{Keyword, Specifier, TypeWord};
use super::specifiers::Specifiers;
use super::{Parsed, Parser};
use crate::check::{Attributes, Declaration, Name, Parameter, StorageClass};
use crate::source::Span;
use crate::token::TokenKind;
use crate::types::{Kind, Qualifiers, Type};

/// One step from the specifiers' type towards the declared one.
enum Derivation {
    Pointer(Qualifiers, Option<Space>),
    /// In a parameter, the qualifiers are those of the pointer that the array becomes.
    Array(Option<u64>, Qualifiers),
    Function(Vec<Parameter>),
}

#[derive(Default)]
struct Declarator {
    name: Option<Name>,
    derivations: SmallVec<[(Derivation, Span); 2]>,
    attributes: Attributes,
}

impl Parser<'_, '_> {
    /// A declarator that must have a name.
    pub(super) fn declaration_of(&mut self, specifiers: &Specifiers) -> Parsed<Declaration> {
        let mut declarator = self.declarator(specifiers)?;
        let Some(name) = declarator.name else { return self.fail(self.peek().span, "expected identifier or '('") };
        let ty = self.derive(specifiers, &declarator);
        let parameters = match declarator.derivations.pop() {
            Some((Derivation::Function(parameters), _)) => parameters,
            _ => Vec::new(),
        };
        let Specifiers { storage, is_inline, is_kernel, .. } = *specifiers;
        Ok(Declaration { name, ty, storage, is_inline, is_kernel, attributes: declarator.attributes, parameters })
    }

    pub(super) fn type_name(&mut self) -> Parsed<Type> {
        let specifiers = self.specifiers()?;
        let declarator = self.declarator(&specifiers)?;
        match declarator.name {
            Some(name) => self.fail(name.span, "a type name cannot declare an identifier"),
            None => Ok(self.derive(&specifiers, &declarator)),
        }
    }

    pub(super) fn type_or_expression(&mut self) -> Parsed<Type> {
        if self.is_type_at(0) { self.type_name() } else { self.expression().map(|expr| self.check.ty(expr)) }
    }

    fn declarator(&mut self, specifiers: &Specifiers) -> Parsed<Declarator> {
        if specifiers.is_inferred {
            return self.fail(specifiers.span, "'__auto_type' can only declare a variable");
        }
        let mut declarator = Declarator { attributes: specifiers.attributes.clone(), ..Declarator::default() };
        self.declarator_level(&mut declarator)?;
        if declarator.attributes.space.is_some() && !declarator.derivations.is_empty() {
            return self.fail(specifiers.span, "an address space must stand beside the type that it qualifies");
        }
        Ok(declarator)
    }

    fn declarator_level(&mut self, declarator: &mut Declarator) -> Parsed<()> {
        self.attributes(&mut declarator.attributes)?;
        while self.is_at(TokenKind::Star) {
            let span = self.advance().span;
            let Type { qualifiers, space, .. } = self.qualifiers(&mut declarator.attributes)?;
            declarator.derivations.push((Derivation::Pointer(qualifiers, space), span));
        }
        // Suffixes bind less tightly than what is in parentheses, and the last of them applies first.
        let suffixes_at = declarator.derivations.len();
        if self.is_at(TokenKind::LeftParen) && !self.is_type_at(1) && self.peek_at(1).kind != TokenKind::RightParen {
            self.nested(|parser| parser.parenthesised(|parser| parser.declarator_level(declarator)))?;
        } else {
            declarator.name = self.eat_name();
        }
        while matches!(self.peek().kind, TokenKind::LeftBracket | TokenKind::LeftParen) {
            let opening = self.advance();
            let suffix = match opening.kind {
                TokenKind::LeftBracket => self.array_suffix()?,
                _ => Derivation::Function(self.nested(|parser| parser.parameters(declarator.name))?),
            };
            declarator.derivations.insert(suffixes_at, (suffix, opening.span));
            self.check_derivation_count(declarator)?;
        }
        self.check_derivation_count(declarator)?;
        self.attributes(&mut declarator.attributes)
    }

    fn check_derivation_count(&mut self, declarator: &Declarator) -> Parsed<()> {
        let limit = crate::limits::NESTING;
        if declarator.derivations.len() > limit {
            return self.fail(self.peek().span, format!("declarator is deeper than the limit of {limit} levels"));
        }
        Ok(())
    }

    /// They are gathered on a stand-in type.
    fn qualifiers(&mut self, attributes: &mut Attributes) -> Parsed<Type> {
        let mut holder = Type::VOID;
        loop {
            self.type_attributes(attributes, &mut holder)?;
            match self.keyword_at(0) {
                Some(Keyword::Specifier(Specifier::Qualifier(qualifier))) => holder.qualifiers |= qualifier,
                Some(Keyword::Specifier(Specifier::Space(space))) => {
                    self.add_space(&mut holder, space, self.peek().span)
                }
                _ => return Ok(holder),
            }
            self.advance();
        }
    }

    fn array_suffix(&mut self) -> Parsed<Derivation> {
        let minimum = Keyword::Specifier(Specifier::Storage(StorageClass::Static));
        self.eat_keyword(minimum);
        let qualifiers = self.qualifiers(&mut Attributes::default())?.qualifiers;
        self.eat_keyword(minimum);
        if self.eat(TokenKind::RightBracket) {
            return Ok(Derivation::Array(None, qualifiers));
        }
        let length = self.assignment_expression()?;
        let length = self.check.array_length(length);
        self.expect(TokenKind::RightBracket)?;
        Ok(Derivation::Array(Some(length), qualifiers))
    }

    /// Reads up to and including the closing parenthesis.
    fn parameters(&mut self, function: Option<Name>) -> Parsed<Vec<Parameter>> {
        let mut parameters = Vec::new();
        let is_void = self.keyword_at(0) == Some(Keyword::Specifier(Specifier::Word(TypeWord::Void)))
            || self.typedef_at(0) == Some(Type::VOID);
        if is_void && self.peek_at(1).kind == TokenKind::RightParen {
            self.advance();
        }
        if function.is_some() && self.is_at_old_style_parameters() {
            return self.old_style_parameters();
        }
        let mut goes_on = !self.is_at(TokenKind::RightParen);
        while goes_on {
            if self.is_at(TokenKind::Ellipsis) {
                let span = self.advance().span;
                if function.is_none_or(|name| self.check.text(name.symbol) != "printf") {
                    self.check.error(span, "invalid prototype, variadic arguments are not allowed in OpenCL");
                }
                break;
            }
            let specifiers = self.specifiers()?;
            parameters.push(self.parameter(&specifiers)?);
            goes_on = self.eat(TokenKind::Comma);
        }
        self.expect(TokenKind::RightParen)?;
        Ok(parameters)
    }

    /// Whether a list of names is followed by their declarations.
    fn is_at_old_style_parameters(&mut self) -> bool {
        let mut last = 0;
        while self.name_at(last).is_some() && self.peek_at(last + 1).kind == TokenKind::Comma {
            last += 2;
        }
        self.name_at(last).is_some()
            && self.typedef_at(0).is_none()
            && self.peek_at(last + 1).kind == TokenKind::RightParen
            && self.is_type_at(last + 2)
            && self.keyword_at(last + 2) != Some(Keyword::Specifier(Specifier::Attribute))
    }

    /// Reads up to the function's body. A name that is not declared is an `int`.
    fn old_style_parameters(&mut self) -> Parsed<Vec<Parameter>> {
        let mut names = Vec::new();
        while let Some(name) = self.eat_name() {
            names.push(name);
            if self.advance().kind == TokenKind::RightParen {
                break;
            }
        }
        let positions: FxHashMap<_, _> = names.iter().map(|name| name.symbol).zip(0..).collect();
        let untyped = |&name: &Name| Parameter { name: Some(name), ty: Type::INT, span: name.span, written: None };
        let mut parameters: Vec<_> = names.iter().map(untyped).collect();
        while !self.is_at(TokenKind::LeftBrace) {
            let specifiers = self.specifiers()?;
            loop {
                let declared = self.parameter(&specifiers)?;
                match declared.name.and_then(|name| positions.get(&name.symbol)) {
                    Some(&position) => parameters[position] = declared,
                    None => self.check.error(declared.span, "the function has no parameter of this name"),
                }
                if !self.eat(TokenKind::Comma) {
                    break;
                }
            }
            self.expect(TokenKind::Semicolon)?;
        }
        Ok(parameters)
    }

    fn parameter(&mut self, specifiers: &Specifiers) -> Parsed<Parameter> {
        if specifiers.storage.is_some() {
            self.check.error(specifiers.span, "invalid storage class specifier in function declarator");
        }
        let declarator = self.declarator(specifiers)?;
        let span = declarator.name.map_or(specifiers.span, |name| name.span);
        let declared = self.derive(specifiers, &declarator);
        let mut ty = self.check.parameter_type(declared, span);
        if let Some(&(Derivation::Array(_, qualifiers), _)) = declarator.derivations.last() {
            ty.qualifiers |= qualifiers;
        }
        let written = specifiers.written.filter(|_| declarator.derivations.len() == usize::from(ty.is_pointer()));
        Ok(Parameter { name: declarator.name, ty, span, written })
    }

    fn derive(&mut self, specifiers: &Specifiers, declarator: &Declarator) -> Type {
        let mut ty = specifiers.ty;
        if let Some(space) = declarator.attributes.space {
            self.add_space(&mut ty, space, specifiers.span);
        }
        if let Some(size) = declarator.attributes.vector {
            ty = self.check.vector_of(ty, size, specifiers.span);
        }
        for &(ref derivation, span) in &declarator.derivations {
            ty = match (derivation, ty.kind) {
                (Derivation::Pointer(..), Kind::Function(_)) => {
                    self.check.error(span, "pointers to functions are not allowed");
                    Type::ERROR
                }
                (Derivation::Pointer(..), Kind::Image(..) | Kind::Sampler) => {
                    self.check.error(span, format!("pointer to type {} is invalid in OpenCL", self.check.quote(ty)));
                    Type::ERROR
                }
                (&Derivation::Pointer(qualifiers, space), _) => Type { qualifiers, space, ..self.check.pointer_to(ty) },
                (&Derivation::Array(length, _), _) => self.check.array_of(ty, length, span),
                (Derivation::Function(parameters), _) => self.check.function_type(ty, parameters, specifiers.span),
            };
        }
        ty
    }
}
