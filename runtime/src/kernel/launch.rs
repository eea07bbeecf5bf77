//! A launch that is ready to record.

use std::cell::Cell;
use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;
use std::time::Duration;

use super::accesses::DataFlow;
use super::bindings::Bindings;
use super::{Compiled, Report, Stopwatch};
use crate::vulkan::{Descriptor, View};
use crate::{Buffer, Capabilities, Image};

/// Each thread reuses the lists of its last launch, so that launching allocates nothing.
#[derive(Clone)]
pub struct Launch(Option<Box<Parts>>);

thread_local! {
    static SPARE: Cell<Option<Box<Parts>>> = const { Cell::new(None) };
}

#[derive(Clone)]
pub struct Parts {
    pub(crate) bindings: Bindings,
    /// The buffers that stored pointers may lead to: those that the application names, and the arguments.
    pub(crate) pointees: Vec<Arc<Buffer>>,
    pub(crate) images: Vec<ImageUse>,
    pub(crate) dispatches: Vec<Dispatch>,
    pub(crate) inputs: Inputs,
    pub(crate) report: Option<Arc<Report>>,
    /// It may touch any buffer.
    pub(crate) is_unbounded: bool,
    /// It reads and writes through one binding, or its dispatches take turns with the overflow buffer.
    pub(crate) updates_a_binding: bool,
    pub(crate) work_items: u64,
    pub(super) flow: DataFlow,
    /// A guess from the kernel's code, which may be wrong many times over.
    pub estimated_time: Duration,
    pub(crate) stopwatch: Option<Stopwatch>,
}

/// What the dispatches are given, one after another.
#[derive(Clone, Default)]
pub(crate) struct Inputs {
    pub pushed: Vec<u32>,
    pub descriptors: Vec<Descriptor>,
    /// Spilled arguments, and the count of the kernel's unfinished launches.
    pub held: Vec<Arc<dyn Send + Sync>>,
}

#[derive(Clone)]
pub(crate) struct Dispatch {
    pub compiled: Arc<Compiled>,
    pub groups: [u32; 3],
    pub pushed: Range<usize>,
    pub descriptors: Range<usize>,
}

#[derive(Clone)]
pub(crate) struct ImageUse {
    pub(super) argument: u32,
    pub image: Arc<Image>,
    pub writes: bool,
    pub(super) has_integer_texels: bool,
}

impl ImageUse {
    pub(super) fn descriptor(&self, view: View) -> Descriptor {
        self.image.descriptor(view, self.has_integer_texels)
    }
}

impl Launch {
    pub(super) fn empty(device: &'static Capabilities) -> Self {
        let mut parts = SPARE.try_with(Cell::take).ok().flatten().unwrap_or_else(|| {
            Box::new(Parts {
                bindings: Bindings::new(device),
                pointees: Vec::new(),
                images: Vec::new(),
                dispatches: Vec::new(),
                inputs: Inputs::default(),
                report: None,
                is_unbounded: false,
                updates_a_binding: false,
                work_items: 0,
                flow: DataFlow::default(),
                estimated_time: Duration::ZERO,
                stopwatch: None,
            })
        });
        parts.bindings.start(device);
        Self(Some(parts))
    }

    /// Some of its dispatches, as a launch of their own.
    pub(crate) fn part(&self, dispatches: Range<usize>, estimated_time: Duration) -> Self {
        let mut part = self.clone();
        if dispatches.start > 0 {
            part.flow = self.flow.continued();
        }
        part.dispatches = self.dispatches[dispatches].to_vec();
        part.estimated_time = estimated_time;
        part
    }

    /// It needs more than a fixed sequence of device commands.
    pub(crate) fn needs_host(&self) -> bool {
        self.report.is_some() || self.images.iter().any(|it| it.image.is_shadowed())
    }
}

impl Drop for Launch {
    fn drop(&mut self) {
        let Some(mut parts) = self.0.take() else { return };
        parts.bindings.clear();
        parts.pointees.clear();
        parts.images.clear();
        parts.dispatches.clear();
        parts.inputs.pushed.clear();
        parts.inputs.descriptors.clear();
        parts.inputs.held.clear();
        parts.report = None;
        parts.stopwatch = None;
        SPARE.try_with(|spare| spare.set(Some(parts))).ok();
    }
}

impl Deref for Launch {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        self.0.as_ref().expect("only dropping takes the parts")
    }
}

impl DerefMut for Launch {
    fn deref_mut(&mut self) -> &mut Parts {
        self.0.as_mut().expect("only dropping takes the parts")
    }
}
