//! What every workload needs: a device, sizes to suit it, and a way to time.

use std::fmt::Debug;
use std::time::{Duration, Instant};

use clvk_tests::sys::*;
use clvk_tests::{Arg, Cl, Kernel, Range};

const RUNS: std::ops::RangeInclusive<usize> = 3..=101;
const TIME_FOR_RUNS: Duration = Duration::from_millis(40);
const TIME_TO_WARM_UP: Duration = Duration::from_millis(1500);

pub struct Workload {
    pub name: String,
    pub extension: Option<&'static str>,
    pub run: Box<dyn Fn(&Bench) -> Duration>,
}

impl Workload {
    pub fn new(name: impl Into<String>, run: impl Fn(&Bench) -> Duration + 'static) -> Self {
        Self { name: name.into(), extension: None, run: Box::new(run) }
    }

    pub fn needing(self, extension: Option<&'static str>) -> Self {
        Self { extension, ..self }
    }

    /// `run` takes the side of a square: 48, where overheads count, and then one where bandwidth does.
    pub fn small_and_large(name: &str, run: fn(&Bench, usize) -> Duration) -> [Self; 2] {
        [
            Self::new(format!("{name}/small"), move |bench| run(bench, 48)),
            Self::new(format!("{name}/large"), move |bench| run(bench, bench.side)),
        ]
    }
}

pub struct Bench {
    pub cl: Cl,
    /// Of a square large enough to fill the device. A multiple of 16, but no power of two.
    pub side: usize,
}

impl Bench {
    pub fn open() -> Self {
        let cl = Cl::open();
        let is_gpu = cl.device_info::<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU != 0;
        let is_discrete = cl.device_info::<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_FALSE;
        let side = match (is_gpu, is_discrete) {
            (true, true) => 2832,
            (true, false) => 912,
            (false, _) => 192,
        };
        Self { cl, side }
    }

    /// A GPU's clock falls while it is idle, and takes a good part of a second to rise again.
    pub fn warm_up(&self) {
        let value = self.cl.buffer(&[3u32]);
        let source = "kernel void run(global uint *x) { uint y = *x; for (int i = 0; i < 2000; i++) y += y * y; if (y == 1) *x = 0; }";
        let (kernel, start) = (self.kernel(source, &[Arg::Buffer(&value)]), Instant::now());
        while start.elapsed() < TIME_TO_WARM_UP {
            self.launch(&kernel, self.side * self.side);
            self.cl.queue.finish();
        }
    }

    /// The kernel `run` of this source, with its arguments set.
    pub fn kernel(&self, source: &str, args: &[Arg]) -> Kernel {
        let mut kernel = self.cl.build(source, "").kernel("run");
        kernel.set_args(args);
        kernel
    }

    /// The median time of `work` and a wait for the queue, after one run that is not measured.
    pub fn time(&self, mut work: impl FnMut()) -> Duration {
        let mut run = || {
            let start = Instant::now();
            work();
            self.cl.queue.finish();
            start.elapsed()
        };
        run();
        let start = Instant::now();
        let mut times = Vec::new();
        while times.len() < *RUNS.start() || (times.len() < *RUNS.end() && start.elapsed() < TIME_FOR_RUNS) {
            times.push(run());
        }
        times.sort_unstable();
        times[times.len() / 2]
    }

    pub fn launch(&self, kernel: &Kernel, range: impl Into<Range>) {
        self.cl.queue.try_launch(kernel, range, &[]).expect("launching");
    }

    pub fn time_kernel(&self, kernel: &Kernel, range: impl Into<Range>) -> Duration {
        let range = range.into();
        self.time(|| self.launch(kernel, range.clone()))
    }
}

/// Data that differs from word to word, and that a check can compute again.
pub fn word(index: usize) -> u32 {
    let product = (index as u32).wrapping_mul(0x9e37_79b1);
    product ^ product >> 15
}

pub fn words(count: usize) -> Vec<u32> {
    (0..count).map(word).collect()
}

/// About a thousand indices, the first and the last among them.
fn samples(count: usize) -> impl Iterator<Item = usize> {
    (0..count).step_by((count / 1000) | 1).chain([count - 1])
}

pub fn expect<T: PartialEq + Debug>(results: &[T], expected: impl Fn(usize) -> T) {
    for index in samples(results.len()) {
        assert_eq!(results[index], expected(index), "at {index}");
    }
}

/// `tolerance` is relative, and absolute below 1.
pub fn expect_near(results: &[f32], tolerance: f64, expected: impl Fn(usize) -> f64) {
    for index in samples(results.len()) {
        let (result, expected) = (f64::from(results[index]), expected(index));
        assert!((result - expected).abs() <= tolerance * expected.abs().max(1.0), "{result} for {expected} at {index}");
    }
}
