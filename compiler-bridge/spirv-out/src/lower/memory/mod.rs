//! Lowers byte-addressed memory to Vulkan's typed arrays, in four steps:
//!
//! 1. `pointers` turns each pointer into a base and a 32-bit index (or a flat address), and each access into scalar
//!    accesses to a [`MemoryOperand`].
//! 2. `merge` joins neighbouring accesses into aligned chunks of 1 to 16 bytes.
//! 3. `misaligned` adds a slower form to each chunk whose alignment is only promised.
//! 4. `arrays` gives each chunk the array, and the emulation, that the device allows.
//!
//! `transpose` and `registers` only make the result faster, and `pages` smaller.
//!
//! Between the steps, an `ArrayAccess::array` numbers a `MemoryOperand`; afterwards it numbers an [`Array`].

mod arenas;
mod arrays;
mod elements;
mod indices;
mod layout;
mod merge;
mod misaligned;
mod origins;
mod overruns;
mod pages;
mod pointers;
mod registers;
mod transpose;

use std::hash::Hash;

use clvk_interface::{BufferSource, Optimisations};
use clvk_ir::{Function, Inst, Op, Space, Type, memory};
use rustc_hash::FxHashMap;

pub use origins::{Origins, Region, propagate};

use crate::{Error, Job};
use layout::Layout;

/// A SPIR-V variable, or all physical memory, seen as an array. An element narrower than a word is loaded and
/// stored as an `i32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    pub storage: Storage,
    pub element: Type,
    /// Something writes the memory during the launch.
    pub written: bool,
    /// The driver is to load from it as from memory that may be written.
    pub is_plain: bool,
}

impl Array {
    pub fn is_buffer(self) -> bool {
        matches!(self.storage, Storage::Physical | Storage::Binding { .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    /// The index is a device address.
    Physical,
    Binding {
        group: u32,
        part: u8,
    },
    /// The variable's elements have `lanes` lanes. An array of single lanes of those is indexed by a pair: the element,
    /// then the lane.
    Local {
        arena: u32,
        bytes: u32,
        lanes: u8,
    },
    Private {
        arena: u32,
        bytes: u32,
    },
}

/// What an address is relative to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Base {
    /// In physical mode the pointer itself; in bound mode the start of its group.
    Buffer(BufferSource),
    Arena(u32),
    /// Zero: the index is an address, which may lie in any base of this numbered list. If `is_open`, it may lie
    /// elsewhere too: physical mode follows it there, and bound mode reports it.
    Flat {
        candidates: u32,
        is_open: bool,
    },
}

/// The address `base + index * unit + constant`, where the index is the instruction's first argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct MemoryOperand {
    base: Base,
    unit: u32,
    constant: i64,
    bytes: u32,
    /// The address leaves `misalign` when divided by this power of two.
    align: u32,
    misalign: u32,
    /// That is sure only modulo this power of two. The rest is the promise of the pointer's type.
    proven: u32,
}

/// Numbers distinct items.
struct Table<T> {
    items: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Table<T> {
    fn number(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() as u32 - 1
        })
    }
}

impl<T> std::ops::Index<u32> for Table<T> {
    type Output = T;

    fn index(&self, number: u32) -> &T {
        &self.items[number as usize]
    }
}

/// The widest access, and so the greatest alignment that matters.
pub const WIDEST: u32 = 16;

/// The greatest power of two, up to [`WIDEST`], that divides `bytes`.
pub fn alignment_of(bytes: i64) -> u32 {
    1 << (bytes | i64::from(WIDEST)).trailing_zeros()
}

fn operand_of(inst: &Inst, operands: &Table<MemoryOperand>) -> Option<MemoryOperand> {
    match inst.op {
        Op::ArrayLoad(access) | Op::ArrayStore(access) | Op::ArrayAtomic(_, access) => Some(operands[access.array]),
        _ => None,
    }
}

/// For local memory that is in a buffer.
fn fence_buffers_too(function: &mut Function) {
    for value in function.instructions().collect::<Vec<_>>() {
        let position = match function[value].op {
            Op::Fence => 0,
            Op::Barrier => 1,
            _ => continue,
        };
        if let Some(flags) = function.as_constant(function[value].args[position])
            && flags & memory::LOCAL_FENCE != 0
        {
            function[value].args[position] = function.constant(Type::I32, flags | memory::GLOBAL_FENCE);
        }
    }
}

pub fn lower(function: &mut Function, job: Job) -> Result<Vec<Array>, Error> {
    let mut origins = Origins::new(function, job.signature, job.module, job.data);
    if job.usage.imports_addresses {
        origins.expose_buffers(job.signature, job.data);
    }
    let mut layout = Layout::new(function, &origins, job)?;
    let mut operands = Table::default();
    pointers::lower(function, &origins, &mut layout, &mut operands);
    clvk_passes::tidy(function, job.module);
    if job.target.tuning.allows(Optimisations::TRANSPOSE) && transpose::run(function, &layout, &mut operands) {
        clvk_passes::tidy(function, job.module);
    }
    merge::run(function, &layout, &mut operands);
    if job.variant.pages.is_some() {
        pages::run(function, &mut layout, &mut operands);
    }
    misaligned::run(function, &layout, &mut operands);
    if layout.arenas.iter().any(|arena| arena.space == Space::Local && arena.overflow.is_some()) {
        fence_buffers_too(function);
    }
    let arrays = arrays::assign(function, &layout, &operands);
    clvk_passes::tidy(function, job.module);
    registers::run(function, &arrays);
    Ok(arrays)
}
