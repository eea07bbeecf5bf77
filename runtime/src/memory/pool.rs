//! Sub-allocates device memory, since a Vulkan allocation is slow and a device allows few.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;

use super::flat::AddressSpace;
use super::ranges::{GRANULE, Part, Ranges};
use crate::vulkan::{Block, Gpu, MemoryClass, Span};
use crate::{Buffer, Capabilities, Device, ErrorKind, HostView, Result, exit, settings, trace};

const MIB: u64 = 1 << 20;
/// A block can be in at least this many pieces, taken or free.
const FEWEST_PIECES: u64 = 1024;

pub(crate) struct Pool {
    pub device: &'static Device,
    gpu: OnceLock<&'static Gpu>,
    /// A larger block holds one allocation.
    shared_block_bytes: u64,
    /// How much may stay in empty blocks.
    spare_bytes: AtomicU64,
    /// Our share of the window, which the driver needs too.
    window_bytes: u64,
    pub download_class: MemoryClass,
    slabs: Mutex<Vec<Slab>>,
    pub(super) addresses: AddressSpace,
    /// The pinned buffers whose addresses maps have given out, and unified shared memory, by address.
    pub(super) mirrors: Mutex<BTreeMap<usize, Weak<Buffer>>>,
}

struct Slab {
    class: MemoryClass,
    block: Arc<Block>,
    ranges: Ranges,
}

pub(crate) struct Allocation {
    pool: Arc<Pool>,
    pub block: Arc<Block>,
    pub range: Range<u64>,
    /// `None` in a block that came from outside.
    part: Option<Part>,
}

impl Pool {
    pub fn new(device: &'static Device) -> Arc<Self> {
        let capabilities = device.capabilities();
        let (shared_block_bytes, spare_share) =
            if capabilities.unified_memory { (32 * MIB, 64) } else { (64 * MIB, 16) };
        let spare_bytes = (capabilities.memory_bytes / spare_share).max(2 * shared_block_bytes).into();
        let window_bytes = if settings::get().mapped_device_memory { device.adapter.window_bytes() / 4 } else { 0 };
        Arc::new(Self {
            device,
            gpu: OnceLock::new(),
            mirrors: Mutex::default(),
            shared_block_bytes,
            spare_bytes,
            window_bytes,
            download_class: device.adapter.download_class(),
            slabs: Mutex::default(),
            addresses: AddressSpace::default(),
        })
    }

