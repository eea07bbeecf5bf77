//! Command buffers, semaphores, shared virtual memory and device addresses.

use std::ptr::{null, null_mut};

use clvk_tests::cl::{enqueue, query_one};
use clvk_tests::sys::*;
use clvk_tests::{Arg, Buffer, Cl, Kernel, call, call_extension, skip, tests};

tests!(
    a_command_buffer_replays_what_was_recorded,
    an_update_applies_wholly_or_not_at_all,
    a_semaphore_orders_two_queues
);
tests!([Physical]: the_manual_lists_every_extension);
tests!([Physical, Android14]: pointers_stored_in_shared_memory_work, device_addresses_are_pointers);

const ADD: &str = "kernel void add(global int *values, int amount) { values[get_global_id(0)] += amount; }";

struct Recording<'a> {
    cl: &'a Cl,
    raw: cl_command_buffer_khr,
}

impl<'a> Recording<'a> {
    fn new(cl: &'a Cl, flags: u64) -> Self {
        let properties = [CL_COMMAND_BUFFER_FLAGS_KHR, flags, 0];
        Self {
            cl,
            raw: call_extension!(cl, new clCreateCommandBufferKHR_t(1, &cl.queue.raw(), properties.as_ptr())).unwrap(),
        }
    }

    fn launch(&self, kernel: &Kernel, count: usize) -> Result<cl_mutable_command_khr, cl_int> {
        let mut command = null_mut();
        let code = call_extension!(
            self.cl,
            clCommandNDRangeKernelKHR_t(
                self.raw,
                null_mut(),
                null(),
                kernel.raw(),
                1,
                null(),
                &count,
                null(),
                0,
                null(),
                null_mut(),
                &mut command
            )
        );
        clvk_tests::cl::check(code).map(|()| command)
    }

    fn finalize(&self) -> cl_int {
        call_extension!(self.cl, clFinalizeCommandBufferKHR_t(self.raw))
    }

    fn replay(&self) -> cl_int {
        call_extension!(self.cl, clEnqueueCommandBufferKHR_t(0, null_mut(), self.raw, 0, null(), null_mut()))
    }

    fn set_amount_and_count(&self, command: cl_mutable_command_khr, amount: &[i32], count: usize) -> cl_int {
        let argument = cl_mutable_dispatch_arg_khr {
            arg_index: 1,
            arg_size: size_of_val(amount),
            arg_value: amount.as_ptr().cast(),
        };
        let config = cl_mutable_dispatch_config_khr {
            command,
            num_args: 1,
            num_svm_args: 0,
            num_exec_infos: 0,
            work_dim: 0,
            arg_list: &argument,
            arg_svm_list: null(),
            exec_info_list: null(),
            global_work_offset: null(),
            global_work_size: &count,
            local_work_size: null(),
        };
        let (kind, mut config) = (CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR, (&raw const config).cast());
        call_extension!(self.cl, clUpdateMutableCommandsKHR_t(self.raw, 1, &kind, &mut config))
    }
}

impl Drop for Recording<'_> {
    fn drop(&mut self) {
        assert_eq!(call_extension!(self.cl, clReleaseCommandBufferKHR_t(self.raw)), CL_SUCCESS);
    }
}

fn a_command_buffer_replays_what_was_recorded() {
    let cl = Cl::open();
    let (values, mut kernel, recording) = (cl.buffer(&[0, 0]), cl.build(ADD, "").kernel("add"), Recording::new(&cl, 0));
    assert_eq!(recording.launch(&kernel, 1), Err(CL_INVALID_KERNEL_ARGS));
    for (amount, count) in [(1, 2), (10, 1)] {
        kernel.set_args(&[Arg::Buffer(&values), Arg::value(amount)]);
        recording.launch(&kernel, count).unwrap();
    }
    assert_eq!([recording.replay(), recording.finalize()], [CL_INVALID_OPERATION, CL_SUCCESS]);
    assert_eq!(recording.launch(&kernel, 1), Err(CL_INVALID_OPERATION));
    assert_eq!([recording.replay(), recording.replay()], [CL_SUCCESS; 2]);
    drop((recording, kernel));
    assert_eq!(cl.read::<i32>(&values), [22, 2]);
}

fn an_update_applies_wholly_or_not_at_all() {
    let cl = Cl::open();
    let (values, mut kernel) = (cl.buffer(&[0, 0, 0]), cl.build(ADD, "").kernel("add"));
    kernel.set_args(&[Arg::Buffer(&values)]);
    let recording = Recording::new(&cl, CL_COMMAND_BUFFER_MUTABLE_KHR);
    let command = recording.launch(&kernel, 3).unwrap();
    assert_eq!([recording.finalize(), recording.replay()], [CL_SUCCESS, CL_INVALID_OPERATION]);
    assert_eq!([recording.set_amount_and_count(command, &[1], 2), recording.replay()], [CL_SUCCESS; 2]);
    assert_eq!([recording.set_amount_and_count(command, &[10], 1), recording.replay()], [CL_SUCCESS; 2]);
    assert_eq!(
        [recording.set_amount_and_count(command, &[5, 5], 3), recording.replay()],
        [CL_INVALID_ARG_SIZE, CL_SUCCESS]
    );
    assert_eq!(cl.read::<i32>(&values), [21, 1, 0]);
}

