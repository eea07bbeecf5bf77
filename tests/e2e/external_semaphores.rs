//! Semaphores that are shared through file descriptors.

use std::ptr::{null, null_mut};

use clvk_tests::cl::enqueue;
use clvk_tests::sys::*;
use clvk_tests::{Cl, call_extension, skip, tests};

tests!([Physical, Bound]: an_exported_semaphore_signals_its_import);
tests!([Physical, OldLoader]: a_profiling_queue_signals_with_or_without_a_timer);

fn an_exported_semaphore_signals_its_import() {
    pass_a_signal(Cl::open(), Cl::open());
}

fn a_profiling_queue_signals_with_or_without_a_timer() {
    let mut producer = Cl::open();
    producer.queue = producer.new_queue(CL_QUEUE_PROFILING_ENABLE);
    pass_a_signal(producer, Cl::open());
}

fn pass_a_signal(producer: Cl, consumer: Cl) {
    let kinds = [("opaque_fd", CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR), ("sync_fd", CL_SEMAPHORE_HANDLE_SYNC_FD_KHR)];
    let is_offered = |&(name, _): &(&str, u32)| producer.supports(&format!("cl_khr_external_semaphore_{name}"));
    let Some((_, kind)) = kinds.into_iter().find(is_offered) else { skip("no external semaphores") };
    let create = |cl: &Cl, extra: [u64; 3]| {
        let properties =
            [&[CL_SEMAPHORE_TYPE_KHR.into(), CL_SEMAPHORE_TYPE_BINARY_KHR.into()], &extra[..], &[0]].concat();
        call_extension!(cl, new clCreateSemaphoreWithPropertiesKHR_t(cl.context.raw(), properties.as_ptr())).unwrap()
    };

    let exported = create(&producer, [CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR, kind.into(), 0]);
    let (queue, mut fd) = (producer.queue.raw(), i32::MIN);
    let signal = |count, list, event| {
        call_extension!(producer, clEnqueueSignalSemaphoresKHR_t(queue, 1, &exported, null(), count, list, event))
    };
    let _signalled = enqueue(&[], signal).unwrap();
    producer.queue.try_flush().unwrap();
    let place = (&raw mut fd).cast();
    assert_eq!(
        call_extension!(
            producer,
            clGetSemaphoreHandleForTypeKHR_t(exported, producer.device, kind, 4, place, null_mut())
        ),
        0
    );

    let (imported, queue) = (create(&consumer, [kind.into(), fd as u64, 0]), consumer.queue.raw());
    assert_eq!(
        call_extension!(consumer, clEnqueueWaitSemaphoresKHR_t(queue, 1, &imported, null(), 0, null(), null_mut())),
        0
    );
    consumer.queue.finish();
    assert_eq!([exported, imported].map(|it| call_extension!(producer, clReleaseSemaphoreKHR_t(it))), [CL_SUCCESS; 2]);
}
