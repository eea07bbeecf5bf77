//! The buffers and images that a command reads and writes.

use std::ops::Range;
use std::sync::Arc;

use crate::boxes::{offset_at, packed_pitches, reach, volume};
use crate::interop::MemoryObject;
use crate::memory::{Coverage, History, Tracked};
use crate::{Buffer, Command, Image, MapAccess, Place};

#[derive(Clone, Copy)]
pub(crate) enum Memory<'a> {
    Buffer(&'a Arc<Buffer>),
    Image(&'a Arc<Image>),
}

/// One use of memory by a command.
pub(crate) struct Access<'a> {
    pub memory: Memory<'a>,
    pub writes: bool,
    /// `None` for memory whose contents the runtime does not answer for: its own scratch, and the host's pages.
    pub flow: Option<Flow>,
}

/// What a command does with the application's data.
#[derive(Clone)]
pub(crate) struct Flow {
    /// The bytes, counted in the root buffer, or in the image as if it were packed.
    pub range: Range<usize>,
    /// The pitches and the extent of a box that has gaps.
    rows: Option<Box<([usize; 2], [usize; 3])>>,
    pub reads: bool,
    pub writes: Option<Coverage>,
}

impl Flow {
    /// The range without its gaps.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let (pitches, [width, height, depth]) =
            self.rows.as_deref().copied().unwrap_or(([0; 2], [self.range.len(), 1, 1]));
        let starts =
            (0..depth).flat_map(move |z| (0..height).map(move |y| offset_at(pitches, [self.range.start, y, z])));
        starts.map(move |start| start..start + width)
    }

    /// A kernel writes it in unknown places, and never reads it.
    pub fn is_pure_output(&self) -> bool {
        !self.reads && self.writes == Some(Coverage::Unknown)
    }
}

impl<'a> Memory<'a> {
    pub fn root_history(self) -> &'a History {
        match self {
            Self::Buffer(buffer) => buffer.root_history(),
            Self::Image(image) => image.root_history(),
        }
    }

    pub fn to_owned(self) -> Arc<dyn Tracked> {
        match self {
            Self::Buffer(buffer) => buffer.clone(),
            Self::Image(image) => image.clone(),
        }
    }

    fn whole(self) -> Range<usize> {
        match self {
            Self::Buffer(buffer) => buffer.offset_in_root()..buffer.offset_in_root() + buffer.size(),
            Self::Image(image) => 0..volume(image.in_bytes(image.description().extent)),
        }
    }
}

impl<'a> Access<'a> {
    /// An access by a kernel, which may reach any of the memory.
    #[inline]
    pub fn of_kernel(memory: Memory<'a>, reads: bool, writes: bool, coverage: Coverage) -> Self {
        let flow = Flow { range: memory.whole(), rows: None, reads, writes: writes.then_some(coverage) };
        let is_the_hosts = matches!(memory, Memory::Buffer(buffer) if buffer.is_mirror);
        Self { memory, writes, flow: (!is_the_hosts).then_some(flow) }
    }

    fn of_box(place: &'a Place, extent: [usize; 3], writes: bool) -> Option<Self> {
        let (memory, start, pitches) = match place {
            Place::Host { .. } => return None,
            Place::Buffer { buffer, .. } if buffer.is_mirror => {
                return Some(Self { memory: Memory::Buffer(buffer), writes, flow: None });
            }
            Place::Buffer { buffer, offset, pitches } => {
                (Memory::Buffer(buffer), buffer.offset_in_root() + offset, *pitches)
            }
            Place::Image { image, origin } => {
                let pitches = packed_pitches(image.in_bytes(image.description().extent));
                (Memory::Image(image), offset_at(pitches, image.in_bytes(*origin)), pitches)
            }
        };
        let range = start..start + reach(pitches, extent);
        let rows = (range.len() != volume(extent)).then(|| Box::new((pitches, extent)));
        let flow = Flow { range, rows, reads: !writes, writes: writes.then_some(Coverage::Whole) };
        Some(Self { memory, writes, flow: Some(flow) })
    }
}

impl Command {
    /// A replay has no accesses of its own; see [`Command::parts`].
    #[inline]
    pub(crate) fn for_each_access<'a>(&'a self, mut visit: impl FnMut(Access<'a>)) {
        let (from, to, extent) = match self {
            Self::Launch(launch) => return launch.for_each_access(visit),
            Self::Acquire(objects) | Self::Release(objects) => {
                let handed_over = |memory| Access { memory, writes: true, flow: None };
                return objects.iter().map(MemoryObject::memory).map(handed_over).for_each(visit);
            }
            Self::Copy { from, to, extent } => (Some(from), Some(to), *extent),
            Self::Fill { to, extent, .. } => (None, Some(to), *extent),
            Self::Map(it) if it.access != MapAccess::Overwrite => (Some(&it.source), it.device_copy(), it.extent),
            Self::Unmap(it) if it.access != MapAccess::Read => (it.device_copy(), Some(&it.source), it.extent),
            _ => return,
        };
        for (place, writes) in [(from, false), (to, true)] {
            place.and_then(|place| Access::of_box(place, extent, writes)).into_iter().for_each(&mut visit);
        }
    }

    /// The commands of a replay, or else the command itself.
    pub(crate) fn parts(&self) -> &[Self] {
        if let Self::Replay(commands) = self { &commands.commands } else { std::slice::from_ref(self) }
    }

    /// It may touch any buffer.
    pub(crate) fn is_unbounded(&self) -> bool {
        self.parts().iter().filter_map(Self::as_launch).any(|launch| launch.is_unbounded)
    }

    /// Its result is in host memory, where no later command can tell the application that it is bad.
    pub(crate) fn feeds_host(&self) -> bool {
        match self {
            Self::Launch(launch) => launch.bindings.pointers.iter().any(|it| it.writes && it.buffer.is_mirror),
            Self::Copy { to: Place::Buffer { buffer, .. }, .. }
            | Self::Fill { to: Place::Buffer { buffer, .. }, .. } => buffer.is_mirror,
            Self::Replay(replay) => replay.commands.iter().any(Self::feeds_host),
            Self::Copy { to: Place::Host { .. }, .. } | Self::Map(_) => true,
            _ => false,
        }
    }
}
