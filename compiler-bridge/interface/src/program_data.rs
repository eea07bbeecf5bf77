//! The initial image of a program's `constant` and `global` variables.

use serde::{Deserialize, Serialize};

/// The bytes that a program's variables start with, and where the pointers among them are.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProgramData {
    pub bytes: Vec<u8>,
    /// Offsets of pointers, each of which holds an offset into `bytes`.
    pub pointers: Vec<u32>,
    pub pointer_bytes: u32,
    /// What the image's address must be a multiple of.
    pub align: u32,
    /// The value of `CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE`.
    pub global_variable_bytes: u64,
}

impl ProgramData {
    /// The image as it must be at `address`.
    pub fn placed_at(&self, address: u64) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        let width = self.pointer_bytes as usize;
        for &offset in &self.pointers {
            let pointer = &mut bytes[offset as usize..][..width];
            let mut value = [0; 8];
            value[..width].copy_from_slice(pointer);
            pointer.copy_from_slice(&u64::from_le_bytes(value).wrapping_add(address).to_le_bytes()[..width]);
        }
        bytes
    }
}
