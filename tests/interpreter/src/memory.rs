//! Buffers and variables. A pointer has its object's number in the high word, and an offset in the low one.

use crate::module::{Lanes, Shape};

/// Fills variables that the shader has not yet written.
const JUNK: u8 = 0xa5;

pub struct Memory(Vec<Vec<u8>>);

impl Memory {
    /// Null points to nothing.
    pub fn new() -> Self {
        Self(vec![Vec::new()])
    }

    pub fn add(&mut self, bytes: Vec<u8>) -> u64 {
        self.0.push(bytes);
        (self.0.len() as u64 - 1) << 32
    }

    pub fn add_words(&mut self, words: impl IntoIterator<Item = u32>) -> u64 {
        self.add(words.into_iter().flat_map(u32::to_le_bytes).collect())
    }

    pub fn add_variable(&mut self, bytes: u64) -> u64 {
        self.add(vec![JUNK; bytes as usize])
    }

    pub fn object(&mut self, pointer: u64) -> &mut Vec<u8> {
        &mut self.0[(pointer >> 32) as usize]
    }

    fn bytes(&mut self, pointer: u64, shape: Shape) -> Result<&mut [u8], String> {
        let (offset, size) = (pointer as u32 as usize, shape.bytes() as usize);
        let object = self.0.get_mut((pointer >> 32) as usize).filter(|_| offset.is_multiple_of(size));
        object
            .and_then(|object| object.get_mut(offset..offset + size))
            .ok_or_else(|| format!("an access of {size} bytes at {pointer:#x} is out of bounds or misaligned"))
    }

    pub fn load(&mut self, pointer: u64, shape: Shape) -> Result<Lanes, String> {
        Ok(shape.read_bytes(self.bytes(pointer, shape)?))
    }

    pub fn store(&mut self, pointer: u64, shape: Shape, value: Lanes) -> Result<(), String> {
        shape.write_bytes(value, self.bytes(pointer, shape)?);
        Ok(())
    }
}
