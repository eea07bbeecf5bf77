//! Records commands into the open batch, with the barriers that they need.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::batch::{Batch, Held};
use super::hazards::{Hazards, Touch};
use super::helpers::Helpers;
use super::levels::{Direction, Levels, Record};
use crate::batch_id::BatchId;
use crate::interop::MemoryObject;
use crate::memory::{History, Pool, Tracked};
use crate::vulkan::{CommandList, Span, Stages};
use crate::{Buffer, Command, CommandBuffer, Context, Image, Result};

/// A transfer of this size takes about as long as a small launch.
const BYTES_OF_UNIT_WEIGHT: usize = 64 << 10;

fn transfer_weight(bytes: usize) -> u64 {
    1 + (bytes / BYTES_OF_UNIT_WEIGHT) as u64
}

type Footprint = FxHashMap<usize, (Arc<dyn Tracked>, bool)>;

pub(crate) struct Recorder {
    pub(super) pool: Arc<Pool>,
    pub(super) helpers: Arc<Helpers>,
    /// That of the open batch, or of the next to be opened.
    pub(super) id: BatchId,
    pub(super) open: Option<Box<Batch>>,
    #[expect(clippy::vec_box, reason = "batches move between lists")]
    pub(super) spare: Vec<Box<Batch>>,
    pub(super) hazards: Hazards,
    /// Whether launches and buffer transfers wait in `levels`, to be recorded in a better order.
    pub(super) reorders: bool,
    levels: Levels,
    /// Set if the next operation is a large transfer over the bus.
    pub(super) direction: Option<Direction>,
    /// The open batch's list has been given something.
    has_recorded: bool,
    /// What the next command touches.
    touches: Vec<Touch>,
    /// Stands for every buffer, in launches that follow unknown pointers.
    pub(super) anything: Arc<History>,
    /// Of all batches that have not retired.
    pub(super) staged_bytes: usize,
    /// Of a command buffer: what it touches, which is noted when it runs and not now.
    footprint: Option<Footprint>,
}

/// A command buffer's commands, as Vulkan holds them.
pub(crate) struct Recording {
    batch: Box<Batch>,
    footprint: Vec<(Arc<dyn Tracked>, bool)>,
    is_unbounded: bool,
}

impl Recorder {
    pub(super) fn new(pool: &Arc<Pool>, helpers: &Arc<Helpers>, anything: &Arc<History>, lane: usize) -> Self {
        Self {
            pool: pool.clone(),
            helpers: helpers.clone(),
            id: BatchId::new(lane, 1),
            open: None,
            spare: Vec::new(),
            hazards: Hazards::default(),
            reorders: false,
            levels: Levels::default(),
            direction: None,
            has_recorded: false,
            touches: Vec::new(),
            anything: anything.clone(),
            staged_bytes: 0,
            footprint: None,
        }
    }

    pub fn reusable(context: &Context) -> Self {
        Self { footprint: Some(Footprint::default()), ..Self::new(&context.pool, &context.helpers, &Arc::default(), 0) }
    }

    pub fn into_recording(mut self) -> Result<Recording> {
        self.batch()?.list.end()?;
        Ok(Recording {
            batch: self.open.expect("a batch was just opened"),
            footprint: self.footprint.into_iter().flat_map(Footprint::into_values).collect(),
            is_unbounded: self.anything.version() > 0,
        })
    }

    #[inline]
    pub(super) fn batch(&mut self) -> Result<&mut Batch> {
        match self.open {
            Some(ref mut batch) => Ok(batch),
            None => self.open_batch(),
        }
    }

    #[cold]
    fn open_batch(&mut self) -> Result<&mut Batch> {
        let gpu = self.pool.gpu()?;
        let mut batch = self.spare.pop().map_or_else(|| Batch::new(gpu, self.footprint.is_some()), Ok)?;
        batch.prepare()?;
        batch.id = self.id;
        Ok(self.open.insert(batch))
    }

    /// Takes the open batch, with all its commands recorded.
    pub(super) fn close(&mut self) -> Option<Box<Batch>> {
        self.record_levels();
        self.has_recorded = false;
        self.open.take().inspect(|_| self.id = BatchId::new(self.id.lane(), self.id.serial() + 1))
    }

    pub(super) fn has_recorded(&self) -> bool {
        self.has_recorded
    }

    /// Whether commands of the open batch wait to be reordered, and have a barrier between them.
    pub(super) fn has_chain(&self) -> bool {
        self.levels.depth() > 1
    }

    /// Whether large transfers wait to be recorded beside launches.
    pub(super) fn uses_bus(&self) -> bool {
        self.levels.uses_bus()
    }

    /// The open batch's list, for an operation that follows all earlier ones.
    #[inline]
    pub(super) fn list(&mut self) -> Result<&mut CommandList> {
        if !self.levels.is_empty() {
            self.record_levels();
        }
        self.has_recorded = true;
        Ok(&mut self.batch()?.list)
    }

    /// An operation that cannot be recorded fails the batch, since its command has been accepted.
    fn record_levels(&mut self) {
        let Some(batch) = &mut self.open else { return };
        let mut level = 0;
        for operation in self.levels.drain() {
            if std::mem::replace(&mut level, operation.level) != operation.level {
                self.hazards.end_level();
            }
            if let Some((earlier, later)) = self.hazards.add(operation.stage, &operation.touches, false) {
                batch.list.barrier(earlier, later);
            }
            batch.error = batch.error.take().or((operation.record)(&mut batch.list).err());
        }
    }

    /// Keeps an operation that makes the accesses that were just noted, to be recorded at its level.
    pub(super) fn reorder(&mut self, stage: Stages, record: Record) {
        self.levels.add(stage, &self.touches, self.direction.take(), record);
        self.touches.clear();
    }

