//! Declaration specifiers.

use clvk_interface::ImageAccess;
use clvk_ir::Space;

use super::keywords::{Keyword, Specifier, TypeWord};
use super::{Parsed, Parser};
use crate::check::{Attributes, Binding, StorageClass, TypeName};
use crate::options::Version;
use crate::source::Span;
use crate::token::{Token, TokenKind};
use crate::types::{Kind, Qualifiers, Scalar, Spelling, Type};
use crate::warnings::Group;

pub(super) struct Specifiers {
    pub ty: Type,
    pub span: Span,
    pub written: Option<TypeName>,
    pub storage: Option<StorageClass>,
    pub is_inline: bool,
    pub is_kernel: bool,
    /// Whether the type is `__auto_type`, for which `ty` has only the qualifiers.
    pub is_inferred: bool,
    pub attributes: Attributes,
}

/// The words of a type such as `unsigned long int`, in any order.
#[derive(Default, PartialEq, Eq)]
struct TypeWords {
    base: Option<TypeWord>,
    is_signed: Option<bool>,
    shorts: u32,
    longs: u32,
}

impl TypeWords {
    /// Whether the word is free to be added.
    fn add(&mut self, word: TypeWord) -> bool {
        match word {
            TypeWord::Short => self.shorts += 1,
            TypeWord::Long => self.longs += 1,
            TypeWord::Signed => return self.is_signed.replace(true) != Some(false),
            TypeWord::Unsigned => return self.is_signed.replace(false) != Some(true),
            _ => return self.base.replace(word).is_none(),
        }
        true
    }

    fn ty(&self) -> Option<Type> {
        let integer = |bytes| Some(Type::from(Scalar::integer(bytes, self.is_signed.unwrap_or(true))));
        match (self.base.unwrap_or(TypeWord::Int), self.shorts, self.longs, self.is_signed) {
            (TypeWord::Char, 0, 0, _) => integer(1),
            (TypeWord::Int, 1, 0, _) => integer(2),
            (TypeWord::Int, 0, 0, _) => integer(4),
            (TypeWord::Int, 0, longs @ (1 | 2), _) => {
                integer(8).map(|ty| Type { spelling: Spelling { is_long_long: longs == 2 }, ..ty })
            }
            (TypeWord::Int128, 0, 0, is_signed) => Some(Kind::Int128 { is_signed: is_signed.unwrap_or(true) }.into()),
            (TypeWord::Void, 0, 0, None) => Some(Type::VOID),
            (TypeWord::Bool, 0, 0, None) => Some(Type::BOOL),
            (TypeWord::Half, 0, 0, None) => Some(Scalar::Half.into()),
            (TypeWord::Float, 0, 0, None) => Some(Scalar::Float.into()),
            (TypeWord::Double, 0, 0, None) => Some(Scalar::Double.into()),
            _ => None,
        }
    }
}

impl Parser<'_, '_> {
    pub(super) fn typedef_at(&mut self, distance: usize) -> Option<Type> {
        match self.check.lookup(self.name_at(distance)?.symbol)? {
            Binding::Typedef(ty) => Some(ty),
            _ => None,
        }
    }

    pub(super) fn is_type_at(&mut self, distance: usize) -> bool {
        matches!(self.keyword_at(distance), Some(Keyword::Specifier(_))) || self.typedef_at(distance).is_some()
    }

    /// Whether an undeclared name stands where only a type can.
    pub(super) fn is_at_unknown_type(&mut self) -> bool {
        let after_stars = (1..).find(|&distance| self.peek_at(distance).kind != TokenKind::Star).unwrap_or(1);
        self.name_at(0).is_some_and(|name| self.check.lookup(name.symbol).is_none())
            && self.peek_at(after_stars).kind == TokenKind::Identifier
    }

    pub(super) fn specifiers(&mut self) -> Parsed<Specifiers> {
        self.nested(Self::specifier_list)
    }

