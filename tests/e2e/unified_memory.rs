//! `cl_intel_unified_shared_memory`.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::time::Duration;

use clvk_tests::cl::{Status, query_one};
use clvk_tests::sys::*;
use clvk_tests::{Cl, Kernel, call, call_extension, tests};

tests!([Physical, Discrete, Android14]:
    kernels_follow_pointers_between_all_kinds,
    a_pointer_tells_its_allocation,
    buffer_commands_take_allocations,
    a_blocking_free_waits_for_a_deferred_launch,
    a_copy_after_a_failed_launch_fails,
);
tests!([Physical]: bad_requests_are_refused);
tests!([Bound]: bound_mode_has_none);

const KINDS: [cl_uint; 3] = [CL_MEM_TYPE_DEVICE_INTEL, CL_MEM_TYPE_HOST_INTEL, CL_MEM_TYPE_SHARED_INTEL];

fn try_allocate(cl: &Cl, kind: cl_uint, size: usize, align: u32, flags: u64) -> Result<*mut c_void, Status> {
    let (context, properties) = (cl.context.raw(), [CL_MEM_ALLOC_FLAGS_INTEL, flags, 0]);
    let list = properties.as_ptr();
    match kind {
        CL_MEM_TYPE_HOST_INTEL => call_extension!(cl, new clHostMemAllocINTEL_t(context, list, size, align)),
        CL_MEM_TYPE_DEVICE_INTEL => {
            call_extension!(cl, new clDeviceMemAllocINTEL_t(context, cl.device, list, size, align))
        }
        _ => call_extension!(cl, new clSharedMemAllocINTEL_t(context, cl.device, list, size, align)),
    }
}

fn allocate(cl: &Cl, kind: cl_uint, size: usize) -> *mut c_void {
    try_allocate(cl, kind, size, 0, 0).unwrap()
}

fn try_copy(cl: &Cl, to: *mut c_void, from: *const c_void, size: usize) -> cl_int {
    call_extension!(cl, clEnqueueMemcpyINTEL_t(cl.queue.raw(), CL_TRUE, to, from, size, 0, null(), null_mut()))
}

fn read(cl: &Cl, from: *const c_void) -> [u32; 4] {
    let mut words = [0u32; 4];
    assert_eq!(try_copy(cl, words.as_mut_ptr().cast(), from, 16), 0);
    words
}

fn fill(cl: &Cl, to: *mut c_void, word: u32, size: usize) {
    let (queue, pattern) = (cl.queue.raw(), (&raw const word).cast());
    assert_eq!(call_extension!(cl, clEnqueueMemFillINTEL_t(queue, to, pattern, 4, size, 0, null(), null_mut())), 0);
}

/// A kernel that adds to the words before `end` those that `table` points to.
fn adder(cl: &Cl, end: *const c_void, table: *const c_void) -> Kernel {
    let source = "kernel void add(global uint *end, global ulong *table) {
        int i = get_global_id(0);
        end[i - 4] += ((global uint *)*table)[i]++;
    }";
    let kernel = cl.build(source, "").kernel("add");
    for (index, pointer) in [(0, end), (1, table)] {
        assert_eq!(call_extension!(cl, clSetKernelArgMemPointerINTEL_t(kernel.raw(), index, pointer)), 0);
    }
    for name in CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL..=CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL {
        assert_eq!(call!(clSetKernelExecInfo(kernel.raw(), name, 4, [CL_TRUE].as_ptr().cast())), 0);
    }
    kernel
}

fn pointer_to(cl: &Cl, target: *mut c_void) -> *mut c_void {
    let table = allocate(cl, CL_MEM_TYPE_DEVICE_INTEL, 8);
    assert_eq!(try_copy(cl, table, (&raw const target).cast(), 8), 0);
    table
}

fn kernels_follow_pointers_between_all_kinds() {
    let cl = Cl::open();
    for (sums_kind, terms_kind) in KINDS.into_iter().flat_map(|first| KINDS.map(|second| (first, second))) {
        let (sums, terms) = (allocate(&cl, sums_kind, 256), allocate(&cl, terms_kind, 16));
        let is_mapped = terms_kind != CL_MEM_TYPE_DEVICE_INTEL;
        fill(&cl, sums, 10, 256);
        match is_mapped {
            // SAFETY: the host may use this kind of allocation while no command does.
            true => unsafe { terms.cast::<[u32; 4]>().write([1, 2, 3, 4]) },
            false => assert_eq!(try_copy(&cl, terms, [1u32, 2, 3, 4].as_ptr().cast(), 16), 0),
        }
        let kernel = adder(&cl, sums.wrapping_byte_add(256), pointer_to(&cl, terms));
        cl.queue.try_launch(&kernel, 4, &[]).unwrap().try_wait().unwrap();
        // SAFETY: as above.
        let found = if is_mapped { unsafe { terms.cast::<[u32; 4]>().read() } } else { read(&cl, terms) };
        assert_eq!((read(&cl, sums.wrapping_byte_add(240)), found), ([11, 12, 13, 14], [2, 3, 4, 5]));
    }
}

