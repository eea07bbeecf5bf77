//! Reading, writing and measuring images.

use clvk_builtins::Base;
use clvk_interface::ImageShape;
use clvk_ir::{Alu, ImageOp, Op as Ir, Scalar, Type, Value};
use rspirv::spirv::{ImageOperands, Op};

use super::{Argument, Body, Operand, Operation};
use crate::library::Sign;
use crate::types::Shape;
use crate::words::Instruction;
use crate::{Id, Result};

/// SPIR-V numbers orders and types from 0, the host API from these.
const FIRST_CHANNEL_ORDER: u64 = 0x10b0;
const FIRST_CHANNEL_TYPE: u64 = 0x10d0;

fn describe(image: &Operand) -> Result<(Argument, ImageShape)> {
    match image.ty.shape {
        Shape::Image(shape, access) => Ok(((image.value, Base::Image(shape, access).to_string()), shape)),
        _ => refuse!("an operand is not an image"),
    }
}

/// Code that makes `access` with the right suffix for the texel. Integers with no stated sign follow the image's format.
fn for_texel(texel: Type, image_operands: &[u32], access: impl Fn(&str) -> String) -> Result<String> {
    let operands = ImageOperands::from_bits_truncate(image_operands.first().copied().unwrap_or(0));
    Ok(match texel.scalar {
        Scalar::F32 => access("f"),
        Scalar::F16 => access("h"),
        Scalar::I32 if operands.contains(ImageOperands::SIGN_EXTEND) => access("i"),
        Scalar::I32 if operands.contains(ImageOperands::ZERO_EXTEND) => access("ui"),
        Scalar::I32 => {
            format!("get_image_channel_data_type(a0) <= CLK_SIGNED_INT32 ? {} : {}", access("i"), access("ui"))
        }
        _ => refuse!("a texel cannot be of type {texel}"),
    })
}

impl Body<'_, '_> {
    pub(super) fn pair_with_sampler(&mut self, instruction: &Instruction) -> Result<()> {
        let pair = (self.operand(instruction.word(2)?)?, self.operand(instruction.word(3)?)?.value);
        self.sampled_images.insert(instruction.word(1)?, pair);
        Ok(())
    }

    fn sampled_image(&self, id: Id) -> Result<(Operand, Value)> {
        self.sampled_images.get(&id).cloned().ok_or_else(|| format!("%{id} is not the result of OpSampledImage"))
    }

    /// With as many lanes as OpenCL C takes for the shape.
    fn coordinates(&mut self, id: Id, shape: ImageShape) -> Result<Argument> {
        let given = self.operand(id)?.value;
        let mut lanes = self.lanes(given);
        lanes.resize(shape.coordinates().next_power_of_two(), self.builder.constant(self.builder.ty(given).lane(), 0));
        let coordinates = self.builder.build(&lanes);
        self.argument(coordinates, Sign::Signed)
    }

    pub(super) fn write_image(&mut self, instruction: &Instruction) -> Result<()> {
        let (image, shape) = describe(&self.operand(instruction.word(0)?)?)?;
        let texel = self.operand(instruction.word(2)?)?.value;
        let code = for_texel(self.builder.ty(texel), instruction.from(3), |suffix| {
            format!("write_image{suffix}(a0, a1, {})", if suffix == "i" { "as_int4(a2)" } else { "a2" })
        })?;
        let arguments = [image, self.coordinates(instruction.word(1)?, shape)?, self.argument(texel, Sign::Unsigned)?];
        self.library_code(Type::VOID, &code, &arguments).map(drop)
    }

    fn read_image(&mut self, operation: &Operation, image: &Operand, sampler: Option<Value>) -> Result<Value> {
        let (image, shape) = describe(image)?;
        let list = if sampler.is_some() { "a0, a1, a2" } else { "a0, a1" };
        let code = for_texel(operation.ir, operation.instruction.from(2), |suffix| match suffix {
            "i" => format!("as_uint4(read_imagei({list}))"),
            _ => format!("read_image{suffix}({list})"),
        })?;
        let mut arguments = vec![image];
        arguments.extend(sampler.map(|sampler| (sampler, "sampler_t".into())));
        arguments.push(self.coordinates(operation.word(1)?, shape)?);
        self.library_code(operation.ir, &code, &arguments)
    }

    pub(super) fn image(&mut self, operation: &Operation) -> Result<Option<Value>> {
        let op = operation.instruction.op;
        Ok(Some(match op {
            Op::Image => self.sampled_image(operation.word(0)?)?.0.value,
            Op::ImageSampleExplicitLod => {
                let (image, sampler) = self.sampled_image(operation.word(0)?)?;
                self.read_image(operation, &image, Some(sampler))?
            }
            Op::ImageRead | Op::ImageFetch => {
                let image = self.operand_at(operation, 0)?;
                self.read_image(operation, &image, None)?
            }
            Op::ImageQueryOrder | Op::ImageQueryFormat => {
                let (query, first) = match op {
                    Op::ImageQueryOrder => (ImageOp::ChannelOrder, FIRST_CHANNEL_ORDER),
                    _ => (ImageOp::ChannelType, FIRST_CHANNEL_TYPE),
                };
                let image = self.value_at(operation, 0)?;
                let number = self.builder.emit(Ir::Image(query), Type::I32, &[image]);
                let number = self.builder.alu_with(Alu::Sub, number, first);
                self.builder.resize(number, operation.ir, false)
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let ((image, _), shape) = describe(&self.operand_at(operation, 0)?)?;
                let queries: &[ImageOp] = match shape {
                    ImageShape::D1 | ImageShape::D1Buffer => &[ImageOp::Width],
                    ImageShape::D1Array => &[ImageOp::Width, ImageOp::ArraySize],
                    ImageShape::D2 => &[ImageOp::Width, ImageOp::Height],
                    ImageShape::D2Array => &[ImageOp::Width, ImageOp::Height, ImageOp::ArraySize],
                    ImageShape::D3 => &[ImageOp::Width, ImageOp::Height, ImageOp::Depth],
                };
                let sizes: Vec<_> =
                    queries.iter().map(|&query| self.builder.emit(Ir::Image(query), Type::I32, &[image])).collect();
                let sizes = self.builder.build(&sizes);
                self.builder.resize(sizes, operation.ir, false)
            }
            Op::ImageQueryLevels => self.builder.constant(operation.ir, 1),
            _ => return Ok(None),
        }))
    }
}
