//! Kernels of our own for copies and fills. A GPU's copy engine moves a tenth as much as its cores do, and takes
//! microseconds for each row of a rectangle.

use std::sync::{Arc, Once};

use clvk_compiler_bridge::Optimisations;
use parking_lot::Mutex;

use super::levels::Direction;
use crate::boxes::{reach, volume};
use crate::kernel::OwnProgram;
use crate::memory::Pool;
use crate::vulkan::Gpu;
use crate::{ArgumentValue, Buffer, Command, DeviceKind, Image, Kernel, Launch, NdRange, Place, Result};

/// The least that Vulkan allows.
const GROUP_SIZE: u64 = 128;
/// A kernel saves about this on a small job, this on each row of a copy, and a microsecond on this many bytes.
const MICROSECONDS_A_JOB: usize = 2;
const MICROSECONDS_A_ROW: usize = 2;
const BYTES_A_MICROSECOND: usize = 64 << 10;
/// Compiling takes milliseconds of another core, so it waits until kernels would have saved this much.
const BREAK_EVEN_MICROSECONDS: usize = 8;
const COMPILE_MICROSECONDS: usize = 5000;
/// In a shorter row, most vectors would be partial.
const SHORTEST_SHIFTED_ROW: usize = 128;
/// A smaller transfer over the bus is not worth a level of its own.
const LEAST_OVERLAPPED_BYTES: usize = 1 << 20;
const BUS_GROUP_SIZE: u64 = 256;
const LONGEST_ROW_FOR_A_CPU: usize = 8;
const FEWEST_ROWS_FOR_A_CPU: usize = 4096;

pub(crate) struct Helpers {
    pool: Arc<Pool>,
    program: Arc<OwnProgram>,
    expects_reads: Once,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    kernels: Vec<Kernel>,
    missed_microseconds: usize,
}

/// A box of bytes in a buffer.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub buffer: &'a Arc<Buffer>,
    pub offset: usize,
    pub pitches: [usize; 2],
}

/// A box of an image.
#[derive(Clone, Copy)]
pub(super) struct Texels<'a> {
    pub image: &'a Arc<Image>,
    pub origin: [usize; 3],
}

impl Rows<'_> {
    /// The part of the buffer that holds the box, which is all that is bound and tracked, and the box's offset in it.
    fn narrowed(self, extent: [usize; 3]) -> (Arc<Buffer>, usize) {
        let lead = self.offset % self.buffer.pool.capabilities().buffer_alignment as usize;
        (self.buffer.internal_part(self.offset - lead..self.offset + reach(self.pitches, extent)), lead)
    }
}

fn set_words<const N: usize>(kernel: &Kernel, index: usize, words: &[usize; N]) {
    kernel.set_argument(index, ArgumentValue::Bytes(words.map(|word| (word as u32).to_le_bytes()).as_flattened()));
}

/// Whole work-groups that cover a box.
fn covering(size: [usize; 3]) -> NdRange {
    let width = if size[0] as u64 >= GROUP_SIZE || size[1] == 1 {
        GROUP_SIZE
    } else if size[0] > 2 {
        8
    } else {
        1
    };
    let local = [width, GROUP_SIZE / width, 1];
    let global = std::array::from_fn(|axis| (size[axis] as u64).next_multiple_of(local[axis]));
    NdRange { dimensions: 3, offset: [0; 3], global, local: Some(local) }
}

impl Helpers {
    pub fn new(pool: &Arc<Pool>) -> Arc<Self> {
        let program = OwnProgram::new(include_bytes!("helpers.cl"), pool.capabilities());
        Arc::new(Self { pool: pool.clone(), program, expects_reads: Once::new(), state: Mutex::default() })
    }

    /// A discrete GPU's results come back through copies, so their kernels are compiled while the application fills its
    /// first buffers. That also starts the driver's compiler, whose first pipeline is slow.
    pub fn expect_reads(&self, gpu: &'static Gpu) {
        let device = self.pool.capabilities();
        if device.identity.kind == DeviceKind::DiscreteGpu && device.target.tuning.allows(Optimisations::COMPILE_AHEAD)
        {
            let compile = |name| self.program.compile_ahead(gpu, name, covering([1; 3]));
            self.expects_reads.call_once(|| ["copy_vectors", "copy_words"].into_iter().for_each(compile));
        }
    }

