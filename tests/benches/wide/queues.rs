//! Events, queues and threads. Times are for one launch of a tiny kernel.

use std::thread;
use std::time::Duration;

use clvk_tests::sys::*;
use clvk_tests::{Arg, Buffer, Event, Kernel, Queue};

use crate::bench::{Bench, Workload, expect};

const ITEMS: usize = 256;
const LAUNCHES: u32 = 200;
const THREADS: u32 = 4;

pub fn workloads() -> Vec<Workload> {
    vec![
        Workload::new("queue/wait_lists", |bench| chain(bench, &[0])),
        Workload::new("queue/out_of_order", |bench| chain(bench, &[CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE])),
        Workload::new("queue/profiling", |bench| chain(bench, &[CL_QUEUE_PROFILING_ENABLE])),
        Workload::new("queue/two_in_turn", |bench| chain(bench, &[0, 0])),
        Workload::new("queue/behind_user_event", behind_user_event),
        Workload::new("queue/each_behind_a_user_event", each_behind_a_user_event),
        Workload::new("queue/wait_for_each_event", wait_for_each_event),
        Workload::new("queue/threads_with_own_queues", |bench| threads(bench, THREADS)),
        Workload::new("queue/threads_with_one_queue", |bench| threads(bench, 1)),
    ]
}

/// A kernel that adds 1 to each word of its own buffer.
struct Counter {
    kernel: Kernel,
    buffer: Buffer,
    launches: u32,
}

impl Counter {
    fn new(bench: &Bench) -> Self {
        let buffer = bench.cl.buffer(&[0u32; ITEMS]);
        let kernel =
            bench.kernel("kernel void run(global uint *p) { p[get_global_id(0)]++; }", &[Arg::Buffer(&buffer)]);
        Self { kernel, buffer, launches: 0 }
    }

    fn launch(&mut self, queue: &Queue, after: &[&Event]) -> Event {
        self.launches += 1;
        queue.try_launch(&self.kernel, ITEMS, after).expect("launching")
    }

    fn check(&self, bench: &Bench) {
        expect(&bench.cl.read(&self.buffer), |_| self.launches);
    }
}

fn time_launches(bench: &Bench, mut launch_all: impl FnMut(&mut Counter)) -> Duration {
    let mut counter = Counter::new(bench);
    let time = bench.time(|| launch_all(&mut counter));
    counter.check(bench);
    time / LAUNCHES
}

/// Each launch waits for the one before it. Queues with these properties take turns.
fn chain(bench: &Bench, properties: &[cl_command_queue_properties]) -> Duration {
    let queues: Vec<_> = properties.iter().map(|&properties| bench.cl.new_queue(properties)).collect();
    time_launches(bench, |counter| {
        let mut last = None;
        for queue in queues.iter().cycle().take(LAUNCHES as usize) {
            last = Some(counter.launch(queue, last.as_ref().as_slice()));
        }
        queues.iter().for_each(|queue| queue.try_flush().expect("flushing"));
        queues.iter().for_each(Queue::finish);
    })
}

fn behind_user_event(bench: &Bench) -> Duration {
    time_launches(bench, |counter| {
        let gate = bench.cl.user_event();
        (0..LAUNCHES).for_each(|_| drop(counter.launch(&bench.cl.queue, &[&gate])));
        gate.set_status(CL_COMPLETE);
    })
}

/// Many wait at once, in an out-of-order queue.
fn each_behind_a_user_event(bench: &Bench) -> Duration {
    const ROUNDS: u32 = 5;
    let queue = bench.cl.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    let time = time_launches(bench, |counter| {
        let gates: Vec<_> = (0..ROUNDS * LAUNCHES).map(|_| bench.cl.user_event()).collect();
        let mut last = None;
        for gate in &gates {
            last = Some(counter.launch(&queue, &last.iter().chain([gate]).collect::<Vec<_>>()));
        }
        gates.iter().for_each(|gate| gate.set_status(CL_COMPLETE));
        queue.finish();
    });
    time / ROUNDS
}

fn wait_for_each_event(bench: &Bench) -> Duration {
    time_launches(bench, |counter| {
        (0..LAUNCHES).for_each(|_| counter.launch(&bench.cl.queue, &[]).try_wait().expect("waiting"));
    })
}

fn threads(bench: &Bench, queue_count: u32) -> Duration {
    let queues: Vec<_> = (0..queue_count).map(|_| bench.cl.new_queue(0)).collect();
    let mut counters: Vec<_> = (0..THREADS).map(|_| Counter::new(bench)).collect();
    let time = bench.time(|| {
        thread::scope(|scope| {
            for (counter, queue) in counters.iter_mut().zip(queues.iter().cycle()) {
                scope.spawn(move || {
                    (0..LAUNCHES).for_each(|_| drop(counter.launch(queue, &[])));
                    queue.finish();
                });
            }
        });
    });
    counters.iter().for_each(|counter| counter.check(bench));
    time / (THREADS * LAUNCHES)
}
