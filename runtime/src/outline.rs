//! The public API in outline, until the modules behind it land.
#![allow(unused_variables, clippy::todo, clippy::missing_safety_doc)]

use std::ops::Range;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use clvk_compiler_bridge::*;

use crate::{Capabilities, HandleKind, Result, Workarounds};

pub type Callback = Box<dyn FnOnce() + Send>;

/// Every usable Vulkan device, GPUs first; each is its own platform. Empty (with a logged reason) if none.
pub fn devices() -> &'static [Device] {
    todo!()
}
/// Nanoseconds on the clock of all profiling times: both the host timer and the device timer.
pub fn now() -> u64 {
    todo!()
}

pub struct Device;
impl Device {
    pub fn capabilities(&self) -> &Capabilities {
        todo!()
    }
    pub fn workarounds(&self) -> &Workarounds {
        todo!()
    }
    pub fn image_formats(&self, shape: ImageShape, access: ImageAccess) -> Vec<ImageFormat> {
        todo!()
    }
}

pub struct Context;
impl Context {
    pub fn new(device: &'static Device) -> Result<Arc<Self>> {
        todo!()
    }
    pub fn device(&self) -> &'static Device {
        todo!()
    }
    /// Allocates shared virtual memory, and gives its address.
    pub fn allocate_shared(self: &Arc<Self>, size: usize, align: usize) -> Result<usize> {
        todo!()
    }
    pub fn free_shared(&self, address: usize) {
        todo!()
    }
    /// The shared allocation that holds an address, and the offset in it. SVM commands are buffer commands on it.
    pub fn find_shared(&self, address: usize) -> Option<(Arc<Buffer>, usize)> {
        todo!()
    }
}

/// The application's memory.
#[derive(Clone, Copy, Debug)]
pub struct HostMemory;
impl HostMemory {
    /// The bytes must stay valid until the command, or the object, that is given them is done.
    pub unsafe fn new(start: *mut u8, len: usize) -> Self {
        todo!()
    }
}

