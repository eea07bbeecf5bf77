//! Where a mapped region appears, and the copy that puts it there.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use super::{Allocation, Pool};
use crate::boxes::reach;
use crate::host_memory::HostRect;
use crate::host_pages::is_writable;
use crate::vulkan::{Block, MemoryClass};
use crate::{Buffer, Event, HostMemory, Place, Result};

/// Up to this size a buffer's maps share one mirror, so that their addresses stay the same.
const ALWAYS_MIRRORED_BYTES: usize = 64 << 20;
/// Pinning the application's pages costs several copies of them, so it waits for this many maps of a large part.
const MAPS_BEFORE_PINNING: u32 = 2;
const LEAST_PINNED_BYTES: usize = 256 << 10;

/// What the application may do with a mapped region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapAccess {
    Read,
    Write,
    Overwrite,
}

/// A mapped region. The caller keeps it for `Command::Unmap`.
#[derive(Clone)]
pub struct Mapping {
    /// Where the application sees it.
    pub(crate) addresses: Range<usize>,
    pub(crate) pitches: [usize; 2],
    pub(crate) access: MapAccess,
    pub(crate) extent: [usize; 3],
    /// The application's memory as the device reaches it. It is dropped before `source`, whose callbacks may free that.
    pub(crate) pinned: Option<Place>,
    pub(crate) source: Place,
    /// `None` if the application sees the source itself.
    pub(crate) copy: Option<Place>,
    /// That of a map for writing that did not block, and so may fail after the application has its address.
    pub(crate) event: Arc<OnceLock<Arc<Event>>>,
}

impl Mapping {
    /// The application sees `copy` if there is one, and else the source. The host can reach the one that it sees.
    pub(crate) fn new(source: Place, copy: Option<Place>, extent: [usize; 3], access: MapAccess) -> Self {
        let HostRect { memory, pitches } = copy.as_ref().unwrap_or(&source).host();
        let addresses = memory.part(0, reach(pitches, extent)).addresses();
        Self { addresses, pitches, access, extent, pinned: None, source, copy, event: Arc::default() }
    }

    /// The other end of the device's copy, if there is one.
    pub(crate) fn device_copy(&self) -> Option<&Place> {
        self.pinned.as_ref().or(self.copy.as_ref())
    }

    pub fn pointer(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.addresses.start)
    }

    /// Row and slice pitch of a mapped image. For a 1D array both are the distance between layers.
    pub fn pitches(&self) -> [usize; 2] {
        self.pitches
    }
}

impl Pool {
    /// Pinned host memory for the application to see.
    pub(crate) fn new_mirror(self: &Arc<Self>, bytes: usize) -> Result<Arc<Buffer>> {
        let mirror = Buffer::mirroring(self, self.allocate(MemoryClass::Staging, bytes)?, bytes);
        self.add_mirror(mirror.mapped().expect("staging memory is mapped").addresses().start, &mirror);
        Ok(mirror)
    }

    /// From now on, a command that is given host memory at `start` uses the buffer.
    pub(super) fn add_mirror(&self, start: usize, mirror: &Arc<Buffer>) {
        let mut mirrors = self.mirrors.lock();
        // Earlier mirrors at these addresses are gone.
        while let Some((&stale, _)) = mirrors.range(start..start + mirror.size()).next() {
            mirrors.remove(&stale);
        }
        mirrors.insert(start, Arc::downgrade(mirror));
    }

    /// The mirror that holds this memory, and its offset there. Applications map a buffer to get memory that the
    /// device can transfer with no staging.
    pub(crate) fn find_mirror(&self, memory: &HostMemory) -> Option<(Arc<Buffer>, usize)> {
        let wanted = memory.addresses();
        let (start, mirror) =
            self.mirrors.lock().range(..=wanted.start).next_back().map(|it| (*it.0, it.1.upgrade()))?;
        mirror.filter(|mirror| wanted.end <= start + mirror.size()).map(|mirror| (mirror, wanted.start - start))
    }
}

impl Buffer {
    fn mirroring(pool: &Arc<Pool>, allocation: Allocation, size: usize) -> Arc<Self> {
        let mut mirror = Self::owning(pool, allocation, size);
        mirror.is_mirror = true;
        Arc::new(mirror)
    }

    /// Chooses the address; `Command::Map` makes the contents appear there.
    pub fn map(self: &Arc<Self>, range: Range<usize>, access: MapAccess) -> Result<Mapping> {
        let mapping = self.map_box(range.start, [range.len(); 2], [range.len(), 1, 1], access)?;
        let is_staged = matches!(mapping.copy, Some(Place::Host { .. }));
        Ok(Mapping { pinned: is_staged.then(|| self.root().pinned(&mapping.addresses)).flatten(), ..mapping })
    }

    pub(crate) fn map_box(
        self: &Arc<Self>,
        offset: usize,
        pitches: [usize; 2],
        extent: [usize; 3],
        access: MapAccess,
    ) -> Result<Mapping> {
        let len = reach(pitches, extent);
        let own = self.mapped().filter(|_| self.is_shared_with_host());
        let copy = match (own, self.user_memory.as_ref()) {
            (Some(own), user) if user.is_none_or(|user| user.addresses() == own.addresses()) => None,
            (_, Some(user)) => Some(Place::Host { memory: user.part(offset, len).sparing_pages(), pitches }),
            _ => Some(self.mirror_of(offset, len).map(|(buffer, offset)| Place::Buffer { buffer, offset, pitches })?),
        };
        Ok(Mapping::new(Place::Buffer { buffer: self.clone(), offset, pitches }, copy, extent, access))
    }

    /// Where the device reaches this part of the application's memory, if that is worth having.
    fn pinned(&self, addresses: &Range<usize>) -> Option<Place> {
        // The device may update a whole word to store one byte, and the word's other bytes are not ours.
        if addresses.len() < LEAST_PINNED_BYTES || !(addresses.start | addresses.end).is_multiple_of(4) {
            return None;
        }
        if addresses.len() >= self.size() / 2 && self.large_maps.fetch_add(1, Relaxed) == MAPS_BEFORE_PINNING {
            // The device would write all of the pages, where the host writes only those that differ.
            let memory = self.user_memory.as_ref().filter(|memory| is_writable(memory.addresses()))?;
            let (block, _) = Block::over_host(self.pool.gpu().ok()?, memory)?;
            let size = block.size;
            self.mirror.get_or_init(|| Self::mirroring(&self.pool, self.pool.adopt(block, 0..size), size as usize));
        }
        let pages = self.mirror.get()?;
        Some(Place::linear(pages, addresses.start - pages.mapped()?.addresses().start, [addresses.len(), 1, 1]))
    }

    /// Pinned memory for a range, and the range's offset in it.
    fn mirror_of(self: &Arc<Self>, offset: usize, len: usize) -> Result<(Arc<Self>, usize)> {
        let root = self.root();
        let offset = self.offset_in_root() + offset;
        if let Some(mirror) = root.mirror.get() {
            return Ok((mirror.clone(), offset));
        }
        if root.size() <= ALWAYS_MIRRORED_BYTES || len >= root.size() / 2 {
            let mirror = self.pool.new_mirror(root.size())?;
            return Ok((root.mirror.get_or_init(|| mirror).clone(), offset));
        }
        // The address keeps the alignment that it has in the buffer.
        let lead = offset % 256;
        Ok((self.pool.new_mirror(lead + len)?, lead))
    }
}
