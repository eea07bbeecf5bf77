//! Structs, unions and enumerations.

use super::keywords::Keyword;
use super::specifiers::Specifiers;
use super::{Parsed, Parser};
use crate::check::{Attributes, Binding, Name, RecordBuilder, Tag};
use crate::token::TokenKind;
use crate::types::{Kind, Scalar, Type};
use crate::warnings::Group;

impl Parser<'_, '_> {
    pub(super) fn record(&mut self, tag: Option<Name>, is_union: bool, mut attributes: Attributes) -> Parsed<Type> {
        let span = tag.map_or(self.peek().span, |tag| tag.span);
        let id = self.check.record_named(
            tag,
            is_union,
            matches!(self.peek().kind, TokenKind::LeftBrace | TokenKind::Semicolon),
        );
        let mut ty = Kind::Record(id).into();
        // What a forward declaration says of the layout holds for the definition.
        let (packed, aligned) = self.declared_layouts.entry(id).or_default();
        (*packed, *aligned) = (*packed || attributes.packed, attributes.aligned.max(*aligned));
        (attributes.packed, attributes.aligned) = (*packed, *aligned);
        if self.is_at(TokenKind::LeftBrace) {
            self.obey_pragmas();
            self.advance();
            let (mut builder, pack) = (RecordBuilder::default(), self.pack);
            self.items(|parser| parser.member_declaration(&mut builder));
            self.expect(TokenKind::RightBrace)?;
            self.type_attributes(&mut attributes, &mut ty)?;
            self.check.define_record(id, builder, &attributes, pack, span);
        }
        Ok(ty)
    }

    fn member_declaration(&mut self, builder: &mut RecordBuilder) -> Parsed<()> {
        if self.eat(TokenKind::Semicolon) {
            return Ok(());
        }
        if self.eat_keyword(Keyword::StaticAssert) {
            return self.static_assertion();
        }
        let specifiers = self.specifiers()?;
        if specifiers.storage.is_some() {
            self.check.error(specifiers.span, "a member cannot have a storage class");
        }
        if self.eat(TokenKind::Semicolon) {
            if specifiers.written.is_none() && matches!(specifiers.ty.kind, Kind::Record(_)) {
                builder.holds_device_sized |= self.check.is_device_sized(specifiers.ty, None);
                self.check.add_member(builder, None, specifiers.ty, &specifiers.attributes, specifiers.span);
            }
            return Ok(());
        }
        loop {
            let member = (!self.is_at(TokenKind::Colon)).then(|| self.declaration_of(&specifiers)).transpose()?;
            if let Some(member) = member {
                builder.holds_device_sized |= self.check.is_device_sized(member.ty, specifiers.written);
                self.check.add_member(builder, Some(member.name), member.ty, &member.attributes, member.name.span);
            }
            if self.is_at(TokenKind::Colon) {
                return self.fail(self.peek().span, "bit-fields are not supported in OpenCL");
            }
            if !self.eat(TokenKind::Comma) {
                break;
            }
        }
        if self.is_at(TokenKind::RightBrace) {
            self.check.warning(Group::Pedantic, self.peek().span, "expected ';' at end of declaration list");
            return Ok(());
        }
        self.expect(TokenKind::Semicolon)
    }

    /// The type in `enum name : type`.
    fn enumeration_base(&mut self) -> Parsed<Option<Scalar>> {
        if !self.is_at(TokenKind::Colon) || !self.is_type_at(1) {
            return Ok(None);
        }
        self.advance();
        let Specifiers { ty, span, .. } = self.specifiers()?;
        match ty.as_scalar() {
            Some(scalar) if scalar.is_integer() => Ok(Some(scalar)),
            _ => self.fail(span, format!("non-integral type {} is an invalid underlying type", self.check.quote(ty))),
        }
    }

    pub(super) fn enumeration(&mut self, tag: Option<Name>, mut attributes: Attributes) -> Parsed<Type> {
        let base = self.enumeration_base()?;
        let defines = self.eat(TokenKind::LeftBrace);
        if let Some(tag) = tag {
            match if defines { self.check.tags.get_here(tag.symbol) } else { self.check.tags.get(tag.symbol) } {
                Some(Tag::Enum(scalar)) if !defines => return Ok(scalar.into()),
                Some(Tag::Enum(_)) => {
                    self.check.error(tag.span, format!("redefinition of '{}'", self.check.text(tag.symbol)))
                }
                Some(Tag::Record(_)) => self.check.mismatched_tag(tag),
                None => (),
            }
        }
        if !defines {
            return Ok(base.map_or(Type::UINT, Type::from));
        }
        let mut enumerators = Vec::new();
        let (mut next, mut least, mut greatest) = (0, 0, 0);
        while enumerators.is_empty() || self.eat(TokenKind::Comma) && !self.is_at(TokenKind::RightBrace) {
            let name = self.expect_name()?;
            self.attributes(&mut Attributes::default())?;
            let value = if self.eat(TokenKind::Equal) { self.constant_integer().unwrap_or(next) } else { next };
            let scalar = [Scalar::Int, Scalar::UInt, Scalar::Long].into_iter().find(|scalar| scalar.holds(value));
            let scalar = base.or(scalar).unwrap_or(Scalar::ULong);
            if base.is_some() && !scalar.holds(value) {
                self.check
                    .error(name.span, format!("enumerator value {value} is not representable in '{}'", scalar.name()));
            }
            self.check.bind(name, Binding::Constant(scalar, scalar.wrap(value)));
            enumerators.push((name, value));
            (next, least, greatest) = (value + 1, least.min(value), greatest.max(value));
        }
        self.expect(TokenKind::RightBrace)?;
        self.attributes(&mut attributes)?;
        if attributes.aligned.is_some() || attributes.space.is_some() {
            self.check.warning(
                Group::IgnoredMeaning,
                self.peek().span,
                "only 'packed' can change an enumeration's type",
            );
        }
        let widths = if attributes.packed { &[1, 2, 4][..] } else { &[4] };
        let mut candidates = widths.iter().map(|&bytes| Scalar::integer(bytes, least < 0));
        let scalar = candidates.find(|scalar| scalar.holds(least) && scalar.holds(greatest));
        let scalar = base.or(scalar).unwrap_or(Scalar::integer(8, least < 0));
        // An enumerator that is too wide for `int` ends up with the enumeration's type.
        for (name, value) in enumerators.into_iter().filter(|&(_, value)| !Scalar::Int.holds(value)) {
            self.check.rebind(name, Binding::Constant(scalar, scalar.wrap(value)));
        }
        if let Some(tag) = tag {
            self.check.tags.declare(tag.symbol, Tag::Enum(scalar));
        }
        Ok(scalar.into())
    }
}
