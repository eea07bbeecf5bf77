//! Sixteen threads enqueue, build, release and wait at random. `LOAD_SECONDS` makes the run longer.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use clvk_tests::{Arg, Buffer, Cl, Event, Program, Queue, output_of, process, processes, tests, usage, vulkan};
use fastrand::Rng;

tests!([Physical, Discrete, Android7]: many_threads_get_right_results);
processes!(run_rounds);

const THREADS: u64 = 16;
const STEPS: usize = 25;

fn build(cl: &Cl, factor: u32) -> Program {
    let source =
        "kernel void step(global uint *v, uint add) { v[get_global_id(0)] = v[get_global_id(0)] * FACTOR + add; }";
    cl.build(source, &format!("-DFACTOR={factor}u"))
}

/// A buffer, what it must hold, and the last command on it.
struct Tracked {
    buffer: Buffer,
    model: Vec<u32>,
    last: Event,
}

impl Tracked {
    fn new(cl: &Cl, random: &mut Rng) -> Self {
        let bits = random.u32(1..15);
        let model: Vec<u32> = (0..random.usize(1..1 << bits)).map(|_| random.u32(..)).collect();
        Self { buffer: cl.buffer(&model), model, last: cl.queue.try_marker(&[]).unwrap() }
    }

    fn check(&self, queue: &Queue) {
        self.last.try_wait().unwrap();
        assert!(queue.try_read::<u32>(&self.buffer, 0, self.model.len()).unwrap() == self.model, "a buffer is wrong");
    }
}

/// Threads trade buffers through `shelf`, with commands on them still pending in other queues.
fn work(cl: &Cl, shared_program: &Program, shelf: &Mutex<Vec<Tracked>>, mut random: Rng) {
    let own_queue = cl.new_queue(0);
    let (mut kernel, mut factor) = (shared_program.kernel("step"), 3);
    let mut held = Tracked::new(cl, &mut random);
    for _ in 0..STEPS {
        let queue = if random.bool() { &own_queue } else { &cl.queue };
        let (size, value) = (4 * held.model.len(), random.u32(..));
        match random.u32(0..40) {
            0 => {
                factor = random.u32(4..12);
                kernel = build(cl, factor).kernel("step");
            }
            1..4 => held = Tracked::new(cl, &mut random),
            4..10 => held.check(queue),
            10..12 => {
                held.last = queue.try_fill((&held.buffer, 0), value, size, &[&held.last]).unwrap();
                held.model.fill(value);
            }
            12..16 => {
                let copy = cl.try_allocate(0, size).unwrap();
                held.last = queue.try_copy((&held.buffer, 0), (&copy, 0), size, &[&held.last]).unwrap();
                held.buffer = copy;
            }
            16..19 => {
                held.last.try_wait().unwrap();
                held.last =
                    queue.try_map((&held.buffer, 0), 4, |bytes| bytes.copy_from_slice(&value.to_ne_bytes())).unwrap();
                held.model[0] = value;
            }
            19..25 => {
                let mut shelf = shelf.lock().unwrap();
                shelf.push(held);
                held = shelf.remove(0);
            }
            _ => {
                kernel.set_args(&[Arg::Buffer(&held.buffer), Arg::value(value)]);
                held.last = queue.try_launch(&kernel, held.model.len(), &[&held.last]).unwrap();
                held.model.iter_mut().for_each(|word| *word = word.wrapping_mul(factor).wrapping_add(value));
            }
        }
        queue.try_flush().unwrap();
    }
    held.check(&own_queue);
}

fn round(cl: &Cl, number: u64) {
    let program = build(cl, 3);
    let mut random = Rng::with_seed(number);
    let shelf = Mutex::new(vec![Tracked::new(cl, &mut random), Tracked::new(cl, &mut random)]);
    std::thread::scope(|scope| {
        for random in (0..THREADS).map(|_| random.fork()) {
            scope.spawn(|| work(cl, &program, &shelf, random));
        }
    });
    shelf.into_inner().unwrap().iter().for_each(|tracked| tracked.check(&cl.queue));
}

/// What is resident includes what the C allocator holds free, which settles only slowly with so many threads.
fn memory_use() -> String {
    // SAFETY: `mallinfo2` has no preconditions.
    let heap = unsafe { libc::mallinfo2() };
    format!("{} kB resident, {} kB allocated", usage::resident_kilobytes(), (heap.uordblks + heap.hblkhd) / 1024)
}

fn run_rounds() {
    let seconds = std::env::var("LOAD_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
    let start = Instant::now();
    round(&Cl::open(), 0);
    let baseline = vulkan::live_objects();
    let cl = Cl::open();
    for number in 1.. {
        round(&cl, number);
        let is_last = start.elapsed() >= Duration::from_secs(seconds);
        if number.is_power_of_two() || number % 500 == 0 || is_last {
            println!("round {number}, {} s: {}", start.elapsed().as_secs(), memory_use());
        }
        if is_last {
            break;
        }
    }
    drop(cl);
    vulkan::assert_live_objects_at_most(baseline, "with the context released");
}

fn many_threads_get_right_results() {
    output_of(&mut process(run_rounds));
}