fn a_semaphore_orders_two_queues() {
    let cl = Cl::open();
    let properties = [CL_SEMAPHORE_TYPE_KHR.into(), CL_SEMAPHORE_TYPE_BINARY_KHR.into(), 0];
    let semaphore =
        call_extension!(cl, new clCreateSemaphoreWithPropertiesKHR_t(cl.context.raw(), properties.as_ptr())).unwrap();
    let (producer, gate, values) = (cl.new_queue(0), cl.user_event(), cl.buffer(&[7, 0, 0]));
    producer.try_copy((&values, 0), (&values, 4), 4, &[&gate]).unwrap();
    let signal = call_extension!(
        cl,
        clEnqueueSignalSemaphoresKHR_t(producer.raw(), 1, &semaphore, null(), 0, null(), null_mut())
    );
    let wait =
        call_extension!(cl, clEnqueueWaitSemaphoresKHR_t(cl.queue.raw(), 1, &semaphore, null(), 0, null(), null_mut()));
    assert_eq!([signal, wait, call_extension!(cl, clReleaseSemaphoreKHR_t(semaphore))], [CL_SUCCESS; 3]);
    let consumed = cl.queue.try_copy((&values, 4), (&values, 8), 4, &[]).unwrap();
    cl.queue.try_flush().and(producer.try_flush()).unwrap();
    assert!(consumed.status() > CL_COMPLETE);
    gate.set_status(CL_COMPLETE);
    assert_eq!(cl.read::<i32>(&values), [7, 7, 7]);
}

/// Sums a list, each node of which is a pointer to the next and a value, into the first node.
const WALK: &str = "kernel void walk(global ulong *first) {
    for (global ulong *node = (global ulong *)first[0]; node; node = (global ulong *)node[0]) first[1] += node[1];
}";

fn pointers_stored_in_shared_memory_work() {
    let cl = Cl::open();
    if cl.device_info::<u64>(CL_DEVICE_SVM_CAPABILITIES) == 0 {
        skip("no shared virtual memory");
    }
    let (context, queue) = (cl.context.raw(), cl.queue.raw());
    let mut nodes = [(); 3].map(|()| call!(clSVMAlloc(context, CL_MEM_READ_WRITE, 16, 0)));
    for (index, value) in [1, 20, 300].into_iter().enumerate() {
        let node: [u64; 2] = [nodes.get(index + 1).map_or(0, |next| next.addr() as u64), value];
        assert_eq!(
            call!(clEnqueueSVMMemcpy(queue, CL_TRUE, nodes[index], node.as_ptr().cast(), 16, 0, null(), null_mut())),
            0
        );
    }
    let kernel = cl.build(WALK, "").kernel("walk");
    assert_eq!(call!(clSetKernelArgSVMPointer(kernel.raw(), 0, nodes[0])), CL_SUCCESS);
    cl.queue.try_launch(&kernel, 1, &[]).unwrap();
    assert_eq!(call!(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, nodes[0], 16, 0, null(), null_mut())), CL_SUCCESS);
    // SAFETY: the node is mapped.
    assert_eq!(unsafe { nodes[0].cast::<[u64; 2]>().read() }[1], 321);
    let free = |count, list, event| {
        call!(clEnqueueSVMFree(queue, 3, nodes.as_mut_ptr(), None, null_mut(), count, list, event))
    };
    enqueue(&[], free).unwrap().try_wait().unwrap();
    // The mapping went with the memory.
    assert_eq!(call!(clEnqueueSVMUnmap(queue, nodes[0], 0, null(), null_mut())), CL_INVALID_VALUE);
    assert_eq!(
        call!(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, nodes[0], 16, 0, null(), null_mut())),
        CL_INVALID_VALUE
    );
}

fn device_addresses_are_pointers() {
    let cl = Cl::open();
    cl.require("cl_ext_buffer_device_address");
    let properties = [CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 1, 0];
    let [first, second] = [(); 2].map(|()| {
        let made = call!(new clCreateBufferWithProperties(cl.context.raw(), properties.as_ptr(), 0, 32, null_mut()));
        // SAFETY: the call gave us this reference.
        unsafe { Buffer::from_raw(made.unwrap()) }
    });
    let address = |buffer: &Buffer| -> u64 {
        query_one(|size, value, written| {
            call!(clGetMemObjectInfo(buffer.raw(), CL_MEM_DEVICE_ADDRESS_EXT, size, value, written))
        })
    };
    cl.queue.try_write(&first, 16, &[address(&second), 1]).unwrap();
    cl.queue.try_write(&second, 0, &[0_u64, 20]).unwrap();
    let kernel = cl.build(WALK, "").kernel("walk");
    assert_eq!(
        call_extension!(cl, clSetKernelArgDevicePointerEXT_t(kernel.raw(), 0, address(&first) + 16)),
        CL_SUCCESS
    );
    cl.queue.try_launch(&kernel, 1, &[]).unwrap();
    assert_eq!(cl.read::<u64>(&first)[3], 21);

    // A launch keeps a buffer that was named to it, whose memory the next buffer would otherwise get.
    let (named, gate) = (address(&second), cl.user_event());
    let name = CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT;
    assert_eq!(call!(clSetKernelExecInfo(kernel.raw(), name, 8, (&raw const named).cast())), CL_SUCCESS);
    cl.queue.try_launch(&kernel, 1, &[&gate]).unwrap();
    drop(second);
    let _next = cl.buffer(&[0_u64; 4]);
    gate.set_status(CL_COMPLETE);
    assert_eq!(cl.read::<u64>(&first)[3], 41);
}

fn the_manual_lists_every_extension() {
    let manual = include_str!("../../docs/features.md");
    for extension in Cl::open().device_text(CL_DEVICE_EXTENSIONS).split(' ') {
        assert!(manual.contains(&format!("`{extension}`")), "docs/features.md lacks {extension}");
    }
}