fn a_copy_after_a_failed_launch_fails() {
    let cl = Cl::open();
    let kernel = cl.build("kernel void k(global int *p) { if (*p) __builtin_trap(); *p = 5; }", "").kernel("k");
    for kind in KINDS {
        let (words, mut word) = (allocate(&cl, kind, 4), 0u32);
        fill(&cl, words, 1, 4);
        assert_eq!(call_extension!(cl, clSetKernelArgMemPointerINTEL_t(kernel.raw(), 0, words)), 0);
        cl.queue.try_launch(&kernel, 1, &[]).unwrap();
        assert_eq!(try_copy(&cl, (&raw mut word).cast(), words, 4), CL_OUT_OF_RESOURCES, "{kind:#x}");
    }
}

fn a_pointer_tells_its_allocation() {
    let cl = Cl::open();
    let context = cl.context.raw();
    let ask = |pointer: *mut c_void, name| {
        let cl = &cl;
        move |size, value, found| {
            call_extension!(cl, clGetMemAllocInfoINTEL_t(context, pointer, name, size, value, found))
        }
    };
    for kind in KINDS {
        let start = try_allocate(&cl, kind, 1000, 4096, 0).unwrap();
        let (last, device) =
            (start.wrapping_byte_add(999), if kind == CL_MEM_TYPE_HOST_INTEL { 0 } else { cl.device.addr() });
        let names = [CL_MEM_ALLOC_BASE_PTR_INTEL, CL_MEM_ALLOC_SIZE_INTEL, CL_MEM_ALLOC_DEVICE_INTEL];
        assert_eq!(names.map(|name| query_one::<usize>(ask(last, name))), [start.addr() & !4095, 1000, device]);
        let kind_at = |pointer| query_one::<cl_uint>(ask(pointer, CL_MEM_ALLOC_TYPE_INTEL));
        assert_eq!([last, last.wrapping_byte_add(1)].map(kind_at), [kind, CL_MEM_TYPE_UNKNOWN_INTEL]);
        let free = |pointer| call_extension!(cl, clMemFreeINTEL_t(context, pointer));
        assert_eq!([last, start, start, null_mut()].map(free), [CL_INVALID_VALUE, 0, CL_INVALID_VALUE, 0]);
        assert_eq!(kind_at(start), CL_MEM_TYPE_UNKNOWN_INTEL);
    }
}

/// SYCL copies between an accessor and a pointer in this way.
fn buffer_commands_take_allocations() {
    let cl = Cl::open();
    for kind in KINDS {
        let (memory, buffer, queue) = (allocate(&cl, kind, 16), cl.buffer(&[1u32, 2, 3, 4]), cl.queue.raw());
        fill(&cl, memory, 7, 16);
        assert_eq!(call!(clEnqueueWriteBuffer(queue, buffer.raw(), CL_FALSE, 0, 8, memory, 0, null(), null_mut())), 0);
        assert_eq!(call!(clEnqueueReadBuffer(queue, buffer.raw(), CL_FALSE, 4, 12, memory, 0, null(), null_mut())), 0);
        assert_eq!(read(&cl, memory), [7, 3, 4, 7]);
    }
}

fn a_blocking_free_waits_for_a_deferred_launch() {
    let cl = Cl::open();
    let [sums, terms] = [(); 2].map(|()| allocate(&cl, CL_MEM_TYPE_DEVICE_INTEL, 16));
    [sums, terms].into_iter().for_each(|memory| fill(&cl, memory, 5, 16));
    let (kernel, gate) = (adder(&cl, sums.wrapping_byte_add(16), pointer_to(&cl, terms)), cl.user_event());
    let launch = cl.queue.try_launch(&kernel, 4, &[&gate]).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(Duration::from_millis(50));
            gate.set_status(CL_COMPLETE);
        });
        assert_eq!(call_extension!(cl, clMemBlockingFreeINTEL_t(cl.context.raw(), terms)), 0);
        assert_eq!(launch.status(), CL_COMPLETE);
    });
    assert_eq!(read(&cl, sums), [10; 4]);
}

fn bad_requests_are_refused() {
    let cl = Cl::open();
    for kind in KINDS {
        assert_eq!(try_allocate(&cl, kind, 0, 0, 0), Err(CL_INVALID_BUFFER_SIZE));
        assert_eq!(try_allocate(&cl, kind, usize::MAX, 0, 0), Err(CL_INVALID_BUFFER_SIZE));
        assert_eq!(try_allocate(&cl, kind, 16, 3, 0), Err(CL_INVALID_VALUE));
        let placed = try_allocate(&cl, kind, 16, 0, CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL);
        assert_eq!(placed.err(), (kind != CL_MEM_TYPE_SHARED_INTEL).then_some(CL_INVALID_PROPERTY));
        let (memory, mut bytes) = (allocate(&cl, kind, 16), [0u8; 17]);
        assert_eq!(try_copy(&cl, bytes.as_mut_ptr().cast(), memory, 17), CL_INVALID_VALUE);
        assert_eq!(try_copy(&cl, memory.wrapping_byte_add(4), memory, 8), CL_MEM_COPY_OVERLAP);
    }
}

fn bound_mode_has_none() {
    let cl = Cl::open();
    assert!(!cl.supports("cl_intel_unified_shared_memory"));
    assert_eq!(KINDS.map(|kind| try_allocate(&cl, kind, 16, 0, 0)), [Err(CL_INVALID_OPERATION); 3]);
}
