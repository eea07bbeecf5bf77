//! Memory that OpenCL shares with Android, OpenGL or another device.

mod hardware_buffer;
mod implicit;
pub mod opengl;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

pub use hardware_buffer::HardwareBuffer;
pub use implicit::ImplicitImport;
use parking_lot::Mutex;

use crate::access::{Access, Memory};
use crate::{Buffer, Command, Image, MapAccess, Mapping, Place, Result};

/// A buffer or an image.
#[derive(Clone)]
pub enum MemoryObject {
    Buffer(Arc<Buffer>),
    Image(Arc<Image>),
}

/// Part of a hand-over, which starts when the part before it is complete.
#[expect(clippy::large_enum_variant, reason = "nearly all steps are commands")]
pub enum Step {
    Command(Command),
    /// Work that calls another API, on one of the library's threads.
    Host(Box<dyn FnOnce() -> Result<()> + Send>),
}

impl MemoryObject {
    pub(crate) fn memory(&self) -> Memory<'_> {
        match self {
            Self::Buffer(buffer) => Memory::Buffer(buffer),
            Self::Image(image) => Memory::Image(image),
        }
    }

    /// Its start, and its extent in bytes.
    fn whole(&self) -> (Place, [usize; 3]) {
        match self {
            Self::Buffer(buffer) => (Place::linear(buffer, 0, [buffer.size(), 1, 1]), [buffer.size(), 1, 1]),
            Self::Image(image) => {
                (Place::Image { image: image.clone(), origin: [0; 3] }, image.in_bytes(image.description().extent))
            }
        }
    }

    fn map(&self, access: MapAccess) -> Result<Mapping> {
        match self {
            Self::Buffer(buffer) => buffer.map(0..buffer.size(), access),
            Self::Image(image) => image.map([0; 3], image.description().extent, access),
        }
    }

    fn holds_buffer(&self, part: &Arc<Buffer>) -> bool {
        matches!(self, Self::Buffer(buffer) if Arc::ptr_eq(buffer, part.root()))
    }

    fn holds_image(&self, view: &Arc<Image>) -> bool {
        view.buffer.as_ref().is_some_and(|buffer| self.holds_buffer(buffer))
            || matches!(self, Self::Image(image) if Arc::ptr_eq(image, view.root()))
    }

    /// `None` if the command leaves this alone, and otherwise whether it may write it.
    fn use_by(&self, command: &Command) -> Option<bool> {
        let holds = |memory: Memory| match memory {
            Memory::Buffer(buffer) => self.holds_buffer(buffer),
            Memory::Image(image) => self.holds_image(image),
        };
        let mut writes = None;
        for part in command.parts().iter().filter(|it| !matches!(it, Command::Acquire(_) | Command::Release(_))) {
            // A kernel that follows stored pointers may write through any of its buffers.
            let use_of = |access: Access| holds(access.memory).then(|| access.writes || part.is_unbounded());
            part.for_each_access(|access| writes = writes.max(use_of(access)));
        }
        writes
    }
}

/// Shared memory that must know when a command uses it.
trait Watch: Send + Sync {
    fn memory(&self) -> &MemoryObject;

    /// Hears of a command as it is enqueued, and gives the commands that must come before and after it.
    fn around_use(&self, writes: bool) -> [Vec<Command>; 2];
}

/// A context's shared memory of that kind.
#[derive(Default)]
pub struct Watched {
    /// Spares the commands of all other contexts the lock.
    ever_used: AtomicBool,
    all: Mutex<Vec<Weak<dyn Watch>>>,
}

impl Watched {
    fn add<T: Watch + 'static>(&self, memory: T) -> Arc<T> {
        let memory = Arc::new(memory);
        let mut all = self.all.lock();
        all.retain(|it| it.strong_count() > 0);
        all.push(Arc::<T>::downgrade(&memory));
        self.ever_used.store(true, Relaxed);
        memory
    }

    /// The commands that must come before and after this one, if there are any.
    #[inline]
    pub fn around(&self, command: &Command) -> Option<[Vec<Command>; 2]> {
        self.ever_used.load(Relaxed).then(|| self.find_around(command))?
    }

    fn find_around(&self, command: &Command) -> Option<[Vec<Command>; 2]> {
        let live: Vec<_> = self.all.lock().iter().filter_map(Weak::upgrade).collect();
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for [first, last] in live.iter().filter_map(|it| Some(it.around_use(it.memory().use_by(command)?))) {
            before.extend(first);
            after.extend(last);
        }
        (!before.is_empty()).then_some([before, after])
    }
}

/// The copy from `outside` to `own`, or the other way, of a box that both hold.
fn copy(outside: Place, own: Place, extent: [usize; 3], is_inward: bool) -> Command {
    let (from, to) = if is_inward { (outside, own) } else { (own, outside) };
    Command::Copy { from, to, extent }
}
