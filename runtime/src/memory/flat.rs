//! Bound mode's lasting addresses. A root buffer gets one when a kernel first could store a pointer to it or follow a
//! stored one, and keeps it for life. Other buffers take none, so a context may hold more than 32 bits can address.

use std::sync::Arc;

use clvk_compiler_bridge::flat;
use parking_lot::Mutex;

use super::Pool;
use super::ranges::{GRANULE, Part, Ranges};
use crate::{ErrorKind, Result};

/// Twice the number of buffers that are sure to get an address.
const PIECES: u64 = 1 << 18;

/// The allocator is made on first use, since few programs need it.
#[derive(Default)]
pub(super) struct AddressSpace(Mutex<Option<Ranges>>);

pub(super) struct FlatAddress {
    pool: Arc<Pool>,
    part: Option<Part>,
    pub start: u64,
}

impl FlatAddress {
    pub fn new(pool: &Arc<Pool>, bytes: usize, align: usize) -> Result<Self> {
        let mut ranges = pool.addresses.0.lock();
        let ranges = ranges.get_or_insert_with(|| Ranges::new(flat::BUFFER_BYTES, PIECES));
        // The gap keeps a pointer just past one buffer out of the next.
        let part = ranges.take(bytes as u64 + GRANULE, (align as u64).max(flat::PAGE.into())).ok_or_else(|| {
            ErrorKind::OutOfResources.because(format!(
                "no addresses are left for a buffer of {bytes} bytes: this device's pointers have 32 bits, so the \
                 buffers whose pointers kernels store or follow share {} MiB; release some of them",
                flat::BUFFER_BYTES >> 20
            ))
        })?;
        Ok(Self { pool: pool.clone(), start: u64::from(flat::BUFFERS) + part.start, part: Some(part) })
    }
}

impl Drop for FlatAddress {
    fn drop(&mut self) {
        if let Some((ranges, part)) = self.pool.addresses.0.lock().as_mut().zip(self.part.take()) {
            ranges.give_back(part);
        }
    }
}
