//! Bound mode: gathers a launch's buffers behind a [page table](clvk_compiler_bridge::pages), for a kernel that would
//! otherwise choose among them in too many places.

use std::sync::Arc;

use clvk_compiler_bridge::{BufferSource, KernelUsage, flat, pages};

use super::bindings::{Bindings, LARGEST_STAND_IN};
use crate::memory::Pool;
use crate::{Buffer, Result};

const PAGE: u64 = flat::PAGE as u64;

/// Every launch copies the buffers, so the more they hold, the more branches that must save.
const BYTES_A_CHOICE: u64 = 4096;
/// For the report and the overflow buffer.
const OTHER_BINDINGS: u64 = 2;

/// Copies all the buffers so far into one group. Says whether it did.
#[cold]
pub(super) fn gather(bindings: &mut Bindings, usage: &KernelUsage, pool: &Arc<Pool>) -> Result<bool> {
    // Sub-buffers may share a page.
    if bindings.pointers.iter().any(|it| !Arc::ptr_eq(it.buffer.root(), &it.buffer)) {
        return Ok(false);
    }
    // The first page and the number of pages of each group.
    let mut ranges = vec![(0, 0); bindings.group_count()];
    for pointer in &bindings.pointers {
        let first = bindings.flat_address(pointer)? / PAGE;
        ranges[pointer.group] = (first as usize, (pointer.buffer.size() as u64).div_ceil(PAGE) as usize);
    }
    let rows = ranges.iter().map(|(first, count)| first + count).max().unwrap_or(0) + 1;
    let table_bytes = (4 * rows as u64).next_multiple_of(PAGE);
    let mut table = vec![(table_bytes + PAGE) as u32; table_bytes as usize / 4];
    let mut end = table_bytes + u64::from(pages::ZEROS);
    for &(first, count) in &ranges {
        for row in &mut table[first..][..count] {
            (*row, end) = (end as u32, end + PAGE);
        }
    }
    let most = LARGEST_STAND_IN.min(u64::from(usage.buffer_choices) * BYTES_A_CHOICE);
    if end > most || bindings.parts(end) + OTHER_BINDINGS > bindings.room.into() {
        return Ok(false);
    }
    let bytes: Vec<_> = table.into_iter().flat_map(u32::to_le_bytes).chain([0; pages::ZEROS as usize]).collect();
    bindings.add(BufferSource::Pages, Buffer::constant(pool, &bytes)?, 0, false);
    bindings.spread_writes();
    let order: Vec<_> = [ranges.len()].into_iter().chain(0..ranges.len()).collect();
    bindings.stage(pool, order, PAGE).map(|()| true)
}
