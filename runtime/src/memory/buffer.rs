//! Buffers and sub-buffers.

use std::ops::Range;
use std::os::fd::OwnedFd;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, OnceLock};

use super::flat::FlatAddress;
use super::{Allocation, History, Pool, Tracked};
use crate::batch_id::BatchId;
use crate::callbacks::{Callback, Destructors};
use crate::host_memory::HostRect;
use crate::vulkan::{Block, Gpu, MemoryClass, Span};
use crate::{Context, ErrorKind, HandleKind, HostMemory, HostView, Place, Result};

/// Where a new buffer or image gets its contents.
#[derive(Clone)]
pub enum Contents {
    Undefined,
    CopyOf(HostMemory),
    /// Maps give addresses in this memory.
    Use(HostMemory),
}

/// A buffer or sub-buffer. Its fields are dropped in this order: the memory goes, then the callbacks run, then the parent
/// may go.
pub struct Buffer {
    allocation: Option<Allocation>,
    /// Pinned host memory that maps of a discrete GPU's buffer share: the pages of `user_memory`, if there is any.
    pub(super) mirror: OnceLock<Arc<Buffer>>,
    destructors: Destructors,
    parent: Option<Arc<Buffer>>,
    pub(crate) pool: Arc<Pool>,
    size: usize,
    pub(crate) span: Span,
    /// Zero in bound mode.
    pub(crate) address: u64,
    /// Of a root buffer in bound mode, once a kernel has needed it.
    flat: OnceLock<FlatAddress>,
    /// As for its block.
    pub(crate) reads_fast: bool,
    /// Where maps must appear.
    pub(super) user_memory: Option<HostMemory>,
    /// How many large maps have asked for `user_memory` to be pinned.
    pub(super) large_maps: AtomicU32,
    history: History,
    is_internal_part: bool,
    /// It is host memory that the application reads and writes with no command.
    pub(crate) is_mirror: bool,
}

impl Buffer {
    pub fn new(context: &Arc<Context>, size: usize, contents: Contents) -> Result<Arc<Self>> {
        if let Contents::Use(memory) = &contents
            && let Some(buffer) = Self::over_host(&context.pool, size, memory)
        {
            return Ok(Arc::new(buffer));
        }
        let mut buffer = Self::owning(&context.pool, context.allocate(|| Self::place(&context.pool, size))?, size);
        if let Contents::Use(memory) = &contents {
            buffer.user_memory = Some(memory.clone());
        }
        let buffer = Arc::new(buffer);
        if let Contents::CopyOf(memory) | Contents::Use(memory) = &contents {
            buffer.initialise(context, memory.view())?;
        }
        Ok(buffer)
    }

    /// A buffer that is the application's memory itself, if kernels can work there at full speed.
    pub(crate) fn over_host(pool: &Arc<Pool>, size: usize, memory: &HostMemory) -> Option<Self> {
        let is_aligned = memory.addresses().start.is_multiple_of(pool.capabilities().buffer_alignment as usize);
        let suits = is_aligned && pool.capabilities().unified_memory;
        let (block, offset) = suits.then(|| Block::over_host(pool.gpu().ok()?, memory))??;
        let allocation = pool.adopt(block, offset..offset + size as u64);
        Some(Self { user_memory: Some(memory.clone()), ..Self::owning(pool, allocation, size) })
    }

    pub fn import(context: &Arc<Context>, size: usize, kind: HandleKind, fd: OwnedFd) -> Result<Arc<Self>> {
        let refused = |why| ErrorKind::InvalidProperty.because(format!("cannot import the {kind:?} memory: {why}"));
        if !context.pool.capabilities().memory_imports.contains(&kind) {
            return Err(refused("the device does not take that kind".into()));
        }
        Self::imported(context, size, |gpu| {
            Block::import(gpu, size as u64, kind, fd).map_err(|why| refused(why.message))
        })
    }

