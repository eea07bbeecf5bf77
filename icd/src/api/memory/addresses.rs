//! The buffers of a context whose device addresses the application knows.

use std::collections::BTreeMap;
use std::sync::Weak;

use runtime::Buffer;

use crate::api::prelude::*;

/// A buffer's device address, then its object's, which tells apart buffers that start at the same place.
type Key = (u64, usize);

/// Buffers over the same shared memory can overlap.
#[derive(Default)]
pub struct Addressed(Arc<Mutex<BTreeMap<Key, Weak<Buffer>>>>);

impl Addressed {
    pub(super) fn add(&self, buffer: &Arc<Buffer>) {
        let Some(address) = buffer.device_address() else { return };
        let (key, buffers) = ((address, Arc::as_ptr(buffer).addr()), self.0.clone());
        buffers.lock().insert(key, Arc::downgrade(buffer));
        buffer.on_destroy(Box::new(move || drop(buffers.lock().remove(&key))));
    }

    /// The buffer that holds an address, and the offset in it.
    pub fn find(&self, address: u64) -> Option<(Arc<Buffer>, usize)> {
        let mut below = (address, usize::MAX);
        loop {
            // The lock is released before a buffer is let go of, which may run the callback above.
            let (key, buffer) =
                self.0.lock().range(..below).next_back().map(|(&key, buffer)| (key, buffer.upgrade()))?;
            if let Some(buffer) = buffer.filter(|buffer| address - key.0 < buffer.size() as u64) {
                return Some((buffer, (address - key.0) as usize));
            }
            below = key;
        }
    }
}
