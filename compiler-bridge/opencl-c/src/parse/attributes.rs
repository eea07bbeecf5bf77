//! GNU attributes.

use clvk_ir::{Space, Unroll};

use super::keywords::{Keyword, Specifier};
use super::{Parsed, Parser};
use crate::attributes::{Support, bare_name, support};
use crate::check::{Attributes, VectorSize};
use crate::token::TokenKind;
use crate::types::Type;
use crate::warnings::Group;

/// That of `double16`, which `aligned` with no argument means.
const LARGEST_NATURAL_ALIGNMENT: u32 = 128;
const LARGEST_ALIGNMENT: u32 = 1 << 16;

impl Parser<'_, '_> {
    pub(super) fn attributes(&mut self, attributes: &mut Attributes) -> Parsed<()> {
        while self.eat_keyword(Keyword::Specifier(Specifier::Attribute)) {
            self.parenthesised(|parser| parser.parenthesised(|parser| parser.attribute_list(attributes)))?;
        }
        Ok(())
    }

    /// Reads attributes where qualifiers may stand, so that an address space among them is `ty`'s.
    pub(super) fn type_attributes(&mut self, attributes: &mut Attributes, ty: &mut Type) -> Parsed<()> {
        let span = self.peek().span;
        self.attributes(attributes)?;
        if let Some(space) = attributes.space.take() {
            self.add_space(ty, space, span);
        }
        Ok(())
    }

    fn attribute_list(&mut self, attributes: &mut Attributes) -> Parsed<()> {
        loop {
            if self.is_at(TokenKind::Identifier) {
                self.attribute(attributes)?;
            }
            if !self.eat(TokenKind::Comma) {
                return Ok(());
            }
        }
    }

    fn attribute(&mut self, attributes: &mut Attributes) -> Parsed<()> {
        let token = self.advance();
        let name = bare_name(self.check.text(token.symbol)).to_owned();
        let has_arguments = self.is_at(TokenKind::LeftParen) && self.peek_at(1).kind != TokenKind::RightParen;
        match name.as_str() {
            "packed" => attributes.packed = true,
            "overloadable" => attributes.overloadable = true,
            "weak" => attributes.weak = true,
            "aligned" => {
                let align =
                    if has_arguments { self.parenthesised(Self::alignment)? } else { LARGEST_NATURAL_ALIGNMENT };
                attributes.aligned = attributes.aligned.max(Some(align));
            }
            "ext_vector_type" => attributes.vector = Some(VectorSize::Lanes(self.parenthesised(Self::constant_count)?)),
            "vector_size" => attributes.vector = Some(VectorSize::Bytes(self.parenthesised(Self::constant_count)?)),
            "opencl_unroll_hint" if has_arguments => {
                attributes.unroll = Some(Unroll::By(self.parenthesised(Self::positive_count)?))
            }
            "opencl_unroll_hint" => attributes.unroll = Some(Unroll::Full),
            "reqd_work_group_size" | "work_group_size_hint" => {
                let size @ [x, y, z] = self.parenthesised(Self::work_group_size)?;
                let kernel = attributes.kernel.get_or_insert_default();
                kernel.spellings.push(format!("{name}({x},{y},{z})"));
                match name.as_str() {
                    "reqd_work_group_size" => kernel.required_work_group_size = Some(size),
                    _ => kernel.work_group_size_hint = Some(size),
                }
            }
            "reqd_sub_group_size" | "intel_reqd_sub_group_size" | "qcom_reqd_sub_group_size" => {
                let (size, argument) = match name.as_str() {
                    "qcom_reqd_sub_group_size" => self.parenthesised(Self::wave_size)?,
                    _ => self.parenthesised(Self::positive_count).map(|size| (size, size.to_string()))?,
                };
                let kernel = attributes.kernel.get_or_insert_default();
                kernel.spellings.push(format!("{name}({argument})"));
                kernel.required_subgroup_size = Some(size);
            }
            "vec_type_hint" => {
                let ty = self.parenthesised(Self::type_name)?;
                if ty.as_number().is_none() && !ty.is_error() {
                    self.check.error(token.span, "'vec_type_hint' expects a vector or vectorizable scalar type");
                }
                let spelling = format!("{name}({})", self.check.program.types.plain_name(ty));
                attributes.kernel.get_or_insert_default().spellings.push(spelling);
            }
            "opencl_global" | "opencl_global_device" | "opencl_global_host" => attributes.space = Some(Space::Global),
            "opencl_constant" => attributes.space = Some(Space::Constant),
            "opencl_local" => attributes.space = Some(Space::Local),
            "opencl_private" => attributes.space = Some(Space::Private),
            "opencl_generic" => attributes.space = Some(Space::Generic),
            "address_space" => attributes.space = Some(self.parenthesised(Self::numbered_space)?),
            name => match support(name) {
                Support::Hint => (),
                Support::Unknown => self.check.warning(
                    Group::UnknownAttributes,
                    token.span,
                    format!("unknown attribute '{name}' ignored"),
                ),
                _ => self.check.warning(
                    Group::IgnoredMeaning,
                    token.span,
                    format!("attribute '{name}' is not supported"),
                ),
            },
        }
        self.skip_arguments()
    }