/// Where a new buffer or image gets its contents.
#[derive(Clone, Copy, Debug)]
pub enum Contents {
    Undefined,
    CopyOf(HostMemory),
    Use(HostMemory),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapAccess {
    Read,
    Write,
    Overwrite,
}

/// A mapped region. The caller keeps it for `Command::Unmap`.
#[derive(Clone)]
pub struct Mapping;
impl Mapping {
    pub fn pointer(&self) -> *mut u8 {
        todo!()
    }
    /// Row and slice pitch of a mapped image. For a 1D array both are the distance between layers.
    pub fn pitches(&self) -> [usize; 2] {
        todo!()
    }
}

pub struct Buffer;
impl Buffer {
    pub fn new(context: &Arc<Context>, size: usize, contents: Contents) -> Result<Arc<Self>> {
        todo!()
    }
    pub fn import(context: &Arc<Context>, size: usize, kind: HandleKind, fd: OwnedFd) -> Result<Arc<Self>> {
        todo!()
    }
    pub fn sub_buffer(self: &Arc<Self>, range: Range<usize>) -> Arc<Self> {
        todo!()
    }
    pub fn size(&self) -> usize {
        todo!()
    }
    /// In physical mode.
    pub fn device_address(&self) -> Option<u64> {
        todo!()
    }
    /// Chooses the address; `Command::Map` makes the contents appear there.
    pub fn map(self: &Arc<Self>, range: Range<usize>, access: MapAccess) -> Result<Mapping> {
        todo!()
    }
    /// Runs, latest first, when the last reference goes (commands, sub-buffers and images hold one; kernels do not).
    pub fn on_destroy(&self, callback: Callback) {
        todo!()
    }
}

/// A `cl_channel_order` and a `cl_channel_type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageFormat {
    pub order: u32,
    pub channel_type: u32,
}
impl ImageFormat {
    /// For any valid OpenCL format, supported or not; `None` for an invalid one.
    pub fn texel_bytes(self) -> Option<usize> {
        todo!()
    }
    /// One texel of a fill colour: four floats or integers, as bits.
    pub fn encode(self, colour: [u32; 4]) -> Pattern {
        todo!()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ImageDescription {
    pub shape: ImageShape,
    pub format: ImageFormat,
    /// As an OpenCL region: unused axes are 1, and layers follow the last used axis.
    pub extent: [usize; 3],
    /// Bytes between steps of `extent[1]` and of `extent[2]` in the host memory or buffer; never zero.
    /// So for a 1D array the first is OpenCL's slice pitch.
    pub pitches: [usize; 2],
}

pub struct Image;
impl Image {
    pub fn new(context: &Arc<Context>, description: ImageDescription, contents: Contents) -> Result<Arc<Self>> {
        todo!()
    }
    /// A 1D buffer image, or a 2D image over a buffer.
    pub fn over_buffer(buffer: &Arc<Buffer>, description: ImageDescription) -> Result<Arc<Self>> {
        todo!()
    }
    pub fn description(&self) -> &ImageDescription {
        todo!()
    }
    pub fn map(self: &Arc<Self>, origin: [usize; 3], region: [usize; 3], access: MapAccess) -> Result<Mapping> {
        todo!()
    }
    pub fn on_destroy(&self, callback: Callback) {
        todo!()
    }
}

/// A built program, as the runtime needs it. Kernels are named by index.
pub trait Executable: Send + Sync {
    fn kernel_count(&self) -> usize;
    fn signature(&self, kernel: usize) -> &KernelSignature;
    /// Asked once for each kernel, at its first use.
    fn usage(&self, kernel: usize) -> Result<KernelUsage>;
    /// Asked once for each variant.
    fn shader(&self, kernel: usize, variant: &Variant) -> Result<Shader>;
    fn program_data(&self) -> Result<&ProgramData>;
    /// The driver's pipeline cache data that `store_pipeline` was once given for this shader, undamaged.
    fn load_pipeline(&self, shader: &Shader) -> Option<Vec<u8>>;
    /// Called after a miss. `data` asks the driver, so call it off the launch's path, or not at all.
    fn store_pipeline(&self, shader: &Shader, data: Box<dyn FnOnce() -> Option<Vec<u8>> + Send>);
    /// Prints a finished launch's records. `lost` says that more did not fit. Must not call the runtime.
    fn print(&self, sites: &[Vec<PrintfArgument>], records: &[u32], lost: bool, program_data_address: u64);
}

/// An executable in a context: its pipelines and its variables. Make one for each successful build or link.
pub struct LoadedProgram;
impl LoadedProgram {
    pub fn new(context: &Arc<Context>, executable: Arc<dyn Executable>) -> Arc<Self> {
        todo!()
    }
}

/// The caller has checked it against the argument's kind and size.
pub enum ArgumentValue<'a> {
    Bytes(&'a [u8]),
    Null,
    /// With an offset, which is zero except for SVM and device addresses.
    Buffer(&'a Arc<Buffer>, usize),
    Local(usize),
    Image(&'a Arc<Image>),
    Sampler(SamplerState),
}

/// Unused axes have offset 0 and sizes 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: Option<[u64; 3]>,
}

/// `clone` is `clCloneKernel`.
#[derive(Clone)]
pub struct Kernel;
impl Kernel {
    pub fn new(program: &Arc<LoadedProgram>, index: usize) -> Self {
        todo!()
    }
    pub fn signature(&self) -> &KernelSignature {
        todo!()
    }
    pub fn usage(&self) -> Result<&KernelUsage> {
        todo!()
    }
    pub fn set_argument(&self, index: usize, value: ArgumentValue) {
        todo!()
    }
    /// Of variables and of the arguments set so far.
    pub fn local_bytes(&self) -> Result<u64> {
        todo!()
    }
    pub fn max_work_group_size(&self) -> u32 {
        todo!()
    }
    /// What a launch with no local size would use.
    pub fn suggested_local_size(&self, range: &NdRange) -> Result<[u32; 3]> {
        todo!()
    }
    /// Captures the arguments and compiles what is needed. Checks that all arguments are set, the local size
    /// (limits, required size, uniformity) and local memory. A global size of zero gives a launch that does nothing.
    pub fn launch(&self, range: &NdRange) -> Result<Launch> {
        todo!()
    }
}
#[derive(Clone)]
pub struct Launch;

/// One end of a copy. Pitches are the bytes between steps of the extent's second and third axis.
#[derive(Clone)]
pub enum Place {
    /// `memory` starts at the first byte that is copied.
    Host {
        memory: HostMemory,
        pitches: [usize; 2],
    },
    Buffer {
        buffer: Arc<Buffer>,
        offset: usize,
        pitches: [usize; 2],
    },
    /// `origin` is in texels, as OpenCL gives it.
    Image {
        image: Arc<Image>,
        origin: [usize; 3],
    },
}

pub type Pattern = smallvec::SmallVec<[u8; 16]>;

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
    /// With an empty wait list, these two wait for all earlier commands of the queue.
    Marker,
    Barrier,
    /// Waits only for its wait list: migration, acquire and release.
    Nothing,
    Replay(Arc<CommandBuffer>),
    WaitSemaphores(Vec<Arc<Semaphore>>),
    SignalSemaphores(Vec<Arc<Semaphore>>),
}

/// Commands that are recorded once, and run in this order. None may touch host memory.
pub struct CommandBuffer;
impl CommandBuffer {
    pub fn new(context: &Arc<Context>, commands: Vec<Command>) -> Result<Arc<Self>> {
        todo!()
    }
}

/// A binary semaphore.
pub struct Semaphore;
impl Semaphore {
    pub fn new(context: &Arc<Context>, export: Option<HandleKind>) -> Result<Arc<Self>> {
        todo!()
    }
    /// Replaces the payload. `None` is a sync file that is already signalled.
    pub fn import(&self, kind: HandleKind, fd: Option<OwnedFd>) -> Result<()> {
        todo!()
    }
    pub fn export(&self, kind: HandleKind) -> Result<Option<OwnedFd>> {
        todo!()
    }
    pub fn is_signalled(&self) -> bool {
        todo!()
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct QueueProperties {
    pub out_of_order: bool,
    pub profiling: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Submission<'a> {
    pub wait_for: &'a [Arc<Event>],
    pub blocking: bool,
    pub wants_event: bool,
}

pub struct Queue;
impl Queue {
    pub fn new(context: &Arc<Context>, properties: QueueProperties) -> Arc<Self> {
        todo!()
    }
    pub fn properties(&self) -> QueueProperties {
        todo!()
    }
    /// Finishes the queue first.
    pub fn set_properties(&self, properties: QueueProperties) -> Result<()> {
        todo!()
    }
    /// Gives an event if one is wanted. A blocking command that fails gives the error instead.
    pub fn enqueue(&self, command: Command, submission: Submission) -> Result<Option<Arc<Event>>> {
        todo!()
    }
    pub fn flush(&self) -> Result<()> {
        todo!()
    }
    pub fn finish(&self) -> Result<()> {
        todo!()
    }
}

/// OpenCL's execution status: 3 (queued) down to 0 (complete), or a negative error code.
pub type Status = i32;

#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    pub queued: u64,
    pub submitted: u64,
    pub started: u64,
    pub ended: u64,
}

pub struct Event;
impl Event {
    pub fn user(context: &Arc<Context>) -> Arc<Self> {
        todo!()
    }
    /// Ends a user event; `InvalidOperation` the second time.
    pub fn set_status(&self, status: Status) -> Result<()> {
        todo!()
    }
    pub fn status(&self) -> Status {
        todo!()
    }
    /// Flushes, and waits; `WaitListFailed` if the event failed.
    pub fn wait(&self) -> Result<()> {
        todo!()
    }
    /// Runs when the status is `status` or lower, with no lock held. It is given `status`, or the error code.
    pub fn on_status(&self, status: Status, callback: Box<dyn FnOnce(Status) + Send>) {
        todo!()
    }
    /// Of a complete command of a profiling queue.
    pub fn times(&self) -> Option<Times> {
        todo!()
    }
}
