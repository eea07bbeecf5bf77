//! Random commands over several queues must give what running them one by one on the host gives.
//!
//! A command waits for earlier ones only where OpenCL needs that to make the result certain, so everything else is
//! free to be reordered or to overlap. Synchronisation validation sees a missing barrier even where timing hides it.

use std::ops::Range;
use std::ptr::null_mut;

use clvk_tests::cl::{create, enqueue};
use clvk_tests::sys::*;
use clvk_tests::{Arg, Buffer, Cl, Event, Kernel, Program, Queue, cl, output_of, process, processes, tests, vulkan};
use fastrand::Rng;

tests!(random_commands_match_a_sequential_model);
tests!([Physical, Android11]: threads_match_the_model_on_several_lanes);
processes!(run_worlds_in_threads);

const SEEDS: u64 = 12;
const THREADS: u64 = 4;
const STEPS: usize = 250;
const ROUND_STEPS: usize = 10;
/// In words. The last is past the sizes that are staged on unified memory, or copied under the stream's lock.
const ROOT_SIZES: [usize; 4] = [512, 512, 2048, 160_000];
/// A multiple of every device's sub-buffer alignment, in words.
const ALIGNMENT: usize = 64;
const HOST_AREAS: usize = 2;
const QUEUES: [cl_command_queue_properties; 4] =
    [0, 0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE];

const SOURCE: &str = "
    kernel void mix_into(global uint *to, uint to_start, global const uint *from, uint from_start, uint salt) {
        size_t i = get_global_id(0);
        to[to_start + i] = to[to_start + i] * 3 + from[from_start + i] + salt;
    }";

/// Words of a root buffer or, numbered after those, of an area of host memory.
#[derive(Clone)]
struct Words {
    memory: usize,
    range: Range<usize>,
}

impl Words {
    fn overlaps(&self, other: &Self) -> bool {
        self.memory == other.memory && self.range.start < other.range.end && other.range.start < self.range.end
    }
}

/// A buffer or sub-buffer.
struct View {
    buffer: Buffer,
    words: Words,
}

struct Issued {
    queue: usize,
    event: Event,
    touched: Vec<(Words, bool)>,
}

struct World<'a> {
    cl: &'a Cl,
    kernel: &'a mut Kernel,
    random: Rng,
    queues: Vec<Queue>,
    views: Vec<View>,
    /// Commands read and write these until they end, so they are only reached through pointers.
    host: Vec<Vec<u32>>,
    model: Vec<Vec<u32>>,
    issued: Vec<Issued>,
    gates: Vec<Event>,
}

impl<'a> World<'a> {
    fn new(cl: &'a Cl, kernel: &'a mut Kernel, seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let sizes = ROOT_SIZES.into_iter().chain([ROOT_SIZES[3]; HOST_AREAS]);
        let model: Vec<Vec<u32>> = sizes.map(|size| (0..size).map(|_| random.u32(..)).collect()).collect();
        let mut views = Vec::new();
        for (memory, size) in ROOT_SIZES.into_iter().enumerate() {
            let root = cl.buffer(&model[memory]);
            for _ in 0..3 {
                let start = random.usize(0..size / ALIGNMENT) * ALIGNMENT;
                let range = start..random.usize(start + 1..=size);
                views
                    .push(View { buffer: root.sub_buffer(4 * start, 4 * range.len()), words: Words { memory, range } });
            }
            views.push(View { buffer: root, words: Words { memory, range: 0..size } });
        }
        let (queues, host) = (QUEUES.map(|it| cl.new_queue(it)).into(), model[ROOT_SIZES.len()..].to_vec());
        Self { cl, kernel, random, queues, views, host, model, issued: Vec::new(), gates: Vec::new() }
    }

    fn pick_within(&mut self, whole: Words, count: usize) -> Words {
        let start = self.random.usize(whole.range.start..=whole.range.end - count);
        Words { range: start..start + count, ..whole }
    }

    /// Some words of a view, and their offset in it in bytes.
    fn pick(&mut self, view: usize, count: usize) -> (Words, usize) {
        let words = self.pick_within(self.views[view].words.clone(), count);
        let offset = 4 * (words.range.start - self.views[view].words.range.start);
        (words, offset)
    }

    /// Near the start of an area, so that reads and writes often meet.
    fn pick_on_host(&mut self, count: usize) -> (Words, *mut u32) {
        let area = self.random.usize(0..HOST_AREAS);
        let whole = Words { memory: ROOT_SIZES.len() + area, range: 0..(2 * count).min(ROOT_SIZES[3]) };
        let words = self.pick_within(whole, count);
        let pointer = self.host[area].as_mut_ptr().wrapping_add(words.range.start);
        (words, pointer)
    }

    fn values(&self, words: &Words) -> Vec<u32> {
        self.model[words.memory][words.range.clone()].to_vec()
    }

    fn set(&mut self, words: &Words, values: &[u32]) {
        self.model[words.memory][words.range.clone()].copy_from_slice(values);
    }

