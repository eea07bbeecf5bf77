//! GNU attributes.

use clvk_ir::Unroll;

use super::keywords::{Keyword, Specifier};
use super::{Parsed, Parser};
use crate::check::{Attributes, VectorSize};
use crate::token::TokenKind;

/// That of `double16`, which `aligned` with no argument means.
const LARGEST_NATURAL_ALIGNMENT: u32 = 128;
const LARGEST_ALIGNMENT: u32 = 1 << 16;

/// Hints that change no result. Every function is inlined, whatever it asks.
const HINTS: &[&str] = &[
    "aligned_value",
    "always_inline",
    "annotate",
    "cold",
    "const",
    "convergent",
    "deprecated",
    "endian",
    "fallthrough",
    "flatten",
    "format",
    "gnu_inline",
    "hot",
    "may_alias",
    "nodebug",
    "noduplicate",
    "noinline",
    "nonnull",
    "noreturn",
    "nosvm",
    "nothrow",
    "optnone",
    "pure",
    "unused",
    "used",
    "visibility",
    "warn_unused_result",
];

impl Parser<'_, '_> {
    pub(super) fn attributes(&mut self, attributes: &mut Attributes) -> Parsed<()> {
        while self.eat_keyword(Keyword::Specifier(Specifier::Attribute)) {
            self.parenthesised(|parser| parser.parenthesised(|parser| parser.attribute_list(attributes)))?;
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
        let written = self.check.text(token.symbol);
        let name = written.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(written).to_owned();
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
            "intel_reqd_sub_group_size" | "qcom_reqd_sub_group_size" => {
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
            // Ignoring these would change what the program computes.
            "address_space" | "mode" | "cleanup" | "transparent_union" | "alias" => {
                self.check.error(token.span, format!("attribute '{name}' is not supported"));
            }
            name if HINTS.contains(&name) => (),
            name => self.check.warning(token.span, format!("unknown attribute '{name}' ignored")),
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
