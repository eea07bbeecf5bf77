//! Image reads and writes.

use clvk_interface::channel_type::{SNORM_INT16, UNORM_INT16};
use clvk_interface::{
    ArgumentKind, ArgumentVariant, ImageAccess, ImageShape, ImageVariant, Resource, SamplerState, TexelKind,
    channel_order as order,
};
use clvk_ir::{ImageOp, Inst, Type, Value, memory};
use rspirv::spirv::{Capability, Decoration, Dim, GlslStd450Op, ImageFormat, ImageOperands, Op, StorageClass, Word};
use rustc_hash::FxHashMap;

use super::encoding::Operand;
use super::{Emitter, ids};
use crate::Error;
use crate::lower::image_choice;

/// The least value, and the integer for 1, of normalised channels that the Vulkan format holds as integers.
fn normalised_range(variant: ImageVariant) -> Option<(f32, f32)> {
    match (variant.channel_type, variant.texel) {
        (UNORM_INT16, TexelKind::Unsigned) => Some((0.0, 65535.0)),
        (SNORM_INT16, TexelKind::Signed) => Some((-1.0, 32767.0)),
        _ => None,
    }
}

#[derive(Default)]
pub struct State {
    /// The variable and type of each image and sampler.
    declared: FxHashMap<Resource, (Word, Word)>,
}

#[derive(Clone, Copy)]
struct Image {
    argument: u32,
    shape: ImageShape,
    access: ImageAccess,
    variant: ImageVariant,
}

