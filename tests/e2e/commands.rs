//! When commands run, and what their events say.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use clvk_tests::cl::enqueue;
use clvk_tests::sys::*;
use clvk_tests::{Cl, Event, cl, eventually, tests};

tests!(
    flushed_work_ends_with_no_further_call,
    failure_passes_down_a_chain,
    an_out_of_order_queue_runs_past_a_blocked_command_until_a_barrier,
    a_released_buffer_lives_until_its_commands_end,
    profiling_times_are_in_order,
);

const UNCALLED: i32 = i32::MAX;

/// Gives the status that the event's completion callback got, or `UNCALLED`.
fn watch(event: &Event) -> &'static AtomicI32 {
    extern "C" fn note(_: cl_event, status: cl_int, seen: *mut c_void) {
        // SAFETY: `seen` is the leaked value below.
        unsafe { &*seen.cast::<AtomicI32>() }.store(status, SeqCst);
    }
    let seen: &'static AtomicI32 = Box::leak(Box::new(UNCALLED.into()));
    // SAFETY: the event is live, and `seen` lasts for ever.
    let status = unsafe { cl!(clSetEventCallback)(event.raw(), CL_COMPLETE, Some(note), seen.as_ptr().cast()) };
    assert_eq!(status, CL_SUCCESS);
    seen
}

fn flushed_work_ends_with_no_further_call() {
    let cl = Cl::open();
    let (buffer, gate) = (cl.buffer(&[0u32; 64]), cl.user_event());
    let first = watch(&cl.queue.try_fill((&buffer, 0), 1u32, 256, &[]).unwrap());
    let second = watch(&cl.queue.try_fill((&buffer, 0), 2u32, 256, &[&gate]).unwrap());
    cl.queue.try_flush().unwrap();
    assert!(eventually(|| first.load(SeqCst) == CL_COMPLETE));
    assert_eq!(second.load(SeqCst), UNCALLED);
    gate.set_status(CL_COMPLETE);
    assert!(eventually(|| second.load(SeqCst) == CL_COMPLETE));
}

fn failure_passes_down_a_chain() {
    let cl = Cl::open();
    let (buffer, gate, other) = (cl.buffer(&[7u32]), cl.user_event(), cl.new_queue(0));
    let first = cl.queue.try_fill((&buffer, 0), 1u32, 4, &[&gate]).unwrap();
    let second = other.try_fill((&buffer, 0), 2u32, 4, &[&first]).unwrap();
    let seen = watch(&second);
    gate.set_status(-1000);
    assert_eq!(second.try_wait(), Err(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST));
    assert!(first.status() < 0 && eventually(|| seen.load(SeqCst) < 0));
    assert!(other.try_marker(&[&second]).unwrap().status() < 0);
    assert_eq!(cl.read::<u32>(&buffer), [7]);
}

fn an_out_of_order_queue_runs_past_a_blocked_command_until_a_barrier() {
    let cl = Cl::open();
    let queue = cl.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    let (buffer, gate) = (cl.buffer(&[0u32; 3]), cl.user_event());
    queue.try_fill((&buffer, 0), 1u32, 4, &[&gate]).unwrap();
    queue.try_fill((&buffer, 4), 2u32, 4, &[]).unwrap().try_wait().unwrap();
    // SAFETY: the queue is live.
    assert_eq!(unsafe { cl!(clEnqueueBarrierWithWaitList)(queue.raw(), 0, null(), null_mut()) }, CL_SUCCESS);
    queue.try_copy((&buffer, 0), (&buffer, 8), 4, &[]).unwrap();
    assert_eq!(cl.read::<u32>(&buffer), [0, 2, 0]);
    gate.set_status(CL_COMPLETE);
    queue.finish();
    assert_eq!(cl.read::<u32>(&buffer), [1, 2, 1]);
}

fn a_released_buffer_lives_until_its_commands_end() {
    static DESTROYED: AtomicI32 = AtomicI32::new(0);
    extern "C" fn note(_: cl_mem, _: *mut c_void) {
        DESTROYED.fetch_add(1, SeqCst);
    }
    let before = DESTROYED.load(SeqCst);
    let cl = Cl::open();
    let (from, to, gate) = (cl.buffer(&[5u32; 16]), cl.buffer(&[0u32; 16]), cl.user_event());
    // SAFETY: the buffer is live.
    assert_eq!(unsafe { cl!(clSetMemObjectDestructorCallback)(from.raw(), Some(note), null_mut()) }, CL_SUCCESS);
    cl.queue.try_copy((&from, 0), (&to, 0), 64, &[&gate]).unwrap();
    drop(from);
    let _would_take_its_memory = cl.buffer(&[9u32; 16]);
    assert_eq!(DESTROYED.load(SeqCst), before);
    gate.set_status(CL_COMPLETE);
    assert_eq!(cl.read::<u32>(&to), [5; 16]);
    assert!(eventually(|| DESTROYED.load(SeqCst) == before + 1));
}

fn profiling_times_are_in_order() {
    let cl = Cl::open();
    let queue = cl.new_queue(CL_QUEUE_PROFILING_ENABLE);
    let (buffer, values) = (cl.buffer(&[0u32; 1024]), [1u32; 16]);
    // More than one batch has timestamps for.
    let command = |index| match index % 3 {
        0 => queue.try_fill((&buffer, 0), 1u32, 4096, &[]),
        1 => queue.try_marker(&[]),
        // SAFETY: `values` outlives the queue's work.
        _ => enqueue(&[], |length, list, event| unsafe {
            cl!(clEnqueueWriteBuffer)(
                queue.raw(),
                buffer.raw(),
                CL_FALSE,
                0,
                64,
                values.as_ptr().cast(),
                length,
                list,
                event,
            )
        }),
    };
    let events: Vec<_> = (0..200).map(|index| command(index).unwrap()).collect();
    queue.finish();
    let mut previous_end = 0;
    for event in events {
        let times = [
            CL_PROFILING_COMMAND_QUEUED,
            CL_PROFILING_COMMAND_SUBMIT,
            CL_PROFILING_COMMAND_START,
            CL_PROFILING_COMMAND_END,
        ];
        let times = times.map(|name| event.time(name));
        assert!(times.is_sorted() && previous_end <= times[2], "{times:?} after an end at {previous_end}");
        previous_end = times[3];
    }
}