    /// Any command that needs nothing of the host.
    pub fn record(&mut self, command: &Command) -> Result<()> {
        match command {
            Command::Launch(launch) => self.launch(launch),
            Command::Fill { to, extent, pattern } => self.fill(to, *extent, pattern),
            Command::Acquire(imported) => self.hand_over(imported, true),
            Command::Release(imported) => self.hand_over(imported, false),
            Command::Replay(commands) => self.replay(commands),
            _ => command.as_copy().map_or(Ok(()), |(from, to, extent)| self.copy(from, to, extent)),
        }
    }

    fn replay(&mut self, commands: &Arc<CommandBuffer>) -> Result<()> {
        let Some(recording) = &commands.recording else {
            return commands.commands.iter().try_for_each(|command| self.record(command));
        };
        self.hold(commands.clone())?;
        for (memory, writes) in &recording.footprint {
            // The command buffer holds the memory for this batch.
            memory.root_history().note(self.id, *writes);
        }
        if recording.is_unbounded {
            self.anything.note(self.id, true);
        }
        let batch = self.batch()?;
        batch.host_reads_results |= recording.batch.host_reads_results;
        batch.weight += recording.batch.weight;
        self.begin_with(Stages::DEVICE, true)?.run(&recording.batch.list);
        Ok(())
    }

    fn hand_over(&mut self, imported: &[MemoryObject], acquires: bool) -> Result<()> {
        imported.iter().try_for_each(|memory| match memory {
            MemoryObject::Buffer(buffer) => {
                self.note_use(buffer, acquires)?;
                self.list().map(|list| list.hand_over(buffer.span, acquires))
            }
            MemoryObject::Image(image) => {
                self.note_use(image, acquires)?;
                let texture = image.texture().expect("an imported image is a texture");
                self.list().map(|list| list.hand_over_texture(texture, acquires))
            }
        })
    }

    pub(super) fn initialise(&mut self, image: &Arc<Image>) -> Result<()> {
        if let Some(texture) = image.texture() {
            self.note_use(image, false)?;
            self.list()?.initialise(texture);
            self.batch()?.new_images.push(image.clone());
        }
        Ok(())
    }

    pub(super) fn hold(&mut self, object: Held) -> Result<()> {
        self.batch()?.held.push(object);
        Ok(())
    }

    /// Keeps memory alive and busy until the batch is done.
    pub(super) fn note_use<T: Tracked + 'static>(&mut self, memory: &Arc<T>, writes: bool) -> Result<()> {
        if let Some(footprint) = &mut self.footprint {
            footprint.entry(Arc::as_ptr(memory) as usize).or_insert_with(|| (memory.clone(), false)).1 |= writes;
            return Ok(());
        }
        if !memory.is_held_by(self.id) {
            self.batch()?.memories.push(memory.clone());
            memory.history().note(self.id, false);
        }
        memory.root_history().note(self.id, writes);
        Ok(())
    }

    fn touch<T: Tracked + 'static>(&mut self, memory: &Arc<T>, range: Range<usize>, writes: bool) -> Result<()> {
        self.note_use(memory, writes)?;
        self.touches.push(Touch { memory: memory.root_history().key(), range, writes });
        Ok(())
    }

    pub(super) fn touch_buffer(
        &mut self,
        buffer: &Arc<Buffer>,
        offset: usize,
        bytes: usize,
        writes: bool,
    ) -> Result<Span> {
        if writes && buffer.is_shared_with_host() {
            self.batch()?.host_reads_results = true;
        }
        // A kernel may update a whole word to store one byte.
        let start = buffer.offset_in_root() + offset;
        self.touch(buffer, start & !3..(start + bytes).next_multiple_of(4), writes)?;
        Ok(buffer.span.advanced(offset as u64))
    }

    pub(super) fn touch_image(&mut self, image: &Arc<Image>, writes: bool) -> Result<()> {
        self.touch(image, 0..1, writes)
    }

    pub(super) fn touch_anything(&mut self) -> Result<()> {
        self.anything.note(self.id, true);
        self.batch()?.host_reads_results = true;
        Ok(())
    }

    /// Starts a transfer that makes the accesses that were just noted.
    pub(super) fn begin_transfer(&mut self, bytes: usize) -> Result<&mut CommandList> {
        self.batch()?.weight += transfer_weight(bytes);
        self.begin_with(Stages::TRANSFER, false)
    }

    /// Records a transfer among buffers that makes the accesses that were just noted, now or at its level.
    pub(super) fn transfer(
        &mut self,
        bytes: usize,
        record: impl FnOnce(&mut CommandList) + Send + Sync + 'static,
    ) -> Result<()> {
        if !self.reorders {
            return self.begin_transfer(bytes).map(record);
        }
        self.batch()?.weight += transfer_weight(bytes);
        let record = move |list: &mut CommandList| {
            record(list);
            Ok(())
        };
        self.reorder(Stages::TRANSFER, Box::new(record));
        Ok(())
    }

    #[inline]
    pub(super) fn begin_with(&mut self, stage: Stages, is_unbounded: bool) -> Result<&mut CommandList> {
        self.list()?;
        let barrier = self.hazards.add(stage, &self.touches, is_unbounded);
        self.touches.clear();
        let list = &mut self.batch()?.list;
        if let Some((earlier, later)) = barrier {
            list.barrier(earlier, later);
        }
        Ok(list)
    }

    /// Makes everything after this wait for everything before.
    pub(super) fn separate(&mut self) -> Result<()> {
        self.list()?;
        if let Some(earlier) = self.hazards.unsettled() {
            self.batch()?.list.barrier(earlier, Stages::DEVICE);
            self.hazards.clear();
        }
        Ok(())
    }
}