    /// Enqueues a command after those that it conflicts with, and sometimes after a user event.
    fn issue(&mut self, queue: usize, touched: Vec<(Words, bool)>, call: impl FnOnce(&Queue, &[&Event]) -> Event) {
        if self.random.u8(..16) == 0 {
            self.gates.push(self.cl.user_event());
        }
        let gate = self.gates.last().filter(|_| self.random.u8(..4) == 0);
        let is_in_order = QUEUES[queue] & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        let conflicts = |earlier: &&Issued| {
            let clashes =
                |(words, writes): &(Words, bool)| touched.iter().any(|it| (*writes || it.1) && words.overlaps(&it.0));
            !(is_in_order && earlier.queue == queue) && earlier.touched.iter().any(clashes)
        };
        let after: Vec<_> = self.issued.iter().filter(conflicts).map(|it| &it.event).chain(gate).collect();
        let event = call(&self.queues[queue], &after);
        self.issued.push(Issued { queue, event, touched });
    }

    fn open_gates(&mut self) {
        self.random.shuffle(&mut self.gates);
        self.gates.drain(..).for_each(|gate| gate.set_status(CL_COMPLETE));
    }

    /// A map waits for the device, so it needs `may_wait`.
    fn step(&mut self, may_wait: bool) {
        let queue = self.random.usize(0..QUEUES.len());
        let [view, other] = [0; 2].map(|_| self.random.usize(0..self.views.len()));
        let size_of = |view: usize| self.views[view].words.range.len();
        let (alone, both) = (size_of(view), size_of(view).min(size_of(other)));
        let [alone, both] = [alone, both].map(|most| self.random.usize(1..=most));
        match self.random.u8(..20) {
            0..3 => self.transfer(queue, view, alone, true),
            3..6 => self.transfer(queue, view, alone, false),
            6..9 => self.copy(queue, view, other, both),
            9..11 => self.fill(queue, view, alone),
            11..17 => self.launch(queue, view, other, both.min(2048)),
            17 if may_wait => self.map(queue, view, alone),
            17 | 18 => self.queues[queue].try_flush().unwrap(),
            _ => self.open_gates(),
        }
    }

    fn step_and_flush(&mut self) {
        self.step(false);
        self.issued.last().inspect(|last| _ = last.event.status());
        // Longer than the work that the library would rather queue behind than get past.
        std::thread::sleep(std::time::Duration::from_micros(600));
    }

    fn transfer(&mut self, queue: usize, view: usize, count: usize, is_write: bool) {
        let ((device, offset), (host, pointer)) = (self.pick(view, count), self.pick_on_host(count));
        let (to, from) = if is_write { (device, host) } else { (host, device) };
        self.set(&to, &self.values(&from));
        let buffer = self.views[view].buffer.raw();
        self.issue(queue, vec![(to, true), (from, false)], |queue, after| {
            let (queue, size) = (queue.raw(), 4 * count);
            // SAFETY: the host words are in an area that outlives the queues' work.
            let issued = enqueue(after, |length, list, event| unsafe {
                if is_write {
                    cl!(clEnqueueWriteBuffer)(
                        queue,
                        buffer,
                        CL_FALSE,
                        offset,
                        size,
                        pointer.cast(),
                        length,
                        list,
                        event,
                    )
                } else {
                    cl!(clEnqueueReadBuffer)(queue, buffer, CL_FALSE, offset, size, pointer.cast(), length, list, event)
                }
            });
            issued.unwrap()
        });
    }

    fn copy(&mut self, queue: usize, to_view: usize, from_view: usize, count: usize) {
        let ((to, to_offset), (from, from_offset)) = (self.pick(to_view, count), self.pick(from_view, count));
        if to.overlaps(&from) {
            return;
        }
        self.set(&to, &self.values(&from));
        let views = std::mem::take(&mut self.views);
        let ends = ((&views[from_view].buffer, from_offset), (&views[to_view].buffer, to_offset));
        self.issue(queue, vec![(to, true), (from, false)], |queue, after| {
            queue.try_copy(ends.0, ends.1, 4 * count, after).unwrap()
        });
        self.views = views;
    }

    fn fill(&mut self, queue: usize, view: usize, count: usize) {
        let ((to, offset), pattern) = (self.pick(view, count), [self.random.u32(..), self.random.u32(..)]);
        let width = if offset % 8 == 0 && count.is_multiple_of(2) { 2 } else { 1 };
        self.set(&to, &pattern[..width].repeat(count / width));
        let views = std::mem::take(&mut self.views);
        let place = (&views[view].buffer, offset);
        self.issue(queue, vec![(to, true)], |queue, after| {
            let wide = || queue.try_fill(place, pattern, 4 * count, after);
            if width == 2 { wide() } else { queue.try_fill(place, pattern[0], 4 * count, after) }.unwrap()
        });
        self.views = views;
    }

