//! Finds the kernels whose variables could never be given memory, so that the build can say so.

use clvk_interface::{KernelUsage, Target};
use clvk_ir::{Function, FunctionId, Module, Op, SecondaryMap, Space};

/// Of one work-item. `docs/language.md` lists it.
const PRIVATE_BYTES: u64 = 15 << 20;

/// A function with variables that is called from more places than this is expected to be a subroutine.
const LIKELY_COPIES: u64 = 64;

/// Bytes of variables.
#[derive(Clone, Copy, Default)]
pub struct Footprint {
    local: u64,
    pub private: u64,
}

impl Footprint {
    pub fn of(usage: &KernelUsage) -> Self {
        Self { local: usage.local_bytes.into(), private: usage.private_bytes.into() }
    }

    /// For each function, at least what it needs once its calls are inlined. This needs no optimisation, which may
    /// remove variables.
    pub fn upper_bounds(module: &Module) -> impl FnMut(FunctionId) -> Self {
        let mut known = SecondaryMap::new();
        move |function| Self::upper_bound(module, function, &mut known)
    }

    fn upper_bound(module: &Module, id: FunctionId, known: &mut SecondaryMap<FunctionId, Option<Self>>) -> Self {
        if let Some(bound) = known[id] {
            return bound;
        }
        let function = &module.functions[id];
        let mut bound = Self { local: 0, private: slot_bytes(function) };
        known[id] = Some(bound);
        for inst in function.values.values() {
            let more = match inst.op {
                Op::Call(callee) => Self::upper_bound(module, callee, known),
                Op::GlobalAddress(global) if module.globals[global].space == Space::Local => {
                    let variable = &module.globals[global];
                    Self { local: u64::from(variable.bytes) + u64::from(variable.align), private: 0 }
                }
                _ => continue,
            };
            bound.local = bound.local.saturating_add(more.local);
            bound.private = bound.private.saturating_add(more.private);
        }
        known[id] = Some(bound);
        bound
    }

    /// Lowers a kernel's upper bound to what it is likely to need at most. In a deep call graph the bound counts small
    /// variables millions of times.
    pub fn likely(self, module: &Module, kernel: FunctionId) -> Self {
        if self.private <= PRIVATE_BYTES {
            return self;
        }
        let declared: u64 = clvk_passes::reached(module, kernel).map(slot_bytes).sum();
        Self { private: self.private.min(declared.saturating_mul(LIKELY_COPIES)), ..self }
    }

    pub fn obstacle(self, target: &Target) -> Option<String> {
        let limits =
            [("local", self.local, target.offered_local_bytes().into()), ("private", self.private, PRIVATE_BYTES)];
        let (space, needed, limit) = limits.into_iter().find(|&(_, needed, limit)| needed > limit)?;
        Some(format!("needs {needed} bytes of {space} memory, and the limit is {limit}"))
    }
}

fn slot_bytes(function: &Function) -> u64 {
    function.slots.values().map(|slot| u64::from(slot.bytes)).sum()
}