    /// A buffer at the start of a block that another API has too.
    pub(crate) fn imported(
        context: &Context,
        size: usize,
        import: impl FnOnce(&'static Gpu) -> Result<Block>,
    ) -> Result<Arc<Self>> {
        if size as u64 > context.pool.capabilities().max_allocation_bytes {
            return Err(ErrorKind::AllocationFailure.because(format!("{size} bytes is more than can be imported")));
        }
        let block = import(context.pool.gpu()?)?;
        Ok(Arc::new(Self::owning(&context.pool, context.pool.adopt(block, 0..size as u64), size)))
    }

    /// A buffer for the runtime's own use.
    pub(crate) fn internal(pool: &Arc<Pool>, class: MemoryClass, size: usize) -> Result<Arc<Self>> {
        Ok(Arc::new(Self::owning(pool, pool.allocate(class, size)?, size)))
    }

    /// A buffer for the runtime's own use that holds these bytes, and that kernels only read.
    pub(crate) fn constant(pool: &Arc<Pool>, bytes: &[u8]) -> Result<Arc<Self>> {
        let allocation = pool.allocate_constants(bytes.len())?;
        let extent = [bytes.len(), 1, 1];
        HostRect::packed(allocation.host(), extent).copy_from(HostRect::packed(HostView::of(bytes), extent), extent);
        Ok(Arc::new(Self::owning(pool, allocation, bytes.len())))
    }

    /// A buffer whose device address is a multiple of `align`.
    pub(crate) fn aligned(context: &Context, size: usize, align: usize) -> Result<Arc<Self>> {
        let padding = if align > context.pool.capabilities().buffer_alignment as usize { align } else { 0 };
        let allocation = context.allocate(|| Self::place(&context.pool, size + padding))?;
        Ok(Arc::new(Self::aligned_in(&context.pool, allocation, size, padding.max(1))))
    }

    pub(super) fn aligned_in(pool: &Arc<Pool>, allocation: Allocation, size: usize, align: usize) -> Self {
        let lead = allocation.address().next_multiple_of(align as u64) - allocation.address();
        let mut buffer = Self::owning(pool, allocation, lead as usize + size);
        buffer.size = size;
        buffer.span = buffer.span.advanced(lead);
        buffer.address += lead;
        buffer
    }

    fn place(pool: &Arc<Pool>, size: usize) -> Result<Allocation> {
        pool.allocate_in_window(size).map_or_else(|| pool.allocate(MemoryClass::Device, size), Ok)
    }

    pub(super) fn owning(pool: &Arc<Pool>, allocation: Allocation, size: usize) -> Self {
        Self {
            destructors: Destructors::default(),
            parent: None,
            pool: pool.clone(),
            size,
            span: allocation.span(),
            address: allocation.address(),
            flat: OnceLock::new(),
            reads_fast: allocation.block.reads_fast,
            user_memory: None,
            mirror: OnceLock::new(),
            large_maps: AtomicU32::new(0),
            history: History::default(),
            is_internal_part: false,
            is_mirror: false,
            allocation: Some(allocation),
        }
    }

    /// Gives a buffer that no command has seen its first contents.
    pub(crate) fn initialise(self: &Arc<Self>, context: &Context, contents: HostView) -> Result<()> {
        let extent = [self.size, 1, 1];
        let source = HostRect::packed(contents, extent);
        match self.mapped() {
            Some(mapped) => HostRect::packed(mapped, extent).copy_from(source, extent),
            None => context.stream.lock().upload(source, &Place::linear(self, 0, extent), extent)?,
        }
        Ok(())
    }

    /// A range that is not [aligned](Self::is_aligned) is only for shared virtual memory, which is never bound.
    pub fn sub_buffer(self: &Arc<Self>, range: Range<usize>) -> Arc<Self> {
        Arc::new(self.part(range))
    }

    pub(crate) fn internal_part(self: &Arc<Self>, range: Range<usize>) -> Arc<Self> {
        if range.len() == self.size {
            self.clone()
        } else {
            Arc::new(Self { is_internal_part: true, ..self.part(range) })
        }
    }

    fn part(self: &Arc<Self>, range: Range<usize>) -> Self {
        Self {
            allocation: None,
            destructors: Destructors::default(),
            parent: Some(self.root().clone()),
            pool: self.pool.clone(),
            size: range.len(),
            span: self.span.advanced(range.start as u64),
            address: self.device_address().map_or(0, |address| address + range.start as u64),
            flat: OnceLock::new(),
            reads_fast: self.reads_fast,
            user_memory: self.user_memory.as_ref().map(|memory| memory.part(range.start, range.len())),
            mirror: OnceLock::new(),
            large_maps: AtomicU32::new(0),
            history: History::default(),
            is_internal_part: false,
            is_mirror: false,
        }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Whether it starts at a multiple of the device's buffer alignment.
    pub fn is_aligned(&self) -> bool {
        self.span.offset.is_multiple_of(self.pool.capabilities().buffer_alignment.into())
    }

    /// The buffer's own bytes, if the host can write them.
    pub(crate) fn mapped(&self) -> Option<HostView<'_>> {
        let block = &self.parent.as_deref().unwrap_or(self).allocation.as_ref()?.block;
        Some(block.mapped()?.part(self.span.offset as usize, self.size))
    }

    /// The buffer's device address, which it has only in physical mode.
    pub fn device_address(&self) -> Option<u64> {
        (self.address != 0).then_some(self.address)
    }

    /// The address that kernels see for the rest of the buffer's life. If it has yet to be chosen, the root's is made a
    /// multiple of `align`.
    pub(crate) fn lasting_address(self: &Arc<Self>, align: usize) -> Result<u64> {
        if let Some(address) = self.device_address() {
            return Ok(address);
        }
        let root = self.root();
        let flat = match root.flat.get() {
            Some(flat) => flat,
            None => FlatAddress::new(&self.pool, root.size, align).map(|flat| root.flat.get_or_init(|| flat))?,
        };
        Ok(flat.start + self.offset_in_root() as u64)
    }

    /// Runs, latest first, when the last reference goes. Commands, sub-buffers and images hold one; kernels do not.
    pub fn on_destroy(&self, callback: Callback) {
        self.destructors.push(callback);
    }

    pub(crate) fn root(self: &Arc<Self>) -> &Arc<Self> {
        self.parent.as_ref().unwrap_or(self)
    }

    pub(crate) fn block(self: &Arc<Self>) -> &Block {
        &self.root().allocation.as_ref().expect("a root buffer owns its memory").block
    }

    pub(crate) fn offset_in_root(self: &Arc<Self>) -> usize {
        (self.span.offset - self.root().span.offset) as usize
    }

    /// Lets the host see what a finished batch wrote to a buffer of the runtime's own.
    pub(crate) fn show_to_host(&self) -> Result<()> {
        self.allocation.as_ref().map_or(Ok(()), |it| it.block.show_to_host(it.range.clone()))
    }

    /// The host may read it in place, so a device's writes must be made visible to the host.
    pub(crate) fn is_shared_with_host(&self) -> bool {
        let root = self.parent.as_deref().unwrap_or(self);
        root.allocation.as_ref().is_some_and(|it| it.block.is_shared_with_host)
    }
}

impl Tracked for Buffer {
    fn history(&self) -> &History {
        &self.history
    }

    fn is_private(&self) -> bool {
        self.destructors.is_empty()
            && self.allocation.as_ref().is_none_or(Allocation::is_pooled)
            && self.parent.as_ref().is_none_or(|parent| parent.is_private())
    }

    /// The runtime's own part of a buffer has no callbacks, so it is enough that its root is held.
    fn is_held_by(&self, batch: BatchId) -> bool {
        if self.is_internal_part { self.root_history() } else { &self.history }.is_used_by(batch)
    }

    fn root_history(&self) -> &History {
        &self.parent.as_deref().unwrap_or(self).history
    }
}

impl Context {
    /// Released objects keep their memory until the device is done with them, so a failure waits and tries again.
    pub(crate) fn allocate<T>(&self, attempt: impl Fn() -> Result<T>) -> Result<T> {
        self.helpers.expect_reads(self.pool.gpu()?);
        attempt().or_else(|_| {
            self.stream.lock().drain();
            attempt()
        })
    }
}
