//! Lays a program's `constant` and `global` variables out in one buffer.

use clvk_interface::ProgramData;
use clvk_ir::{Global, Module, SecondaryMap, Space};

use crate::Error;

/// It fits one binding on any device.
const LIMIT: u64 = 112 << 20;

pub struct DataLayout {
    pub image: ProgramData,
    pub offsets: SecondaryMap<Global, u32>,
}

impl DataLayout {
    pub fn new(module: &Module) -> Result<Self, Error> {
        let variables = || module.globals.iter().filter(|(_, variable)| variable.space != Space::Local);
        let mut image = ProgramData { pointer_bytes: module.pointer_bits / 8, align: 16, ..ProgramData::default() };
        let mut offsets = SecondaryMap::new();
        let mut end = 0u64;
        for (global, variable) in variables() {
            // Tables start on 16 bytes so that they can be read in wide pieces.
            let align = variable.align.max(if variable.bytes >= 16 { 16 } else { 4 });
            let offset = end.next_multiple_of(align.into());
            end = offset + u64::from(variable.bytes.max(1));
            if end > LIMIT {
                return Err(Error(format!("the program's variables exceed the limit of {} MiB", LIMIT >> 20)));
            }
            offsets[global] = offset as u32;
            image.align = image.align.max(align);
            if variable.space == Space::Global {
                image.global_variable_bytes += u64::from(variable.bytes);
            }
        }
        image.bytes.resize(end.next_multiple_of(16) as usize, 0);
        let width = image.pointer_bytes as usize;
        for (global, variable) in variables() {
            let Some(initialiser) = &variable.initialiser else { continue };
            let start = offsets[global];
            image.bytes[start as usize..][..initialiser.bytes.len()].copy_from_slice(&initialiser.bytes);
            for pointer in &initialiser.pointers {
                let target = i64::from(offsets[pointer.target]).wrapping_add(pointer.addend);
                let place = start + pointer.offset;
                image.bytes[place as usize..][..width].copy_from_slice(&target.to_le_bytes()[..width]);
                image.pointers.push(place);
            }
        }
        Ok(Self { image, offsets })
    }

    /// Whether a pointer that a kernel finds in memory may lead here without that kernel having put it there.
    pub fn may_be_pointed_to(&self) -> bool {
        !self.image.pointers.is_empty() || self.image.global_variable_bytes > 0
    }
}
