//! One submission: its commands, what they keep alive, and what the host does after them.

use std::ops::Range;
use std::sync::Arc;

use super::bulk::BULK_BYTES;
use super::ledger::Ledger;
use super::pacing::Timetable;
use super::rewrites::Marked;
use crate::batch_id::BatchId;
use crate::boxes::volume;
use crate::kernel::{Report, Stopwatch};
use crate::memory::Tracked;
use crate::vulkan::{CommandList, Fence, Gpu, Semaphore, Timestamps};
use crate::{Command, Error, Event, Image, Place, Result};

pub(super) type Held = Arc<dyn Send + Sync>;

/// What the host does for a command when its batch retires. `entry` is the command's place in the batch's ledger.
pub(super) enum Completion {
    Report {
        report: Arc<Report>,
        copy: Place,
        entry: usize,
    },
    /// With no index, the device has no timer and the host's clock is read.
    Timestamp {
        event: Arc<Event>,
        index: Option<usize>,
        is_end: bool,
    },
    /// The readings of the timer around a launch.
    Lap {
        stopwatch: Stopwatch,
        start: usize,
        end: usize,
    },
    /// The event fails if one of `after` has.
    Event {
        event: Arc<Event>,
        after: Vec<Arc<Event>>,
        entry: usize,
        is_marker: bool,
    },
    /// One of the pieces of a transfer before its last. It can only make the event fail.
    Piece {
        event: Arc<Event>,
        entry: usize,
    },
}

/// Staged data on its way to the application's memory.
pub(super) struct Download {
    pub from: Place,
    pub to: Place,
    pub extent: [usize; 3],
}

impl Download {
    pub fn deliver(&self) -> Result<()> {
        self.from.downloaded().map(|from| self.to.host().copy_from(from, self.extent))
    }
}

pub(super) struct Batch {
    pub gpu: &'static Gpu,
    pub id: BatchId,
    pub list: CommandList,
    /// Shared with threads that wait for it.
    pub fence: Arc<Fence>,
    /// They take turns with `fence` when a waiting thread still holds that. NVIDIA's driver needs 0.5 ms to make one.
    other_fences: Vec<Arc<Fence>>,
    pub waits: Vec<Arc<Semaphore>>,
    pub signals: Vec<Arc<Semaphore>>,
    pub timestamps: Option<Timestamps>,
    /// The list has been begun, and the fence reset.
    is_prepared: bool,
    pub held: Vec<Held>,
    pub memories: Vec<Arc<dyn Tracked>>,
    /// The images that get their first layout here.
    pub new_images: Vec<Arc<Image>>,
    pub ledger: Ledger,
    /// Each with its launch's place in the ledger.
    pub marked: Vec<(usize, Marked)>,
    pub downloads: Vec<Download>,
    /// A thread is copying the downloads, without the lock.
    pub is_delivering: bool,
    pub staged_bytes: usize,
    pub completions: Vec<Completion>,
    /// Host memory that does not have its contents until the batch is done.
    pub unwritten: AddressSet,
    pub host_reads_results: bool,
    /// Roughly how long it runs, in small launches.
    pub weight: u64,
    pub timetable: Timetable,
    /// When it was flushed or became heavy, if it is still open all the same.
    pub due_since: Option<u64>,
    /// How many commands it had when the worker last looked.
    pub commands_seen: usize,
    pub submitted_at: u64,
    /// Why the batch never reached the device, or its data the host.
    pub error: Option<Error>,
}