    pub(super) fn close(&self) {
        self.state.lock().kernels.clear();
    }

    fn prefers_vulkan(&self) -> bool {
        self.pool.device.tuning().prefers_vulkan_copies
    }

    /// The most bytes that a kernel's box may reach over.
    pub(super) fn max_reach(&self) -> usize {
        self.pool.capabilities().max_storage_range as usize / 2
    }

    fn can_bind(&self, rows: Rows, extent: [usize; 3]) -> bool {
        rows.buffer.is_aligned() && reach(rows.pitches, extent) <= self.max_reach()
    }

    /// `None` if Vulkan's own copy is the better. Rows that follow one another have been joined.
    pub(super) fn copy(
        &self,
        from: Rows,
        to: Rows,
        extent @ [width, height, depth]: [usize; 3],
    ) -> Result<Option<Launch>> {
        let device = self.pool.capabilities();
        let steps = [from, to].map(|rows| {
            [rows.offset, rows.pitches[0] * usize::from(height > 1), rows.pitches[1] * usize::from(depth > 1)]
        });
        let (name, unit) = match steps.as_flattened().iter().fold(width, |all, step| all | step).trailing_zeros() {
            0..2 if width >= SHORTEST_SHIFTED_ROW => ("copy_shifted", 1),
            0..2 => ("copy_bytes", 1),
            2..4 => ("copy_words", 4),
            _ => ("copy_vectors", 16),
        };
        let crosses_bus =
            !device.unified_memory && (from.buffer.is_shared_with_host() || to.buffer.is_shared_with_host());
        let is_engine_better = (crosses_bus && width > BYTES_A_MICROSECOND) || (unit == 1 && !device.target.storage8);
        let fits = [from, to].iter().all(|rows| self.can_bind(*rows, extent));
        let is_cpu_better =
            self.prefers_vulkan() && (width > LONGEST_ROW_FOR_A_CPU || height * depth < FEWEST_ROWS_FOR_A_CPU);
        if !fits || is_cpu_better || (is_engine_better && height * depth == 1) {
            return Ok(None);
        }
        self.launch(name, MICROSECONDS_A_ROW * (height * depth - 1) + volume(extent) / BYTES_A_MICROSECOND, |kernel| {
            let ends = [to, from].map(|rows| (rows.narrowed(extent), rows.pitches));
            for (index, ((buffer, offset), pitches)) in ends.iter().enumerate() {
                kernel.set_argument(index, ArgumentValue::Buffer(buffer, 0));
                set_words(kernel, 2 + index, &[offset / unit, pitches[0] / unit, pitches[1] / unit, 0]);
            }
            set_words(kernel, 4, &[width / unit, height]);
            let items = if name == "copy_shifted" { width.div_ceil(16) + 1 } else { width / unit };
            (covering([items, height, depth]), ends)
        })
    }

    /// Which way a copy crosses the bus, if it is one that [`Self::copy_over_bus`] can overlap with other work.
    pub(super) fn crossing(&self, from: &Buffer, to: &Buffer, extent: [usize; 3]) -> Option<Direction> {
        let is_large = extent[0] >= LEAST_OVERLAPPED_BYTES && extent[0] == volume(extent);
        match [from, to].map(Buffer::is_shared_with_host) {
            _ if !is_large || self.pool.device.tuning().bus_copy_groups == 0 => None,
            [true, false] => Some(Direction::Upload),
            [false, true] => Some(Direction::Download),
            _ => None,
        }
    }

    pub(super) fn bus_direction(&self, command: &Command) -> Option<Direction> {
        let (Place::Buffer { buffer: from, .. }, Place::Buffer { buffer: to, .. }, extent) = command.as_copy()? else {
            return None;
        };
        self.crossing(from, to, extent)
    }