impl Emitter<'_> {
    pub(super) fn image(&mut self, op: ImageOp, inst: &Inst) -> Result<Word, Error> {
        let job = self.job;
        let unknown = |what: &str| Error(format!("kernel '{}' chooses {what} at run time", job.signature.name));
        let clvk_ir::Op::Param(argument) = self.function[inst.args[0]].op else { return Err(unknown("an image")) };
        let (ArgumentKind::Image { shape, access }, ArgumentVariant::Image(variant)) =
            (job.signature.arguments[argument as usize].kind, job.variant.arguments[argument as usize])
        else {
            return Err(unknown("an image"));
        };
        let image = Image { argument, shape, access, variant };
        if !image_choice::suits(ArgumentKind::Image { shape, access }, op, inst.args.len()) {
            let kernel = &job.signature.name;
            return Err(Error(format!("kernel '{kernel}' uses argument {argument} as an image of another type")));
        }
        let (handle, image_type) = self.load_image(image);
        let coordinates = self.coordinates(&inst.args[inst.args.len() - shape.coordinates()..]);
        let texel_type = self.texel_type(variant.texel, 4);
        let texel = match op {
            ImageOp::Write => {
                let colour = self.id(inst.args[1]);
                let colour = self.texel_of_colour(colour, self.function.ty(inst.args[1]), variant);
                let texel =
                    self.shuffle(texel_type, [colour; 2], variant.storage_swizzle.map(|component| component & 3));
                let operands = [ids(&[handle, coordinates, texel]), self.storage_operands()].concat();
                self.out.statement(Op::ImageWrite, operands);
                return Ok(0);
            }
            ImageOp::Sample => {
                let state = self.function.as_constant(inst.args[1]).ok_or_else(|| unknown("a filtering sampler"))?;
                let sampler = self.load_sampler(SamplerState(state as u32).canonical());
                let combined_type = self.out.intern(Op::TypeSampledImage, None, ids(&[image_type]));
                let combined = self.out.typed(Op::SampledImage, combined_type, ids(&[handle, sampler]));
                let level = vec![ImageOperands::LOD.into(), Operand::IdRef(self.out.constant(Type::F32, 0))];
                self.out.typed(Op::ImageSampleExplicitLod, texel_type, [ids(&[combined, coordinates]), level].concat())
            }
            _ if access == ImageAccess::ReadOnly => {
                let mut operands = ids(&[handle, coordinates]);
                if shape == ImageShape::D1Buffer {
                    let texel = self.out.typed(Op::ImageFetch, texel_type, operands);
                    return Ok(self.stored_colour(texel, inst.ty, variant));
                }
                operands.extend([ImageOperands::LOD.into(), Operand::IdRef(self.out.word(0))]);
                self.out.typed(Op::ImageFetch, texel_type, operands)
            }
            _ => {
                let operands = [ids(&[handle, coordinates]), self.storage_operands()].concat();
                let texel = self.out.typed(Op::ImageRead, texel_type, operands);
                return Ok(self.stored_colour(texel, inst.ty, variant));
            }
        };
        Ok(self.colour_of_texel(texel, inst.ty, variant))
    }

    fn texel_type(&mut self, kind: TexelKind, lanes: u8) -> Word {
        match kind {
            TexelKind::Float => self.out.ty(Type::F32.with_lanes(lanes)),
            TexelKind::Unsigned => self.out.ty(Type::I32.with_lanes(lanes)),
            TexelKind::Signed if lanes == 1 => self.out.intern(Op::TypeInt, None, vec![32u32.into(), 1u32.into()]),
            TexelKind::Signed => {
                let lane = self.texel_type(kind, 1);
                self.out.intern(Op::TypeVector, None, vec![Operand::IdRef(lane), u32::from(lanes).into()])
            }
        }
    }

    fn in_every_lane(&mut self, ty: Type, value: f32) -> Word {
        let (lane, ty) = (self.out.constant(ty.lane(), value.to_bits().into()), self.out.ty(ty));
        self.out.intern(Op::ConstantComposite, Some(ty), ids(&[lane; 4]))
    }

    fn texel_of_colour(&mut self, colour: Word, ty: Type, variant: ImageVariant) -> Word {
        let texel_type = self.texel_type(variant.texel, 4);
        let Some((least, scale)) = normalised_range(variant).filter(|_| ty.is_float()) else {
            return self.reinterpret(colour, ty, texel_type, true);
        };
        let [least, one, scale] = [least, 1.0, scale].map(|value| self.in_every_lane(ty, value));
        let clamped = self.out.standard(GlslStd450Op::NClamp, ty, &[colour, least, one]);
        let scaled = self.out.value(Op::FMul, ty, &[clamped, scale]);
        let rounded = self.out.standard(GlslStd450Op::RoundEven, ty, &[scaled]);
        self.out.typed(Op::ConvertFToS, texel_type, ids(&[rounded]))
    }

    fn colour_of_texel(&mut self, texel: Word, ty: Type, variant: ImageVariant) -> Word {
        let Some((least, scale)) = normalised_range(variant).filter(|_| ty.is_float()) else {
            let texel_type = self.texel_type(variant.texel, 4);
            return self.reinterpret(texel, ty, texel_type, false);
        };
        let [least, step] = [least, 1.0 / scale].map(|value| self.in_every_lane(ty, value));
        let float = self.out.value(Op::ConvertSToF, ty, &[texel]);
        let scaled = self.out.value(Op::FMul, ty, &[float, step]);
        self.out.standard(GlslStd450Op::FMax, ty, &[scaled, least])
    }

    /// Between the kernel's type for a texel and the image's.
    fn reinterpret(&mut self, value: Word, ours: Type, images: Word, to_image: bool) -> Word {
        let ours = self.out.ty(ours);
        if ours == images {
            value
        } else {
            self.out.typed(Op::Bitcast, if to_image { images } else { ours }, ids(&[value]))
        }
    }

    fn shuffle(&mut self, ty: Word, sources: [Word; 2], components: [u8; 4]) -> Word {
        if components == [0, 1, 2, 3] {
            return sources[0];
        }
        let components = components.map(|component| u32::from(component).into());
        self.out.typed(Op::VectorShuffle, ty, [&ids(&sources)[..], &components].concat())
    }

    /// The view of a storage image or texel buffer cannot swizzle, so the shader puts the components in OpenCL's order.
    fn stored_colour(&mut self, texel: Word, ty: Type, variant: ImageVariant) -> Word {
        const ZERO: u8 = 4;
        const ONE: u8 = 7;
        let components = match variant.channel_order {
            order::R => [0, ZERO, ZERO, ONE],
            order::A => [ZERO, ZERO, ZERO, 0],
            order::RG => [0, 1, ZERO, ONE],
            order::RA => [0, ZERO, ZERO, 1],
            order::INTENSITY => [0; 4],
            order::LUMINANCE => [0, 0, 0, ONE],
            _ => [0, 1, 2, 3].map(|colour| {
                variant.storage_swizzle.iter().position(|&held| held == colour).map_or(ZERO + colour, |at| at as u8)
            }),
        };
        let texel = self.colour_of_texel(texel, ty, variant);
        let one = if ty.is_float() { 1f32.to_bits() } else { 1 };
        let defaults = [0, 0, 0, one].map(|bits| self.out.constant(ty.lane(), bits.into()));
        let ty = self.out.ty(ty);
        let defaults = self.out.intern(Op::ConstantComposite, Some(ty), ids(&defaults));
        self.shuffle(ty, [texel, defaults], components)
    }

    fn coordinates(&mut self, values: &[Value]) -> Word {
        let (lanes, ty) = (self.operands(values), self.function.ty(values[0]).with_lanes(values.len() as u8));
        if ty.is_vector() { self.out.value(Op::CompositeConstruct, ty, &lanes) } else { lanes[0] }
    }

    fn images_are_fenced(&self) -> bool {
        self.memory.fenced & memory::IMAGE_FENCE != 0
    }

    fn storage_operands(&self) -> Vec<Operand> {
        Vec::from_iter(
            (self.images_are_fenced() && self.job.target.memory_model)
                .then_some(ImageOperands::NON_PRIVATE_TEXEL.into()),
        )
    }

    fn load_resource(&mut self, resource: Resource, declare: impl FnOnce(&mut Self) -> (Word, Word)) -> (Word, Word) {
        let (variable, ty) = self.images.declared.get(&resource).copied().unwrap_or_else(|| {
            let declared = declare(self);
            self.bind(declared.0, resource);
            self.images.declared.insert(resource, declared);
            declared
        });
        (self.out.typed(Op::Load, ty, ids(&[variable])), ty)
    }

    fn load_sampler(&mut self, state: SamplerState) -> Word {
        let declare = |emitter: &mut Self| {
            let ty = emitter.out.intern(Op::TypeSampler, None, vec![]);
            (emitter.out.variable(StorageClass::UniformConstant, ty), ty)
        };
        self.load_resource(Resource::Sampler(state), declare).0
    }

    fn load_image(&mut self, image: Image) -> (Word, Word) {
        let resource = match image.access {
            ImageAccess::ReadOnly => Resource::SampledImage { argument: image.argument },
            _ => Resource::StorageImage { argument: image.argument },
        };
        self.load_resource(resource, |emitter| emitter.declare_image(image))
    }

    fn declare_image(&mut self, Image { shape, access, variant, .. }: Image) -> (Word, Word) {
        let is_storage = access != ImageAccess::ReadOnly;
        let (dimension, [sampled, storage]) = match shape {
            ImageShape::D1 | ImageShape::D1Array => (Dim::Dim1D, [Capability::Sampled1D, Capability::Image1D]),
            ImageShape::D1Buffer => (Dim::DimBuffer, [Capability::SampledBuffer, Capability::ImageBuffer]),
            ImageShape::D2 | ImageShape::D2Array => (Dim::Dim2D, [Capability::Shader; 2]),
            ImageShape::D3 => (Dim::Dim3D, [Capability::Shader; 2]),
        };
        self.out.require(if is_storage { storage } else { sampled });
        let format =
            ImageFormat::from_u32(variant.storage_format).filter(|_| is_storage).unwrap_or(ImageFormat::Unknown);
        use ImageFormat::*;
        match format {
            Unknown if !is_storage => {}
            Unknown => {
                self.out.require(Capability::StorageImageWriteWithoutFormat);
                if access == ImageAccess::ReadWrite {
                    self.out.require(Capability::StorageImageReadWithoutFormat);
                }
            }
            Rgba32f | Rgba16f | R32f | Rgba8 | Rgba8Snorm | Rgba32i | Rgba16i | Rgba8i | R32i | Rgba32ui | Rgba16ui
            | Rgba8ui | R32ui => {}
            _ => self.out.require(Capability::StorageImageExtendedFormats),
        }
        let is_array = matches!(shape, ImageShape::D1Array | ImageShape::D2Array);
        let properties = [0, is_array.into(), 0, 1 + u32::from(is_storage)].map(Operand::LiteralBit32);
        let head = [Operand::IdRef(self.texel_type(variant.texel, 1)), dimension.into()];
        let ty = self.out.intern(Op::TypeImage, None, [&head[..], &properties, &[format.into()]].concat());
        let variable = self.out.variable(StorageClass::UniformConstant, ty);
        if access == ImageAccess::WriteOnly {
            self.out.decorate(variable, Decoration::NonReadable, None);
        }
        if is_storage && self.images_are_fenced() && !self.job.target.memory_model {
            self.out.decorate(variable, Decoration::Coherent, None);
        }
        (variable, ty)
    }
}