    pub fn gpu(&self) -> Result<&'static Gpu> {
        match self.gpu.get() {
            Some(gpu) if gpu.is_gone() => Err(exit::too_late()),
            Some(gpu) => Ok(gpu),
            None => self.device.gpu().map(|gpu| *self.gpu.get_or_init(|| gpu)),
        }
    }

    pub fn capabilities(&self) -> &'static Capabilities {
        self.device.capabilities()
    }

    pub fn is_gone(&self) -> bool {
        self.gpu.get().is_some_and(|gpu| gpu.is_gone())
    }

    pub fn is_lost(&self) -> bool {
        self.gpu.get().is_some_and(|gpu| gpu.is_lost())
    }

    pub fn allocate(self: &Arc<Self>, class: MemoryClass, bytes: usize) -> Result<Allocation> {
        self.allocate_aligned(class, bytes as u64, GRANULE)
    }

    /// Memory that the host writes with no command. `None` if the device has no window, it is full, or this would take
    /// too much of it.
    pub fn allocate_in_window(self: &Arc<Self>, bytes: usize) -> Option<Allocation> {
        let most = (self.window_bytes / 256).min(self.shared_block_bytes / 2);
        (bytes as u64 <= most).then(|| self.allocate(MemoryClass::Window, bytes).ok())?
    }

    /// Allocates memory that the host writes once and kernels read.
    pub fn allocate_constants(self: &Arc<Self>, bytes: usize) -> Result<Allocation> {
        self.allocate_in_window(bytes).map_or_else(|| self.allocate(MemoryClass::Staging, bytes), Ok)
    }

    pub fn allocate_aligned(self: &Arc<Self>, class: MemoryClass, bytes: u64, align: u64) -> Result<Allocation> {
        let gpu = self.gpu()?;
        let bytes = bytes.max(1).next_multiple_of(GRANULE);
        let take = |slab: &mut Slab| {
            let part = slab.ranges.take(bytes, align)?;
            let range = part.start..part.start + bytes;
            Some(Allocation { pool: self.clone(), block: slab.block.clone(), range, part: Some(part) })
        };
        let mut slabs = self.slabs.lock();
        // An image takes all of a block that is in pieces.
        let slack = |size: u64| if gpu.piece_bytes(size).is_some() { 0 } else { size / 4 };
        let suits = |size: u64| size <= self.shared_block_bytes || bytes >= size - slack(size);
        if let Some(found) =
            slabs.iter_mut().filter(|slab| slab.class == class && suits(slab.block.size)).find_map(take)
        {
            return Ok(found);
        }
        let held = slabs.iter().filter(|slab| slab.class == class).map(|slab| slab.block.size).sum();
        drop(slabs);
        if class == MemoryClass::Window && held >= self.window_bytes {
            return Err(ErrorKind::AllocationFailure.because("the window is full"));
        }
        let block = self.new_block(class, bytes, held)?;
        // Enough for a block full of allocations like this one. Smaller ones that find no room get their own block.
        let pieces = if block.size > self.shared_block_bytes { 1 } else { (2 * block.size / bytes).max(FEWEST_PIECES) };
        let mut slab = Slab { class, ranges: Ranges::new(block.size, pieces), block: Arc::new(block) };
        let allocation = take(&mut slab).expect("a new block holds what it was made for");
        self.slabs.lock().push(slab);
        Ok(allocation)
    }

    /// Blocks start small and double, so that a small program stays small.
    fn new_block(&self, class: MemoryClass, bytes: u64, held: u64) -> Result<Block> {
        let _span = trace::span("allocate block");
        let (gpu, _in_driver) = (self.gpu()?, exit::enter_driver()?);
        let is_shared = bytes <= self.shared_block_bytes / 2;
        let roomy = held.max(2 * bytes).next_power_of_two().clamp(2 * MIB, self.shared_block_bytes);
        Block::new(gpu, class, if is_shared { roomy } else { bytes })
            .or_else(|_| {
                self.trim(0);
                Block::new(gpu, class, bytes)
            })
            .map_err(|why| ErrorKind::AllocationFailure.because(format!("cannot allocate {bytes} bytes: {why}")))
    }

    /// Takes a block that came from outside, and is not reused.
    pub fn adopt(self: &Arc<Self>, block: Block, range: Range<u64>) -> Allocation {
        Allocation { pool: self.clone(), block: Arc::new(block), range, part: None }
    }

    /// From now on no empty block is kept.
    pub fn close(&self) {
        self.spare_bytes.store(0, Relaxed);
        self.trim(0);
    }

    /// Gives back empty blocks, keeping the oldest that fit in `keep` bytes.
    pub fn trim(&self, mut keep: u64) {
        let mut released = Vec::new();
        self.slabs.lock().retain(|slab| {
            if slab.ranges.is_unused() {
                match keep.checked_sub(slab.block.size) {
                    Some(left) => keep = left,
                    None => {
                        released.push(slab.block.clone());
                        return false;
                    }
                }
            }
            true
        });
    }
}

impl Allocation {
    /// Whether the allocation's block is neither the application's nor another API's.
    pub fn is_pooled(&self) -> bool {
        self.part.is_some()
    }

    pub fn span(&self) -> Span {
        self.block.span(self.range.start)
    }

    /// The device address, which is zero in bound mode.
    pub fn address(&self) -> u64 {
        if self.block.address == 0 { 0 } else { self.block.address + self.range.start }
    }

    pub fn mapped(&self) -> Option<HostView<'_>> {
        Some(self.block.mapped()?.part(self.range.start as usize, (self.range.end - self.range.start) as usize))
    }

    /// The host's view of staging or window memory, which is always mapped.
    pub fn host(&self) -> HostView<'_> {
        self.mapped().expect("the class is host-visible")
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let Some(part) = self.part.take() else { return };
        let mut slabs = self.pool.slabs.lock();
        let Some(slab) = slabs.iter_mut().find(|slab| Arc::ptr_eq(&slab.block, &self.block)) else { return };
        slab.ranges.give_back(part);
        if slab.ranges.is_unused() {
            drop(slabs);
            self.pool.trim(self.pool.spare_bytes.load(Relaxed));
        }
    }
}
