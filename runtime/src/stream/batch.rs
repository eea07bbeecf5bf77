//! One submission: its commands, what they keep alive, and what the host does after them.

use std::ops::Range;
use std::sync::Arc;

use crate::kernel::Report;
use crate::vulkan::{CommandList, Fence, Gpu, Semaphore, Timestamps};
use crate::{Buffer, Error, Event, Place, Result};

pub(super) type Held = Arc<dyn Send + Sync>;

pub(super) enum Completion {
    Download {
        from: Place,
        to: Place,
        extent: [usize; 3],
    },
    /// Its failure is that of the next event, if the launch has one.
    Report {
        report: Arc<Report>,
        copy: Place,
    },
    Timestamp {
        event: Arc<Event>,
        index: usize,
        is_end: bool,
    },
    /// The event fails if one of `after` has. `covers` counts the completions before it that are its command's.
    Event {
        event: Arc<Event>,
        after: Vec<Arc<Event>>,
        covers: usize,
    },
}

pub(super) struct Batch {
    pub gpu: &'static Gpu,
    pub serial: u64,
    pub list: CommandList,
    /// Shared with threads that wait for it.
    pub fence: Arc<Fence>,
    /// Takes turns with `fence` when a sleeping thread still holds that. NVIDIA's driver needs 0.5 ms to make one.
    other_fence: Option<Arc<Fence>>,
    pub waits: Vec<Arc<Semaphore>>,
    pub signals: Vec<Arc<Semaphore>>,
    pub timestamps: Option<Timestamps>,
    /// The list has been begun, and the fence reset.
    is_prepared: bool,
    pub held: Vec<Held>,
    pub staging: Vec<Arc<Buffer>>,
    pub staged_bytes: usize,
    pub completions: Vec<Completion>,
    /// Host memory that does not have its contents until the batch is done.
    pub unwritten: AddressSet,
    pub host_reads_results: bool,
    /// Roughly how long it runs, in small launches.
    pub weight: u64,
    pub submitted_at: u64,
    /// Why the batch never reached the device.
    pub error: Option<Error>,
}

impl Batch {
    pub fn new(gpu: &'static Gpu, is_reusable: bool) -> Result<Box<Self>> {
        Ok(Box::new(Self {
            gpu,
            serial: 0,
            list: CommandList::new(gpu, is_reusable)?,
            fence: Arc::new(Fence::new(gpu)?),
            other_fence: None,
            waits: Vec::new(),
            signals: Vec::new(),
            timestamps: None,
            is_prepared: false,
            held: Vec::new(),
            staging: Vec::new(),
            staged_bytes: 0,
            completions: Vec::new(),
            unwritten: AddressSet::default(),
            host_reads_results: false,
            weight: 0,
            submitted_at: 0,
            error: None,
        }))
    }

    pub fn prepare(&mut self) -> Result<()> {
        if !self.is_prepared {
            if Arc::strong_count(&self.fence) > 1 {
                let idle = self.other_fence.take().filter(|other| Arc::strong_count(other) == 1);
                let idle = idle.map_or_else(|| Fence::new(self.gpu).map(Arc::new), Ok)?;
                self.other_fence = Some(std::mem::replace(&mut self.fence, idle));
            }
            Arc::get_mut(&mut self.fence).expect("only a batch in flight lends its fence").reset()?;
            self.list.begin()?;
            self.is_prepared = true;
        }
        Ok(())
    }

    /// Readies a retired batch to be prepared again. Its owner has taken what it held.
    pub fn clear(&mut self) {
        self.is_prepared = false;
        self.waits.clear();
        self.signals.clear();
        self.staging.clear();
        self.staged_bytes = 0;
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
