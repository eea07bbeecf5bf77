//! Reads the instructions that declare types.

use clvk_interface::{ImageAccess, ImageShape};
use clvk_ir::Type;
use rspirv::spirv::{Decoration, Dim, Op};

use crate::declarations::Declarations;
use crate::types::{Shape, Ty, TypeData, space};
use crate::words::Instruction;
use crate::{Id, Result};

/// SPIR-V's own limit on the nesting of structures.
const NESTING: u32 = 255;

const TOO_LARGE: &str = "the type exceeds the limit of 4 GiB";

impl Declarations<'_> {
    pub fn ty(&self, id: Id) -> Result<Ty> {
        self.types.get(&id).cloned().ok_or_else(|| format!("%{id} is not a type"))
    }

    fn storable(&self, id: Id) -> Result<Ty> {
        let ty = self.ty(id)?;
        if ty.ir()? == Type::VOID || ty.depth >= NESTING {
            refuse!("type %{id} is void, or exceeds the limit of {NESTING} levels of nesting");
        }
        Ok(ty)
    }

    pub fn declare_type(&mut self, instruction: &Instruction) -> Result<()> {
        let id = instruction.word(0)?;
        let pointer_bytes = self.module.pointer_bits / 8;
        let handle = |shape| TypeData { id, shape, bytes: pointer_bytes, align: pointer_bytes, depth: 0 };
        let plain = |ty| TypeData { id, shape: Shape::Plain(ty), ..*TypeData::plain(ty) };
        let data = match instruction.op {
            Op::TypeVoid => plain(Type::VOID),
            Op::TypeBool => plain(Type::BOOL),
            Op::TypeInt | Op::TypeFloat => {
                plain(match (instruction.op, instruction.word(1)?, instruction.operands.len()) {
                    (Op::TypeInt, bits @ (8 | 16 | 32 | 64), _) => Type::int(bits),
                    (Op::TypeFloat, 16, 2) => Type::F16,
                    (Op::TypeFloat, 32, 2) => Type::F32,
                    (Op::TypeFloat, 64, 2) => Type::F64,
                    (_, bits, _) => refuse!("the device has no such type of {bits} bits"),
                })
            }
            Op::TypeVector => match (&self.ty(instruction.word(1)?)?.shape, instruction.word(2)?) {
                (Shape::Plain(lane), lanes @ (2 | 3 | 4 | 8 | 16)) if !lane.is_vector() && *lane != Type::VOID => {
                    plain(lane.with_lanes(lanes as u8))
                }
                _ => refuse!("a vector must have 2, 3, 4, 8 or 16 booleans or numbers"),
            },
            Op::TypeForwardPointer => handle(Shape::Pointer(space(instruction.word(1)?)?, 0)),
            Op::TypePointer => handle(Shape::Pointer(space(instruction.word(1)?)?, instruction.word(2)?)),
            Op::TypeArray => {
                let element = self.storable(instruction.word(1)?)?;
                let count = u32::try_from(self.integer(instruction.word(2)?)?).map_err(|_| TOO_LARGE)?;
                let (bytes, align) = (element.bytes.checked_mul(count).ok_or(TOO_LARGE)?, element.align);
                TypeData { id, bytes, align, depth: element.depth + 1, shape: Shape::Array(element, count) }
            }
            Op::TypeStruct => self.structure(id, instruction.from(1))?,
            Op::TypeImage => handle(image(instruction)?),
            Op::TypeSampler => TypeData { bytes: 4, align: 4, ..handle(Shape::Sampler) },
            Op::TypeEvent => handle(Shape::Event),
            Op::TypeSampledImage => handle(Shape::SampledImage),
            Op::TypeOpaque => TypeData { bytes: 0, align: 1, ..handle(Shape::Opaque) },
            _ => {
                let params = instruction.from(2).iter().map(|&param| self.storable(param)).collect::<Result<_>>()?;
                handle(Shape::Function { result: self.ty(instruction.word(1)?)?, params })
            }
        };
        self.types.insert(id, data.into());
        Ok(())
    }

    /// The type of what a pointer points to. A type that held a forward pointer sees its later definition.
    pub fn pointee(&self, pointer: &TypeData) -> Result<Ty> {
        match self.ty(pointer.id).as_deref() {
            Ok(TypeData { shape: Shape::Pointer(_, pointee), .. }) => self.ty(*pointee),
            _ => refuse!("an operand is not a pointer"),
        }
    }

    fn structure(&self, id: Id, member_ids: &[Id]) -> Result<TypeData> {
        let packed = self.decorations.has(id, Decoration::CPacked);
        let (mut members, mut end, mut align, mut depth) = (Vec::new(), 0u32, 1, 0);
        for &member in member_ids {
            let member = self.storable(member)?;
            let member_align = if packed { 1 } else { member.align };
            let offset = end.checked_next_multiple_of(member_align).ok_or(TOO_LARGE)?;
            end = offset.checked_add(member.bytes).ok_or(TOO_LARGE)?;
            (align, depth) = (align.max(member_align), depth.max(member.depth + 1));
            members.push((offset, member));
        }
        let bytes = end.checked_next_multiple_of(align).ok_or(TOO_LARGE)?;
        Ok(TypeData { id, shape: Shape::Struct { members, packed }, bytes, align, depth })
    }
}

fn image(instruction: &Instruction) -> Result<Shape> {
    if instruction.word(3)? == 1 || instruction.word(5)? != 0 {
        refuse!("depth and multi-sample images are not supported");
    }
    let shape = match (Dim::from_u32(instruction.word(2)?), instruction.word(4)?) {
        (Some(Dim::Dim1D), 0) => ImageShape::D1,
        (Some(Dim::Dim1D), 1) => ImageShape::D1Array,
        (Some(Dim::DimBuffer), 0) => ImageShape::D1Buffer,
        (Some(Dim::Dim2D), 0) => ImageShape::D2,
        (Some(Dim::Dim2D), 1) => ImageShape::D2Array,
        (Some(Dim::Dim3D), 0) => ImageShape::D3,
        _ => refuse!("OpenCL has no image of this shape"),
    };
    let access = match instruction.operands.get(8) {
        None | Some(0) => ImageAccess::ReadOnly,
        Some(1) => ImageAccess::WriteOnly,
        Some(_) => ImageAccess::ReadWrite,
    };
    Ok(Shape::Image(shape, access))
}