impl Batch {
    pub fn new(gpu: &'static Gpu, is_reusable: bool) -> Result<Box<Self>> {
        Ok(Box::new(Self {
            gpu,
            id: BatchId::NONE,
            list: CommandList::new(gpu, is_reusable)?,
            fence: Arc::new(Fence::new(gpu)?),
            other_fences: Vec::new(),
            waits: Vec::new(),
            signals: Vec::new(),
            timestamps: None,
            is_prepared: false,
            held: Vec::new(),
            memories: Vec::new(),
            new_images: Vec::new(),
            ledger: Ledger::default(),
            marked: Vec::new(),
            downloads: Vec::new(),
            is_delivering: false,
            staged_bytes: 0,
            completions: Vec::new(),
            unwritten: AddressSet::default(),
            host_reads_results: false,
            weight: 0,
            timetable: Timetable::default(),
            due_since: None,
            commands_seen: 0,
            submitted_at: 0,
            error: None,
        }))
    }

    pub fn prepare(&mut self) -> Result<()> {
        if !self.is_prepared {
            if Arc::strong_count(&self.fence) > 1 {
                let idle = self.other_fences.extract_if(.., |other| Arc::strong_count(other) == 1).next();
                let idle = idle.map_or_else(|| Fence::new(self.gpu).map(Arc::new), Ok)?;
                self.other_fences.push(std::mem::replace(&mut self.fence, idle));
            }
            Arc::get_mut(&mut self.fence).expect("only a batch in flight lends its fence").reset()?;
            self.list.begin()?;
            self.is_prepared = true;
        }
        Ok(())
    }

    /// Whether the device has finished a batch that is in flight.
    pub fn has_finished(&self) -> bool {
        self.error.is_some() || self.fence.is_signalled()
    }

    /// The application can tell when it retires.
    pub fn is_watched(&self) -> bool {
        !self.completions.is_empty() || !self.downloads.is_empty()
    }

    /// Whether the batch has no effect outside the context's own memory.
    pub fn is_private(&self) -> bool {
        !self.is_watched()
            && self.unwritten.ranges.is_empty()
            && self.waits.len() + self.signals.len() == 0
            && !self.ledger.has_replays()
            && self.memories.iter().all(|memory| memory.is_private())
    }

    pub fn has_bulk_downloads(&self) -> bool {
        self.downloads.iter().map(|download| volume(download.extent)).sum::<usize>() > BULK_BYTES
    }

    /// Keeps the memory of a command that only ends with the batch. If it has failed, whatever reads what it should
    /// have written must come after the batch, which poisons that.
    pub fn hold_unrecorded(&mut self, command: &Command, has_failed: bool) {
        for part in command.parts() {
            part.for_each_access(|access| {
                self.memories.push(access.memory.to_owned());
                if has_failed && access.writes {
                    access.memory.root_history().note(self.id, true);
                }
            });
        }
    }

    /// Readies a retired batch to be prepared again, and gives up what it held.
    pub fn clear(&mut self, released: &mut Vec<Held>) {
        self.downloads.clear();
        self.marked.clear();
        released.extend(self.memories.drain(..).map(|memory| memory as _));
        released.append(&mut self.held);
        self.ledger.clear(released);
        (self.is_delivering, self.due_since, self.commands_seen) = (false, None, 0);
        self.is_prepared = false;
        self.waits.clear();
        self.signals.clear();
        self.unwritten.clear();
        self.host_reads_results = false;
        self.weight = 0;
        self.timestamps.iter_mut().for_each(Timestamps::clear);
    }
}

#[derive(Default)]
pub(super) struct AddressSet {
    ranges: Vec<Range<usize>>,
    hull: Range<usize>,
}

impl AddressSet {
    pub fn add(&mut self, range: Range<usize>) {
        let hull = if self.ranges.is_empty() { &range } else { &self.hull };
        self.hull = hull.start.min(range.start)..hull.end.max(range.end);
        self.ranges.push(range);
    }

    pub fn overlaps(&self, other: &Range<usize>) -> bool {
        let overlaps = |range: &Range<usize>| range.start < other.end && other.start < range.end;
        overlaps(&self.hull) && self.ranges.iter().any(overlaps)
    }

    fn clear(&mut self) {
        self.ranges.clear();
        self.hull = 0..0;
    }
}