    fn skip_arguments(&mut self) -> Parsed<()> {
        let mut depth = usize::from(self.eat(TokenKind::LeftParen));
        while depth > 0 {
            match self.advance().kind {
                TokenKind::LeftParen => depth += 1,
                TokenKind::RightParen => depth -= 1,
                TokenKind::End => return self.expect(TokenKind::RightParen),
                _ => (),
            }
        }
        Ok(())
    }

    /// A number of bytes, or a type that stands for its own alignment.
    pub(super) fn alignment(&mut self) -> Parsed<u32> {
        let span = self.peek().span;
        if self.is_type_at(0) {
            return self.type_name().map(|ty| self.check.program.types.align(ty));
        }
        match self.constant_count()? {
            align if align.is_power_of_two() && align <= LARGEST_ALIGNMENT => Ok(align),
            _ => self.fail(span, format!("requested alignment is not a power of 2 up to {LARGEST_ALIGNMENT}")),
        }
    }

    /// By the numbers that SPIR gives the address spaces.
    fn numbered_space(&mut self) -> Parsed<Space> {
        let (span, number) = (self.peek().span, self.constant_count()?);
        let spaces = [Space::Private, Space::Global, Space::Constant, Space::Local, Space::Generic];
        spaces
            .get(number as usize)
            .map_or_else(|| self.fail(span, format!("there is no address space {number}")), |&space| Ok(space))
    }

    fn work_group_size(&mut self) -> Parsed<[u32; 3]> {
        let x = self.positive_count()?;
        self.expect(TokenKind::Comma)?;
        let y = self.positive_count()?;
        self.expect(TokenKind::Comma)?;
        Ok([x, y, self.positive_count()?])
    }

    /// One of Adreno's two sizes of sub-group, with its name in quotes.
    fn wave_size(&mut self) -> Parsed<(u32, String)> {
        let argument = self.assignment_expression()?;
        match self.check.as_string(argument) {
            Some(b"half\0") => Ok((64, "\"half\"".into())),
            Some(b"full\0") => Ok((128, "\"full\"".into())),
            _ => self.fail(self.check.span(argument), "expected \"half\" or \"full\""),
        }
    }

    fn positive_count(&mut self) -> Parsed<u32> {
        let span = self.peek().span;
        match self.constant_count()? {
            0 => self.fail(span, "attribute argument must be greater than 0"),
            count => Ok(count),
        }
    }

    pub(super) fn constant_count(&mut self) -> Parsed<u32> {
        let span = self.peek().span;
        let value = self.constant_integer()?;
        u32::try_from(value).or_else(|_| self.fail(span, format!("{value} is not an unsigned 32-bit integer")))
    }
}