    fn specifier_list(&mut self) -> Parsed<Specifiers> {
        let span = self.peek().span;
        let mut result = Specifiers {
            ty: Type::INT,
            span,
            written: None,
            storage: None,
            is_inline: false,
            is_kernel: false,
            is_inferred: false,
            attributes: Attributes::default(),
        };
        let (mut words, mut named, mut access) = (TypeWords::default(), None, None);
        loop {
            let token = self.peek();
            let has_type = named.is_some() || words != TypeWords::default();
            match self.keyword_at(0) {
                Some(Keyword::Specifier(Specifier::Attribute)) => {
                    self.type_attributes(&mut result.attributes, &mut result.ty)?
                }
                Some(Keyword::Specifier(specifier)) => {
                    self.advance();
                    let combines = match specifier {
                        Specifier::Word(word) => words.add(word) && named.is_none(),
                        Specifier::Access(wanted) => access.replace(wanted).is_none_or(|other| other == wanted),
                        Specifier::Storage(class) => result.storage.replace(class).is_none_or(|other| other == class),
                        _ => self.other_specifier(specifier, token, &mut result)?.is_none_or(|ty| {
                            named = Some(ty);
                            !has_type
                        }),
                    };
                    if !combines {
                        let word = self.check.text(token.symbol);
                        self.check
                            .error(token.span, format!("cannot combine '{word}' with previous declaration specifier"));
                    }
                }
                Some(Keyword::Extension) => _ = self.advance(),
                _ if has_type => break,
                _ => {
                    named = self.typedef_at(0);
                    if named.is_none() && self.is_at_unknown_type() {
                        self.check.error(token.span, format!("unknown type name '{}'", self.check.text(token.symbol)));
                        named = Some(Type::ERROR);
                    } else if named.is_none() {
                        self.assume_int(span)?;
                        break;
                    }
                    result.written = Some(TypeName { keyword: None, name: self.advance().symbol });
                }
            }
        }
        result.span = self.span_from(span);
        let base = named.or_else(|| words.ty()).unwrap_or_else(|| {
            self.check.error(result.span, "invalid combination of type specifiers");
            Type::ERROR
        });
        let written_qualifiers = std::mem::replace(&mut result.ty, base);
        result.ty.qualifiers |= written_qualifiers.qualifiers;
        let element = self.check.program.types.innermost(base);
        if written_qualifiers.qualifiers.contains(Qualifiers::RESTRICT) && matches!(element.kind, Kind::Number(..)) {
            self.check.warning(
                Group::Pedantic,
                span,
                format!("restrict requires a pointer ({} is invalid)", self.check.quote(base)),
            );
        }
        if let Some(space) = written_qualifiers.space {
            self.add_space(&mut result.ty, space, span);
        }
        if let Some(access) = access {
            self.add_access(&mut result.ty, access, span);
        }
        Ok(result)
    }

    fn assume_int(&mut self, start: Span) -> Parsed<()> {
        let token = self.peek();
        if self.name_at(0).is_none() && token.span == start {
            return self.fail(token.span, "expected a type");
        }
        self.check.warning(Group::ImplicitInt, token.span, "type specifier missing, defaults to 'int'");
        Ok(())
    }

    /// Gives the type if the specifier is one. Qualifiers gather in `result.ty`.
    fn other_specifier(&mut self, specifier: Specifier, token: Token, result: &mut Specifiers) -> Parsed<Option<Type>> {
        match specifier {
            Specifier::Qualifier(qualifier) => result.ty.qualifiers |= qualifier,
            Specifier::Space(space) => self.add_space(&mut result.ty, space, token.span),
            Specifier::Inline => result.is_inline = true,
            Specifier::Kernel => result.is_kernel = true,
            Specifier::Automatic => {
                let word = self.check.text(token.symbol);
                self.check.error(token.span, format!("OpenCL C does not support the '{word}' storage class specifier"));
            }
            Specifier::AlignAs => {
                result.attributes.aligned = result.attributes.aligned.max(Some(self.parenthesised(Self::alignment)?));
            }
            Specifier::Struct | Specifier::Union | Specifier::Enum => {
                let mut attributes = Attributes::default();
                self.attributes(&mut attributes)?;
                let tag = self.eat_name();
                let has_base = specifier == Specifier::Enum && self.is_at(TokenKind::Colon);
                if tag.is_none() && !has_base && !self.is_at(TokenKind::LeftBrace) {
                    return self.fail(self.peek().span, "expected identifier or '{'");
                }
                result.written = tag.map(|tag| TypeName { keyword: Some(token.symbol), name: tag.symbol });
                return Ok(Some(match specifier {
                    Specifier::Enum => self.enumeration(tag, attributes)?,
                    _ => self.record(tag, specifier == Specifier::Union, attributes)?,
                }));
            }
            Specifier::AutoType => {
                result.is_inferred = true;
                return Ok(Some(Type::ERROR));
            }
            Specifier::Typeof => return self.parenthesised(Self::type_or_expression).map(Some),
            Specifier::Atomic => {
                return match self.parenthesised(Self::type_name)?.as_scalar() {
                    Some(scalar) if scalar >= Scalar::Int => Ok(Some(Kind::Atomic(scalar).into())),
                    _ => self.fail(token.span, "no atomic type holds this type"),
                };
            }
            _ => (),
        }
        Ok(None)
    }

    pub(super) fn add_space(&mut self, ty: &mut Type, space: Space, span: Span) {
        if space == Space::Generic && !self.check.has_generic_space() {
            self.check.error(span, "the generic address space requires OpenCL C 2.0 or later");
        } else if ty.space.replace(space).is_some_and(|other| other != space) {
            self.check.error(span, "multiple address spaces specified for type");
        }
    }

    fn add_access(&mut self, ty: &mut Type, access: ImageAccess, span: Span) {
        let has_read_write =
            self.check.session.options.library_version() >= Version::V2_0 || self.check.is_in_library();
        match ty.kind {
            Kind::Image(..) if access == ImageAccess::ReadWrite && !has_read_write => {
                self.check.error(span, "access qualifier 'read_write' requires OpenCL C 2.0 or later");
            }
            Kind::Image(shape, earlier) => {
                if earlier != ImageAccess::ReadOnly && earlier != access {
                    self.check.warning(Group::Pedantic, span, "multiple access qualifiers");
                }
                ty.kind = Kind::Image(shape, access);
            }
            Kind::Error => (),
            _ => self.check.error(span, "access qualifier can only be used for image types"),
        }
    }
}