    /// A copy by just enough work-items to fill the bus. The copy engine runs alone, but this leaves the other
    /// direction and most of the cores to other commands.
    pub(super) fn copy_over_bus(&self, from: Rows, to: Rows, bytes: usize) -> Result<Option<Launch>> {
        let extent = [bytes, 1, 1];
        if !(from.offset | to.offset | bytes).is_multiple_of(16)
            || !self.can_bind(from, extent)
            || !self.can_bind(to, extent)
        {
            return Ok(None);
        }
        self.launch("copy_narrowly", bytes / BYTES_A_MICROSECOND, |kernel| {
            let [(to, to_offset), (from, from_offset)] = [to, from].map(|rows| rows.narrowed(extent));
            kernel.set_argument(0, ArgumentValue::Buffer(&to, 0));
            kernel.set_argument(1, ArgumentValue::Buffer(&from, 0));
            set_words(kernel, 2, &[to_offset / 16, from_offset / 16]);
            set_words(kernel, 3, &[bytes / 16]);
            let global = [u64::from(self.pool.device.tuning().bus_copy_groups) * BUS_GROUP_SIZE, 1, 1];
            (NdRange { dimensions: 1, offset: [0; 3], global, local: Some([BUS_GROUP_SIZE, 1, 1]) }, [to, from])
        })
    }

    /// Between rows and the texels of an image whose format they have. `None` if Vulkan's own copy is the better.
    pub(super) fn exchange(
        &self,
        rows: Rows,
        Texels { image, origin }: Texels,
        extent @ [width, height, _]: [usize; 3],
        inwards: bool,
    ) -> Result<Option<Launch>> {
        let crosses_bus = rows.buffer.is_shared_with_host() && volume(extent) > BYTES_A_MICROSECOND;
        if image.bits_variant().is_none() || crosses_bus || !self.can_bind(rows, extent) {
            return Ok(None);
        }
        let unit = image.texel_bytes;
        let name = format!("{}_texels_{unit}", if inwards { "to" } else { "from" });
        self.launch(&name, volume(extent) / BYTES_A_MICROSECOND, |kernel| {
            let (buffer, offset) = rows.narrowed(extent);
            kernel.set_argument(0, ArgumentValue::Image(image));
            kernel.set_argument(1, ArgumentValue::Buffer(&buffer, 0));
            set_words(kernel, 2, &[offset / unit, rows.pitches[0] / unit]);
            set_words(kernel, 3, &[origin[0], origin[1], width / unit, height]);
            (covering([width / unit, height, 1]), buffer)
        })
    }

    /// `None` if Vulkan's own fill is the better. `bytes` is within the most reach.
    pub(super) fn fill(
        &self,
        buffer: &Arc<Buffer>,
        offset: usize,
        bytes: usize,
        pattern: [u8; 16],
    ) -> Result<Option<Launch>> {
        if self.prefers_vulkan() {
            return Ok(None);
        }
        self.launch("fill", bytes / BYTES_A_MICROSECOND, |kernel| {
            let (part, start) = Rows { buffer, offset, pitches: [0; 2] }.narrowed([bytes, 1, 1]);
            kernel.set_argument(0, ArgumentValue::Buffer(&part, 0));
            kernel.set_argument(1, ArgumentValue::Bytes(&pattern));
            set_words(kernel, 2, &[start]);
            set_words(kernel, 3, &[start + bytes]);
            (covering([(start % 16 + bytes).div_ceil(16), 1, 1]), part)
        })
    }

    /// `set_up` gives the range, and the buffers that it made, since a kernel does not keep its arguments alive.
    fn launch<T>(
        &self,
        name: &str,
        saving: usize,
        set_up: impl FnOnce(&Kernel) -> (NdRange, T),
    ) -> Result<Option<Launch>> {
        let mut state = self.state.lock();
        if state.kernels.is_empty() {
            state.missed_microseconds += MICROSECONDS_A_JOB + saving;
            if state.missed_microseconds < BREAK_EVEN_MICROSECONDS && !self.program.is_built() {
                return Ok(None);
            }
            state.kernels = self.program.kernels(&self.pool)?;
        }
        let Some(kernel) = state.kernels.iter().find(|kernel| kernel.signature().name == name) else { return Ok(None) };
        let (range, _arguments) = set_up(kernel);
        // The stream is locked, so a compile is waited for only where Vulkan's own command would keep it longer.
        if saving > COMPILE_MICROSECONDS { kernel.launch(&range).map(Some) } else { kernel.launch_if_ready(&range) }
    }
}
