//! SPIR-V's types, laid out as OpenCL C lays out theirs.

use std::rc::Rc;

use clvk_interface::{ImageAccess, ImageShape};
use clvk_ir::{Scalar, Space, Type};
use rspirv::spirv::StorageClass;

use crate::{Id, Result};

pub(crate) type Ty = Rc<TypeData>;

pub(crate) struct TypeData {
    pub id: Id,
    pub shape: Shape,
    pub bytes: u32,
    pub align: u32,
    /// How many aggregates are nested in it.
    pub depth: u32,
}

pub(crate) enum Shape {
    /// Void, or a scalar or vector of booleans or numbers. In memory a boolean is a byte.
    Plain(Type),
    /// The pointee may be declared later.
    Pointer(Space, Id),
    Array(Ty, u32),
    Struct {
        members: Vec<(u32, Ty)>,
        packed: bool,
    },
    Image(ImageShape, ImageAccess),
    Sampler,
    Event,
    SampledImage,
    Function {
        result: Ty,
        params: Vec<Ty>,
    },
    Opaque,
}

impl TypeData {
    pub fn is_aggregate(&self) -> bool {
        matches!(self.shape, Shape::Array(..) | Shape::Struct { .. })
    }

    /// An aggregate is a private pointer to memory that does not change while the value can be used.
    pub fn ir(&self) -> Result<Type> {
        Ok(match self.shape {
            Shape::Plain(ty) => ty,
            Shape::Pointer(space, _) => Type::pointer(space),
            Shape::Array(..) | Shape::Struct { .. } => Type::pointer(Space::Private),
            Shape::Image(..) => Type::IMAGE,
            Shape::Sampler | Shape::Event => Type::I32,
            Shape::SampledImage | Shape::Function { .. } | Shape::Opaque => {
                refuse!("no value can have type %{}", self.id)
            }
        })
    }

    /// The offset and type of an element or member.
    pub fn part(&self, index: u32) -> Result<(u32, &Ty)> {
        match &self.shape {
            Shape::Array(element, count) if index < *count => Ok((index * element.bytes, element)),
            Shape::Struct { members, .. } if let Some((offset, member)) = members.get(index as usize) => {
                Ok((*offset, member))
            }
            _ => refuse!("type %{} has no part {index}", self.id),
        }
    }

    pub fn is_packed(&self) -> bool {
        matches!(self.shape, Shape::Struct { packed: true, .. })
    }

    pub fn plain(ty: Type) -> Ty {
        let bytes = in_memory(ty).with_lanes(ty.lanes.next_power_of_two()).bytes(0);
        Rc::new(Self { id: 0, shape: Shape::Plain(ty), bytes, align: bytes.max(1), depth: 0 })
    }
}

pub(crate) fn in_memory(ty: Type) -> Type {
    if ty.scalar == Scalar::Bool { Type::I8.with_lanes(ty.lanes) } else { ty }
}

/// Built-in variables are read into private memory.
pub(crate) fn space(class: u32) -> Result<Space> {
    Ok(match StorageClass::from_u32(class) {
        Some(StorageClass::Function | StorageClass::Input) => Space::Private,
        Some(StorageClass::Workgroup) => Space::Local,
        Some(StorageClass::CrossWorkgroup) => Space::Global,
        Some(StorageClass::UniformConstant) => Space::Constant,
        Some(StorageClass::Generic) => Space::Generic,
        _ => refuse!("storage class {class} is not one of OpenCL's"),
    })
}
