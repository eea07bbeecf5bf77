//! Modules: functions and variables that outlive a call.

use cranelift_entity::{PrimaryMap, entity_impl};
use serde::{Deserialize, Serialize};

use crate::{Function, Space, Type, named_enum};

/// Names a function of a module.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "f");

/// Names a variable of a module.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Global(u32);
entity_impl!(Global, "g");

/// A program's functions, and its variables that outlive a call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Module {
    /// 32 or 64, for pointers of every space.
    pub pointer_bits: u32,
    pub functions: PrimaryMap<FunctionId, Function>,
    pub globals: PrimaryMap<Global, GlobalData>,
}

named_enum!(Linkage {
    Internal = "internal",
    External = "external",
    /// Visible to other units, and gives way to another definition: `inline` functions, weak symbols.
    Weak = "weak",
});

/// A variable in global, constant or local memory, or a string literal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GlobalData {
    pub name: String,
    pub linkage: Linkage,
    pub space: Space,
    pub bytes: u32,
    pub align: u32,
    /// `None` declares a variable of another unit. A local variable has an empty one.
    pub initialiser: Option<Initialiser>,
}

/// The bytes and pointers that a variable starts with.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Initialiser {
    /// Zeros follow, up to the variable's size.
    pub bytes: Vec<u8>,
    pub pointers: Vec<Relocation>,
}

/// The pointer at `offset` is `addend` bytes from the start of `target`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: u32,
    pub target: Global,
    pub addend: i64,
}

impl Module {
    pub fn new(pointer_bits: u32) -> Self {
        Self { pointer_bits, functions: PrimaryMap::new(), globals: PrimaryMap::new() }
    }

    /// The integer of a pointer's width.
    pub fn size_type(&self) -> Type {
        Type::int(self.pointer_bits)
    }

    pub fn function_named(&self, name: &str) -> Option<FunctionId> {
        self.functions.iter().find(|(_, function)| function.name == name).map(|(id, _)| id)
    }
}
