//! Commands end exactly when their wait lists, their queue's order and its barriers let them.

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use clvk_tests::cl::{check, enqueue};
use clvk_tests::sys::*;
use clvk_tests::{Cl, Event, call, eventually, tests};
use fastrand::Rng;

tests!([Physical]: random_dependencies_end_as_a_model_says, a_callback_has_the_stack_of_a_c_thread);

const GATES: usize = 8;
const IS_IN_ORDER: [bool; 3] = [true, false, false];

struct Node {
    event: Event,
    /// A user event has none.
    queue: Option<usize>,
    after: Vec<usize>,
    is_barrier: bool,
    waits_for_all: bool,
    /// Whether it succeeded, once it has ended.
    outcome: Option<bool>,
}

/// Ends each command that can end, and compares every event with that.
fn compare(nodes: &mut [Node], seed: u64) {
    for index in 0..nodes.len() {
        let (earlier, [node, ..]) = nodes.split_at_mut(index) else { unreachable!() };
        if let (Some(queue), None) = (node.queue, node.outcome) {
            let mut pending = earlier.iter().filter(|it| it.queue == node.queue && it.outcome.is_none());
            let is_held = pending.any(|it| IS_IN_ORDER[queue] || node.waits_for_all || it.is_barrier);
            let has = |outcome| node.after.iter().any(|&index| earlier[index].outcome == outcome);
            node.outcome = (!is_held && (has(Some(false)) || !has(None))).then(|| !has(Some(false)));
        }
    }
    let outcome = |node: &Node| Some(node.event.status()).filter(|&it| it <= CL_COMPLETE).map(|it| it == CL_COMPLETE);
    assert!(eventually(|| nodes.iter().all(|node| outcome(node) == node.outcome)), "seed {seed}");
}

fn random_dependencies_end_as_a_model_says() {
    let cl = Cl::open();
    let queues = IS_IN_ORDER.map(|it| cl.new_queue(if it { 0 } else { CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE }));
    let buffer = cl.buffer(&[0_u32]);
    for seed in 0..100 {
        let mut random = Rng::with_seed(seed);
        let gate =
            |event| Node { event, queue: None, after: vec![], is_barrier: false, waits_for_all: false, outcome: None };
        let mut nodes: Vec<_> = (0..GATES).map(|_| gate(cl.user_event())).collect();
        let mut gates: Vec<_> = (0..GATES).collect();
        random.shuffle(&mut gates);
        for opened in gates {
            for _ in 0..random.usize(..8) {
                let (index, kind) = (random.usize(..queues.len()), random.u8(..6));
                let after: Vec<_> = (0..random.usize(..4)).map(|_| random.usize(..nodes.len())).collect();
                let (queue, events) = (&queues[index], after.iter().map(|&it| &nodes[it].event).collect::<Vec<_>>());
                let barrier = |count, list, event| call!(clEnqueueBarrierWithWaitList(queue.raw(), count, list, event));
                let event = match kind {
                    0 => enqueue(&events, barrier),
                    1 => queue.try_marker(&events),
                    _ => queue.try_fill((&buffer, 0), 1_u32, 4, &events),
                };
                let (is_barrier, waits_for_all) = (kind == 0, kind <= 1 && after.is_empty());
                nodes.push(Node { queue: Some(index), after, is_barrier, waits_for_all, ..gate(event.unwrap()) });
            }
            let succeeds = random.u8(..6) > 0;
            nodes[opened].event.set_status(if succeeds { CL_COMPLETE } else { -1 });
            nodes[opened].outcome = Some(succeeds);
            compare(&mut nodes, seed);
        }
    }
}

fn a_callback_has_the_stack_of_a_c_thread() {
    static CALLED: AtomicBool = AtomicBool::new(false);
    extern "C" fn use_stack(_: cl_event, _: cl_int, _: *mut c_void) {
        let room = [true; 3 << 20];
        CALLED.store(std::hint::black_box(&room)[0], SeqCst);
    }
    let cl = Cl::open();
    let gate = cl.user_event();
    let marker = cl.queue.try_marker(&[&gate]).unwrap();
    check(call!(clSetEventCallback(marker.raw(), CL_COMPLETE, Some(use_stack), std::ptr::null_mut()))).unwrap();
    gate.set_status(CL_COMPLETE);
    assert!(eventually(|| CALLED.load(SeqCst)));
}
