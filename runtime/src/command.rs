//! What a queue can be asked to do.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::interop::MemoryObject;
use crate::memory::Pool;
use crate::{CommandBuffer, Launch, MapAccess, Mapping, Place, Semaphore};

/// The bytes that a fill repeats.
pub type Pattern = SmallVec<[u8; 16]>;

/// One piece of work for a queue.
#[derive(Clone)]
pub enum Command {
    /// Every read, write and copy. `extent[0]` is in bytes, for images too; a plain range is `[size, 1, 1]`.
    Copy {
        from: Place,
        to: Place,
        extent: [usize; 3],
    },
    /// `extent` as for a copy. The pattern's size is a power of two.
    Fill {
        to: Place,
        extent: [usize; 3],
        pattern: Pattern,
    },
    Map(Mapping),
    Unmap(Mapping),
    Launch(Launch),
    /// With an empty wait list, it waits for all earlier commands of its queue.
    Marker,
    /// A marker that later commands of its queue wait for.
    Barrier,
    /// Waits only for its wait list.
    Nothing,
    /// Takes imported memory from the API that shares it.
    Acquire(Vec<MemoryObject>),
    /// Hands imported memory back.
    Release(Vec<MemoryObject>),
    Replay(Arc<CommandBuffer>),
    WaitSemaphores(Vec<Arc<Semaphore>>),
    SignalSemaphores(Vec<Arc<Semaphore>>),
}

impl Command {
    /// Resolves places, and makes an empty command nothing.
    pub(crate) fn simplify(&mut self, pool: &Pool) {
        match self {
            Self::Copy { extent, .. } | Self::Fill { extent, .. } if extent.contains(&0) => *self = Self::Nothing,
            Self::Launch(launch) if launch.dispatches.is_empty() => *self = Self::Nothing,
            Self::Copy { from, to, .. } => [from, to].into_iter().for_each(|place| place.resolve(pool)),
            Self::Fill { to, .. } => to.resolve(pool),
            _ => {}
        }
    }

    pub(crate) fn as_launch(&self) -> Option<&Launch> {
        if let Self::Launch(launch) = self { Some(launch) } else { None }
    }

    /// Whether it is a marker or a barrier.
    pub(crate) fn is_marker(&self) -> bool {
        matches!(self, Self::Marker | Self::Barrier)
    }

    /// Whether it ends a map that has failed. The application never had the contents, so it has nothing to give back.
    pub(crate) fn ends_a_failed_map(&self) -> bool {
        matches!(self, Self::Unmap(it) if it.event.get().is_some_and(|map| map.has_failed()))
    }

    /// Whether it only orders other commands.
    pub(crate) fn is_empty(&self) -> bool {
        self.is_marker() || matches!(self, Self::Nothing)
    }

    /// Whether it copies to or from the application's own memory.
    pub(crate) fn touches_host(&self) -> bool {
        matches!(self.as_copy(), Some((Place::Host { .. }, ..) | (_, Place::Host { .. }, _)))
    }

    /// The copy that the command makes, if it makes one.
    pub(crate) fn as_copy(&self) -> Option<(&Place, &Place, [usize; 3])> {
        match self {
            Self::Copy { from, to, extent } => Some((from, to, *extent)),
            Self::Map(it) if it.access != MapAccess::Overwrite => Some((&it.source, it.copy.as_ref()?, it.extent)),
            Self::Unmap(it) if it.access != MapAccess::Read => Some((it.copy.as_ref()?, &it.source, it.extent)),
            _ => None,
        }
    }
}