    fn launch(&mut self, queue: usize, to_view: usize, from_view: usize, count: usize) {
        // Whole groups, so that few variants are compiled.
        let count = count / 32 * 32;
        let ((to, to_offset), (from, from_offset)) = (self.pick(to_view, count), self.pick(from_view, count));
        if count == 0 || (to.overlaps(&from) && to.range != from.range) {
            return;
        }
        let salt = self.random.u32(..);
        let mixed = self.values(&to).into_iter().zip(self.values(&from));
        self.set(
            &to,
            &mixed.map(|(to, from)| to.wrapping_mul(3).wrapping_add(from).wrapping_add(salt)).collect::<Vec<_>>(),
        );
        let start = |offset: usize| Arg::value(offset as u32 / 4);
        let [to_buffer, from_buffer] = [to_view, from_view].map(|view| Arg::Buffer(&self.views[view].buffer));
        self.kernel.set_args(&[to_buffer, start(to_offset), from_buffer, start(from_offset), Arg::value(salt)]);
        let kernel = self.kernel.raw();
        self.issue(queue, vec![(to, true), (from, false)], |queue, after| {
            // SAFETY: there is one dimension, with one global and one local size.
            let issued = enqueue(after, |length, list, event| unsafe {
                cl!(clEnqueueNDRangeKernel)(queue.raw(), kernel, 1, null_mut(), &count, &32, length, list, event)
            });
            issued.unwrap()
        });
    }

    /// Maps, checks what is there, and turns it over.
    fn map(&mut self, queue: usize, view: usize, count: usize) {
        let (words, offset) = self.pick(view, count);
        let (buffer, mut mapped) = (self.views[view].buffer.raw(), null_mut());
        self.issue(queue, vec![(words.clone(), true)], |queue, after| {
            // SAFETY: the objects are live.
            let issued = enqueue(after, |length, list, event| unsafe {
                let (queue, flags) = (queue.raw(), CL_MAP_READ | CL_MAP_WRITE);
                let map = |status| {
                    cl!(clEnqueueMapBuffer)(
                        queue,
                        buffer,
                        CL_FALSE,
                        flags,
                        offset,
                        4 * count,
                        length,
                        list,
                        event,
                        status,
                    )
                };
                create(map).map(|pointer| mapped = pointer).err().unwrap_or(CL_SUCCESS)
            });
            issued.unwrap()
        });
        self.open_gates();
        self.issued.last().unwrap().event.try_wait().unwrap();
        // SAFETY: the map is done, and has given the host these words until the unmap.
        let found = unsafe { std::slice::from_raw_parts_mut(mapped.cast::<u32>(), count) };
        assert!(found == self.values(&words), "a map shows the wrong contents");
        found.reverse();
        self.set(&words, found);
        self.issue(queue, vec![(words, true)], |queue, after| {
            // SAFETY: the pointer is the one that the map returned.
            let issued = enqueue(after, |length, list, event| unsafe {
                cl!(clEnqueueUnmapMemObject)(queue.raw(), buffer, mapped, length, list, event)
            });
            issued.unwrap()
        });
    }

    fn check(mut self) {
        self.open_gates();
        self.queues.iter().for_each(Queue::finish);
        assert!(self.issued.iter().all(|it| it.event.status() == CL_COMPLETE));
        for (index, view) in self.views.iter().enumerate() {
            assert!(self.cl.read::<u32>(&view.buffer) == self.values(&view.words), "view {index} is wrong");
        }
        assert!(self.host == self.model[ROOT_SIZES.len()..], "host memory is wrong");
    }
}

fn run_worlds(cl: &Cl, program: &Program, seeds: Range<u64>, stalls: bool) {
    let mut kernel = program.kernel("mix_into");
    for seed in seeds {
        println!("seed {seed}");
        let mut world = World::new(cl, &mut kernel, seed);
        for round in 0..STEPS / ROUND_STEPS {
            // While the device seems to finish nothing, work spreads over the lanes, and commands come to need two.
            if stalls && round % 2 == 1 {
                world.open_gates();
                world.queues.iter().for_each(Queue::finish);
                vulkan::with_fault("stall", 0, || (0..ROUND_STEPS).for_each(|_| world.step_and_flush()));
            } else {
                (0..ROUND_STEPS).for_each(|_| world.step(true));
            }
        }
        world.check();
    }
}

fn random_commands_match_a_sequential_model() {
    let cl = Cl::open();
    run_worlds(&cl, &cl.build(SOURCE, ""), 0..SEEDS, true);
}

/// The threads share one context, and one program whose pipelines change tier as they run.
fn run_worlds_in_threads() {
    let cl = Cl::open();
    let program = cl.build(SOURCE, "");
    let seeds = std::env::var("MODEL_SEEDS").map_or(2, |count| count.parse().unwrap());
    std::thread::scope(|scope| {
        for thread in 1..=THREADS {
            let (cl, program) = (&cl, &program);
            scope.spawn(move || run_worlds(cl, program, 1000 * thread..1000 * thread + seeds, false));
        }
    });
}

fn threads_match_the_model_on_several_lanes() {
    output_of(process(run_worlds_in_threads).env("CLVK_DEVICE_QUEUES", "4"));
}
