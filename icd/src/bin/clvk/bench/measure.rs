//! The benchmark's figures. Each workload's result is checked, so that a driver cannot gain by being wrong.

use std::ffi::OsStr;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use bytemuck::bytes_of;
use opencl_sys::CL_DEVICE_NAME;
use serde::{Deserialize, Serialize};

use crate::opencl::{Argument, Kernel, Memory, OpenCl, Session};

const SOURCE: &str = "
kernel void copy(global const uint4 *from, global uint4 *to) { to[get_global_id(0)] = from[get_global_id(0)]; }
kernel void count(global uint *total, uint step) { *total += step; }
#define CHAINS(name, T) \
    kernel void name(global uint *out, T factor, T term) { \
        T##4 a = (T##4)(0, 1, 2, 3) + (T)(get_global_id(0) & 255), b = a + (T)4; \
        for (int round = 0; round < 256; round++) a = a * factor + term, b = b * factor + term; \
        out[get_global_id(0)] = a.x + a.y + a.z + a.w + b.x + b.y + b.z + b.w; \
    }
CHAINS(floats, float)
CHAINS(integers, uint)";

/// Larger than a phone's caches, and within every device's largest buffer.
const WORDS: usize = 16 << 20;

type Figure = fn(&Bench) -> Result<f64>;

pub const FIGURES: [(&str, Figure); 8] = [
    ("copy by a kernel, GB/s", |bench| bench.copy()),
    ("write from the host, GB/s", |bench| bench.transfer(true)),
    ("read to the host, GB/s", |bench| bench.transfer(false)),
    ("float arithmetic, GFLOP/s", |bench| bench.arithmetic("floats", bytes_of(&1_f32))),
    ("integer arithmetic, GOP/s", |bench| bench.arithmetic("integers", bytes_of(&1_u32))),
    ("launch and wait, us", |bench| bench.launches(true)),
    ("launch in a series, us", |bench| bench.launches(false)),
    ("build and first launch, ms", |bench| bench.build()),
];

#[derive(Serialize, Deserialize)]
pub struct Measured {
    pub platform: String,
    pub device: String,
    /// The results, in the order of [`FIGURES`].
    pub figures: Vec<f64>,
}

pub struct Bench {
    session: Session,
    sample: Duration,
    values: Vec<u32>,
    buffers: [Memory; 2],
}

pub fn measure(library: &OsStr, platform: usize, sample: Duration) -> Result<Measured> {
    let library = OpenCl::open(library)?;
    let (session, values): (_, Vec<u32>) = (library.open_platform(platform)?, (0..WORDS as u32).collect());
    let buffers = [session.buffer(&values)?, session.buffer(&vec![0_u32; WORDS])?];
    let (platform, device) = (library.platforms()?.swap_remove(platform).name, session.device_text(CL_DEVICE_NAME)?);
    let bench = Bench { session, sample, values, buffers };
    let figures = FIGURES.iter().map(|&(name, figure)| figure(&bench).context(name));
    Ok(Measured { platform, device, figures: figures.collect::<Result<_>>()? })
}

impl Bench {
    fn kernel(&self, name: &str) -> Result<Kernel> {
        self.session.build(SOURCE, "")?.kernel(name)
    }

    /// The seconds for one step: the best of three samples, after a step that is not timed.
    fn time(&self, mut step: impl FnMut() -> Result<()>) -> Result<f64> {
        let mut run = |steps: u32| {
            let start = Instant::now();
            (0..steps).try_for_each(|_| step()).and_then(|()| self.session.finish()).map(|()| start.elapsed())
        };
        let mut steps = 1;
        run(steps)?;
        let mut best = run(steps)?;
        while best < self.sample {
            steps *= 2;
            best = run(steps)?;
        }
        Ok(best.min(run(steps)?).min(run(steps)?).as_secs_f64() / f64::from(steps))
    }

    fn copy(&self) -> Result<f64> {
        let (kernel, arguments) = (self.kernel("copy")?, self.buffers.each_ref().map(Argument::Memory));
        let seconds = self.time(|| self.session.run(&kernel, &(WORDS / 4).into(), &arguments))?;
        ensure!(self.session.read::<u32>(&self.buffers[1])? == self.values, "the copy is wrong");
        Ok((2 * 4 * WORDS) as f64 / seconds / 1e9)
    }

    fn transfer(&self, is_write: bool) -> Result<f64> {
        let (session, buffer, mut found) = (&self.session, &self.buffers[0], vec![1_u32; WORDS]);
        let seconds = self.time(|| {
            if is_write { session.write(buffer, 0, &self.values) } else { session.read_into(buffer, &mut found) }
        })?;
        ensure!(is_write || found == self.values, "what was read is not what was written");
        Ok((4 * WORDS) as f64 / seconds / 1e9)
    }

    /// Eight chains of 256 multiplications and additions. With a factor and a term of one, floats stay exact.
    fn arithmetic(&self, name: &str, one: &[u8]) -> Result<f64> {
        const ITEMS: usize = 1 << 20;
        let (kernel, out) = (self.kernel(name)?, self.session.buffer(&vec![0_u32; ITEMS])?);
        let arguments = [Argument::Memory(&out), Argument::Value(one), Argument::Value(one)];
        let seconds = self.time(|| self.session.run(&kernel, &ITEMS.into(), &arguments))?;
        let is_right = (0..).zip(self.session.read::<u32>(&out)?).all(|(id, sum)| sum == 8 * (id % 256 + 256) + 28);
        ensure!(is_right, "the sums are wrong");
        Ok(ITEMS as f64 * f64::from(8 * 256 * 2) / seconds / 1e9)
    }

    fn launches(&self, waits: bool) -> Result<f64> {
        let (kernel, total, mut launched) = (self.kernel("count")?, self.session.buffer(&[0_u32])?, 0);
        let (range, arguments) = (1.into(), [Argument::Memory(&total), Argument::Value(bytes_of(&1_u32))]);
        let seconds = self.time(|| {
            launched += 1;
            self.session.run(&kernel, &range, &arguments)?;
            if waits { self.session.finish() } else { Ok(()) }
        })?;
        ensure!(self.session.read::<u32>(&total)? == [launched], "a launch was lost");
        Ok(seconds * 1e6)
    }

    /// A constant from the clock makes each program new to every cache, the Vulkan driver's included.
    fn build(&self) -> Result<f64> {
        let (total, mut expected) = (self.session.buffer(&[0_u32])?, 0_u32);
        let seconds = self.time(|| {
            let fresh = SystemTime::UNIX_EPOCH.elapsed()?.subsec_nanos();
            expected = expected.wrapping_add(fresh);
            let source = format!("kernel void add(global uint *total) {{ *total += {fresh}u; }}");
            self.session.run(
                &self.session.build(&source, "")?.kernel("add")?,
                &1.into(),
                &[Argument::Memory(&total)],
            )?;
            self.session.finish()
        })?;
        ensure!(self.session.read::<u32>(&total)? == [expected], "the sum is wrong");
        Ok(seconds * 1e3)
    }
}
