//! A wrong call gets the specified error, changes nothing, and says why.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::Mutex;

use clvk_tests::cl::query;
use clvk_tests::sys::*;
use clvk_tests::{Arg, Cl, Image, Range, call, tests};

tests!([Physical, Android7]:
    handles_of_another_kind,
    objects_of_another_context,
    device_types,
    properties,
    queries,
    creating_buffers,
    transfers_out_of_bounds,
    overlapping_copies,
    immutable_objects,
    maps,
    creating_images,
    arguments,
    launches,
    local_memory_of_no_size,
    wait_lists,
    the_callback_hears_which_argument_was_wrong,
);

const KERNEL: &str = "kernel void k(global int *out, int factor, local int *scratch) {
    scratch[get_local_id(0)] = factor;
    out[get_global_id(0)] = scratch[get_local_id(0)];
}";

fn handles_of_another_kind() {
    let cl = Cl::open();
    let (buffer, event, program) = (cl.buffer(&[0]), cl.user_event(), cl.build(KERNEL, ""));
    let (kernel, sampler) = (program.kernel("k"), cl.sampler(false, CL_ADDRESS_NONE, CL_FILTER_NEAREST));
    type Retain = fn(*mut c_void) -> cl_int;
    let kinds: [(*mut c_void, Retain, cl_int); 8] = [
        (cl.device, |it| call!(clRetainDevice(it)), CL_INVALID_DEVICE),
        (cl.context.raw(), |it| call!(clRetainContext(it)), CL_INVALID_CONTEXT),
        (cl.queue.raw(), |it| call!(clRetainCommandQueue(it)), CL_INVALID_COMMAND_QUEUE),
        (buffer.raw(), |it| call!(clRetainMemObject(it)), CL_INVALID_MEM_OBJECT),
        (sampler.raw(), |it| call!(clRetainSampler(it)), CL_INVALID_SAMPLER),
        (program.raw(), |it| call!(clRetainProgram(it)), CL_INVALID_PROGRAM),
        (kernel.raw(), |it| call!(clRetainKernel(it)), CL_INVALID_KERNEL),
        (event.raw(), |it| call!(clRetainEvent(it)), CL_INVALID_EVENT),
    ];
    for (own, retain, invalid) in kinds {
        for other in kinds.map(|kind| kind.0).into_iter().chain([cl.platform, null_mut()]).filter(|&it| it != own) {
            assert_eq!(retain(other), invalid);
        }
    }

    // The sub-buffer keeps its parent alive, so one release too many can be seen.
    let parent = call!(new clCreateBuffer(cl.context.raw(), 0, 64, null_mut())).unwrap();
    let region = cl_buffer_region { origin: 0, size: 4 };
    let part =
        call!(new clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast())).unwrap();
    assert_eq!([parent, parent, part].map(|it| call!(clReleaseMemObject(it))), [0, CL_INVALID_MEM_OBJECT, 0]);
}

fn objects_of_another_context() {
    let (cl, other) = (Cl::open(), Cl::open());
    let (own, foreign) = (cl.buffer(&[1]), other.buffer(&[2]));
    assert_eq!(cl.queue.try_read::<i32>(&foreign, 0, 1), Err(CL_INVALID_CONTEXT));
    assert_eq!(cl.queue.try_copy((&foreign, 0), (&own, 0), 4, &[]).err(), Some(CL_INVALID_CONTEXT));
    assert_eq!(cl.queue.try_marker(&[&other.user_event()]).err(), Some(CL_INVALID_CONTEXT));
    let mut kernel = other.build(KERNEL, "").kernel("k");
    assert_eq!(kernel.try_set_arg(0, &Arg::Buffer(&own)), Err(CL_INVALID_CONTEXT));
    assert_eq!(cl.queue.try_launch(&kernel, 1, &[]).err(), Some(CL_INVALID_CONTEXT));
}

fn device_types() {
    let cl = Cl::open();
    let find = |device_type| {
        let mut count = 7;
        (call!(clGetDeviceIDs(cl.platform, device_type, 0, null_mut(), &mut count)), count)
    };
    for all in [CL_DEVICE_TYPE_ALL, u64::MAX, CL_DEVICE_TYPE_DEFAULT, CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU] {
        assert_eq!(find(all), (CL_SUCCESS, 1));
    }
    assert_eq!(find(CL_DEVICE_TYPE_ACCELERATOR), (CL_DEVICE_NOT_FOUND, 0));
    assert_eq!([find(0), find(1 << 20)], [(CL_INVALID_DEVICE_TYPE, 7); 2]);
}

fn properties() {
    let cl = Cl::open();
    let (name, platform) = (CL_CONTEXT_PLATFORM, cl.platform as isize);
    let context = |list: &[isize]| call!(new clCreateContext(list.as_ptr(), 1, &cl.device, None, null_mut())).err();
    assert_eq!(context(&[name, platform, name, platform, 0]), Some(CL_INVALID_PROPERTY));
    assert_eq!(context(&[name, platform, 0x7777, 1, 0]), Some(CL_INVALID_PROPERTY));

    let name = u64::from(CL_QUEUE_PROPERTIES);
    let queue =
        |list: &[u64]| call!(new clCreateCommandQueueWithProperties(cl.context.raw(), cl.device, list.as_ptr()));
    assert_eq!(queue(&[name, 1 << 40, 0]), Err(CL_INVALID_VALUE));
    assert_eq!(
        queue(&[name, CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0]),
        Err(CL_INVALID_QUEUE_PROPERTIES)
    );
    // A value of zero does not end the list.
    let made = queue(&[name, 0, 0]).unwrap();
    let given = query(|size, value, written| {
        call!(clGetCommandQueueInfo(made, CL_QUEUE_PROPERTIES_ARRAY, size, value, written))
    });
    assert_eq!((given, call!(clReleaseCommandQueue(made))), (Ok(vec![name, 0, 0]), CL_SUCCESS));
}

fn queries() {
    let cl = Cl::open();
    let mut name = [b'?'; 8];
    let mut ask = |what, size| call!(clGetPlatformInfo(cl.platform, what, size, name.as_mut_ptr().cast(), null_mut()));
    assert_eq!([ask(CL_PLATFORM_NAME, 7), ask(CL_DEVICE_NAME, 8)], [CL_INVALID_VALUE; 2]);
    assert_eq!(&name, b"????????");
    assert_eq!(call!(clGetPlatformInfo(cl.platform, CL_PLATFORM_NAME, 8, name.as_mut_ptr().cast(), null_mut())), 0);
    assert_eq!(&name, b"clvk-rs\0");
}

fn creating_buffers() {
    let cl = Cl::open();
    let mut host = [0_u8; 4];
    let too_large = cl.device_info::<u64>(CL_DEVICE_MAX_MEM_ALLOC_SIZE) as usize + 1;
    for (flags, size, pointer, code) in [
        (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, null_mut(), CL_INVALID_VALUE),
        (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS, 4, null_mut(), CL_INVALID_VALUE),
        (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 4, host.as_mut_ptr(), CL_INVALID_VALUE),
        (1 << 40, 4, null_mut(), CL_INVALID_VALUE),
        (0, 0, null_mut(), CL_INVALID_BUFFER_SIZE),
        (0, too_large, null_mut(), CL_INVALID_BUFFER_SIZE),
        (CL_MEM_COPY_HOST_PTR, 4, null_mut(), CL_INVALID_HOST_PTR),
        (0, 4, host.as_mut_ptr(), CL_INVALID_HOST_PTR),
    ] {
        assert_eq!(call!(new clCreateBuffer(cl.context.raw(), flags, size, pointer.cast())), Err(code), "{flags:#x}");
    }

    let parent = cl.try_allocate(CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY, 1024).unwrap();
    let part = |parent, flags, origin, size| {
        let region = cl_buffer_region { origin, size };
        call!(new clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast())).err()
    };
    assert_eq!(part(parent.raw(), CL_MEM_READ_WRITE, 0, 4), Some(CL_INVALID_VALUE));
    assert_eq!(part(parent.raw(), CL_MEM_HOST_READ_ONLY, 0, 4), Some(CL_INVALID_VALUE));
    assert_eq!(part(parent.raw(), 0, 512, usize::MAX - 500), Some(CL_INVALID_VALUE));
    assert_eq!(part(parent.raw(), 0, 0, 0), Some(CL_INVALID_BUFFER_SIZE));
    assert_eq!(part(parent.raw(), 0, 4, 4), Some(CL_MISALIGNED_SUB_BUFFER_OFFSET));
    let child = parent.sub_buffer(512, 4);
    assert_eq!(part(child.raw(), 0, 0, 4), Some(CL_INVALID_MEM_OBJECT));
    assert_eq!(child.info::<u64>(CL_MEM_FLAGS), CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY);
    assert_eq!(cl.queue.try_read::<u8>(&child, 0, 1), Err(CL_INVALID_OPERATION));
}

fn transfers_out_of_bounds() {
    let cl = Cl::open();
    let (buffer, host) = (cl.buffer(&[7_u8; 64]), [0_u8; 64]);
    for offset in [61, 64, usize::MAX - 1] {
        assert_eq!(cl.queue.try_write(&buffer, offset, &[0_u32]), Err(CL_INVALID_VALUE));
    }
    const HALF: usize = 1 << (usize::BITS - 1);
    // The last three wrap around to the start of the buffer if their arithmetic overflows.
    for (origin, region, row, slice) in [
        ([0, 0, 0], [0, 1, 1], 0, 0),
        ([1, 0, 0], [8, 8, 1], 0, 0),
        ([0, 0, 0], [8, 2, 1], 4, 0),
        ([0, 0, 0], [4, 2, 2], 4, 10),
        ([0, HALF, 0], [2, 1, 1], 2, 0),
        ([0, 0, 0], [1, 3, 1], HALF, 0),
        ([0, 0, 2], [1, 1, 1], 1, HALF),
    ] {
        let (origin, region, start): ([usize; 3], [usize; 3], _) = (origin, region, [0; 3]);
        let code = call!(clEnqueueWriteBufferRect(
            cl.queue.raw(),
            buffer.raw(),
            CL_TRUE,
            origin.as_ptr(),
            start.as_ptr(),
            region.as_ptr(),
            row,
            slice,
            0,
            0,
            host.as_ptr().cast(),
            0,
            null(),
            null_mut()
        ));
        assert_eq!(code, CL_INVALID_VALUE, "{origin:?} {region:?}");
    }
    for (pattern, offset, size) in [(3, 0, 6), (256, 0, 0), (4, 2, 4), (4, 0, 6), (4, 64, 4)] {
        let (queue, bytes) = (cl.queue.raw(), host.as_ptr().cast());
        let code = call!(clEnqueueFillBuffer(queue, buffer.raw(), bytes, pattern, offset, size, 0, null(), null_mut()));
        assert_eq!(code, CL_INVALID_VALUE);
    }
    assert_eq!(cl.read::<u8>(&buffer), [7; 64]);
}

fn overlapping_copies() {
    let cl = Cl::open();
    let buffer = cl.buffer(&(0..256).collect::<Vec<u32>>());
    let part = buffer.sub_buffer(512, 512);
    assert_eq!(cl.queue.try_copy((&buffer, 0), (&buffer, 7), 8, &[]).err(), Some(CL_MEM_COPY_OVERLAP));
    assert_eq!(cl.queue.try_copy((&buffer, 508), (&part, 0), 8, &[]).err(), Some(CL_MEM_COPY_OVERLAP));
    cl.queue.try_copy((&buffer, 504), (&part, 0), 8, &[]).unwrap();
    assert_eq!(cl.read::<u32>(&part)[..3], [126, 127, 130]);

    // Two columns of the same rows are interleaved, but share no byte.
    let copy_column = |to: usize| {
        let (from, to, region, raw) = ([0; 3], [to, 0, 0], [4, 2, 1], buffer.raw());
        call!(clEnqueueCopyBufferRect(
            cl.queue.raw(),
            raw,
            raw,
            from.as_ptr(),
            to.as_ptr(),
            region.as_ptr(),
            8,
            0,
            8,
            0,
            0,
            null(),
            null_mut()
        ))
    };
    assert_eq!([copy_column(5), copy_column(4)], [CL_MEM_COPY_OVERLAP, CL_SUCCESS]);
    assert_eq!(cl.read::<u32>(&buffer)[..4], [0, 0, 2, 2]);
}

fn maps() {
    let cl = Cl::open();
    let (queue, buffer) = (cl.queue.raw(), cl.buffer(&[0_u8; 64]));
    let map = |flags, offset, size| call!(new clEnqueueMapBuffer(queue, buffer.raw(), CL_TRUE, flags, offset, size, 0, null(), null_mut()));
    let unmap =
        |pointer, waits| call!(clEnqueueUnmapMemObject(queue, buffer.raw(), pointer, waits, null(), null_mut()));
    assert_eq!(map(CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION, 0, 4), Err(CL_INVALID_VALUE));
    assert_eq!([map(CL_MAP_READ, 0, 0), map(CL_MAP_READ, 60, 8)], [Err(CL_INVALID_VALUE); 2]);
    let pointer = map(CL_MAP_WRITE, 0, 8).unwrap();
    assert_eq!(map(CL_MAP_WRITE, 4, 8), Err(CL_INVALID_OPERATION));
    assert_eq!([unmap(pointer.wrapping_add(1), 0), unmap(pointer, 1)], [CL_INVALID_VALUE, CL_INVALID_EVENT_WAIT_LIST]);
    assert_eq!(buffer.info::<u32>(CL_MEM_MAP_COUNT), 1);
    assert_eq!([unmap(pointer, 0), unmap(pointer, 0)], [CL_SUCCESS, CL_INVALID_VALUE]);
    let tries = [(0, 32), (40, 8), (31, 2), (32, 9), (47, 1), (32, 8), (48, 16), (0, 64)];
    let granted = tries.map(|(offset, size)| map(CL_MAP_WRITE, offset, size).is_ok());
    assert_eq!(granted, [true, true, false, false, false, true, true, false]);
}

fn creating_images() {
    let cl = Cl::open();
    let buffer = cl.buffer(&[0_u8; 16]);
    let plain = Image::shape(CL_MEM_OBJECT_IMAGE2D, [8, 8, 0]);
    let create = |order, description| cl.try_blank_image(0, (order, CL_UNORM_INT8), &description).err();
    assert_eq!(create(CL_RGB, plain), Some(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR));
    for (description, code) in [
        (cl_image_desc { image_type: CL_MEM_OBJECT_BUFFER, ..plain }, CL_INVALID_IMAGE_DESCRIPTOR),
        (cl_image_desc { image_row_pitch: 32, ..plain }, CL_INVALID_IMAGE_DESCRIPTOR),
        (cl_image_desc { num_mip_levels: 2, ..plain }, CL_INVALID_IMAGE_DESCRIPTOR),
        (cl_image_desc { image_type: CL_MEM_OBJECT_IMAGE1D_BUFFER, ..plain }, CL_INVALID_IMAGE_DESCRIPTOR),
        (cl_image_desc { image_height: 0, ..plain }, CL_INVALID_IMAGE_SIZE),
        (cl_image_desc { image_width: usize::MAX, ..plain }, CL_INVALID_IMAGE_SIZE),
        (cl_image_desc { buffer: buffer.raw(), ..plain }, CL_INVALID_IMAGE_SIZE),
    ] {
        assert_eq!(create(CL_RGBA, description), Some(code), "{description:?}");
    }
}

fn arguments() {
    let cl = Cl::open();
    let (out, image) = (cl.buffer(&[0]), cl.image(CL_MEM_OBJECT_IMAGE2D, (CL_RGBA, CL_UNORM_INT8), [1; 3], &[0_u32]));
    let mut kernel = cl.build(KERNEL, "").kernel("k");
    kernel.set_args(&[Arg::Buffer(&out), Arg::value(5), Arg::Local(4)]);
    for (index, argument, code) in [
        (3, Arg::value(0), CL_INVALID_ARG_INDEX),
        (0, Arg::value(0_u8), CL_INVALID_ARG_SIZE),
        (0, Arg::Image(&image), CL_INVALID_MEM_OBJECT),
        (0, Arg::value(cl.queue.raw() as usize), CL_INVALID_MEM_OBJECT),
        (1, Arg::value(0_u64), CL_INVALID_ARG_SIZE),
        (1, Arg::Local(4), CL_INVALID_ARG_VALUE),
        (2, Arg::value(0), CL_INVALID_ARG_VALUE),
    ] {
        assert_eq!(kernel.try_set_arg(index, &argument), Err(code), "argument {index}");
    }
    cl.queue.try_launch(&kernel, 1, &[]).unwrap();
    assert_eq!(cl.read::<i32>(&out), [5]);
    assert_eq!(kernel.try_arg_info::<u8>(1, CL_KERNEL_ARG_NAME), Err(CL_KERNEL_ARG_INFO_NOT_AVAILABLE));
    let described = cl.build(KERNEL, "-cl-kernel-arg-info").kernel("k");
    assert_eq!(described.try_arg_info(1, CL_KERNEL_ARG_NAME), Ok(b"factor\0".to_vec()));

    let mut kernel = cl.build("kernel void k(read_only image3d_t image, sampler_t sampler) {}", "").kernel("k");
    assert_eq!(kernel.try_set_arg(0, &Arg::Image(&image)), Err(CL_INVALID_MEM_OBJECT));
    assert_eq!(kernel.try_set_arg(1, &Arg::Buffer(&out)), Err(CL_INVALID_SAMPLER));
}

fn launches() {
    let cl = Cl::open();
    let (out, mut kernel) = (cl.buffer(&[0; 8]), cl.build(KERNEL, "").kernel("k"));
    assert_eq!(cl.queue.try_launch(&kernel, 1, &[]).err(), Some(CL_INVALID_KERNEL_ARGS));
    kernel.set_args(&[Arg::Buffer(&out), Arg::value(5), Arg::Local(32)]);
    let most: usize = cl.device_info(CL_DEVICE_MAX_WORK_GROUP_SIZE);
    for (range, code) in [
        (Range::default(), CL_INVALID_WORK_DIMENSION),
        ([1, 1, 1, 1].into(), CL_INVALID_WORK_DIMENSION),
        (Range::grouped([8], [3]), CL_INVALID_WORK_GROUP_SIZE),
        (Range::grouped([8], [0]), CL_INVALID_WORK_GROUP_SIZE),
        (Range::grouped([most, 2], [most, 2]), CL_INVALID_WORK_GROUP_SIZE),
        (Range { offset: vec![usize::MAX - 1], ..8.into() }, CL_INVALID_GLOBAL_OFFSET),
    ] {
        assert_eq!(cl.queue.try_launch(&kernel, range.clone(), &[]).err(), Some(code), "{range:?}");
    }
    cl.queue.try_launch(&kernel, 0, &[]).unwrap().try_wait().unwrap();
    kernel.try_set_arg(2, &Arg::Local(usize::MAX)).unwrap();
    assert_eq!(cl.queue.try_launch(&kernel, 1, &[]).err(), Some(CL_OUT_OF_RESOURCES));
    assert_eq!(cl.read::<i32>(&out), [0; 8]);
}

/// OpenCL 3.1 allows it, and earlier versions do not.
fn local_memory_of_no_size() {
    let cl = Cl::open();
    let source = "kernel void k(global int *out, local int *spare) { if (*out) *out = ++spare[*out]; else *out = 7; }";
    let (out, mut kernel) = (cl.buffer(&[0]), cl.build(source, "").kernel("k"));
    if cl.device_info::<u32>(CL_DEVICE_NUMERIC_VERSION) < make_version(3, 1, 0) {
        return assert_eq!(kernel.try_set_arg(1, &Arg::Local(0)), Err(CL_INVALID_ARG_SIZE));
    }
    kernel.set_args(&[Arg::Buffer(&out), Arg::Local(0)]);
    cl.queue.try_launch(&kernel, 1, &[]).unwrap();
    assert_eq!(cl.read::<i32>(&out), [7]);
}

fn wait_lists() {
    let cl = Cl::open();
    let (user, marker) = (cl.user_event(), cl.queue.try_marker(&[]).unwrap());
    let (valid, mut untouched) = (user.raw(), null_mut());
    for (count, list) in [(1, null()), (0, &raw const valid), (1, &raw const cl.device)] {
        let code = call!(clEnqueueMarkerWithWaitList(cl.queue.raw(), count, list, &mut untouched));
        assert_eq!((code, untouched), (CL_INVALID_EVENT_WAIT_LIST, null_mut()));
    }
    assert_eq!(call!(clSetUserEventStatus(marker.raw(), CL_COMPLETE)), CL_INVALID_EVENT);
    let statuses = [CL_RUNNING, -1, CL_COMPLETE].map(|status| call!(clSetUserEventStatus(user.raw(), status)));
    assert_eq!(statuses, [CL_INVALID_VALUE, CL_SUCCESS, CL_INVALID_OPERATION]);
    let both = [user.raw(), marker.raw()];
    assert_eq!(call!(clWaitForEvents(2, both.as_ptr())), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_eq!(marker.status(), CL_COMPLETE);
    let code = call!(clGetEventProfilingInfo(marker.raw(), CL_PROFILING_COMMAND_END, 0, null_mut(), null_mut()));
    assert_eq!(code, CL_PROFILING_INFO_NOT_AVAILABLE);
}

fn the_callback_hears_which_argument_was_wrong() {
    unsafe extern "C" fn collect(message: *const c_char, _: *const c_void, _: usize, messages: *mut c_void) {
        // SAFETY: the message is a C string, and `user_data` is the list below.
        let (message, messages) = unsafe { (CStr::from_ptr(message), &*messages.cast::<Mutex<Vec<String>>>()) };
        messages.lock().unwrap().push(message.to_string_lossy().into());
    }
    unsafe extern "C" fn release(program: cl_program, _: *mut c_void) {
        assert_eq!(call!(clReleaseProgram(program)), CL_SUCCESS);
    }
    let cl = Cl::open();
    let messages = Mutex::new(Vec::<String>::new());
    let user_data = (&raw const messages).cast_mut().cast();
    let context = call!(new clCreateContext(null(), 1, &cl.device, Some(collect), user_data)).unwrap();
    let queue = call!(new clCreateCommandQueue(context, cl.device, 0)).unwrap();
    let buffer = call!(new clCreateBuffer(context, 0, 16, null_mut())).unwrap();
    assert_eq!(call!(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 12, 8, 0, null(), null_mut())), CL_INVALID_VALUE);
    let event = call!(new clCreateUserEvent(context)).unwrap();
    let waited =
        [call!(clSetUserEventStatus(event, -1)), call!(clWaitForEvents(1, &event)), call!(clReleaseEvent(event))];
    assert_eq!(waited, [CL_SUCCESS, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, CL_SUCCESS]);
    let program = call!(new clCreateProgramWithSource(context, 1, &mut c"#error no".as_ptr(), null())).unwrap();
    assert_eq!(call!(clBuildProgram(program, 0, null(), null(), Some(release), null_mut())), CL_BUILD_PROGRAM_FAILURE);
    let released =
        [call!(clReleaseMemObject(buffer)), call!(clReleaseCommandQueue(queue)), call!(clReleaseContext(context))];
    assert_eq!(released, [CL_SUCCESS; 3]);
    let expected = [
        "clEnqueueCopyBuffer failed (-30): the bytes 12..20 are outside dst_buffer, which has 16",
        "clWaitForEvents failed (-14): a user event was set to an error",
        "clBuildProgram failed (-11): the log says:",
    ];
    let messages = messages.into_inner().unwrap();
    assert_eq!(messages.iter().filter_map(|message| message.lines().next()).collect::<Vec<_>>(), expected);
}

fn immutable_objects() {
    let cl = Cl::open();
    let mut contents = [7_u8; 1024];
    let mut create = |flags, host: bool| {
        let pointer = if host { contents.as_mut_ptr().cast() } else { null_mut() };
        call!(new clCreateBuffer(cl.context.raw(), CL_MEM_IMMUTABLE_EXT | flags, 1024, pointer))
    };
    assert_eq!([create(0, false), create(CL_MEM_COPY_HOST_PTR | CL_MEM_READ_WRITE, true)], [Err(CL_INVALID_VALUE); 2]);
    // SAFETY: the call gave us this reference.
    let whole = unsafe { clvk_tests::Buffer::from_raw(create(CL_MEM_COPY_HOST_PTR, true).unwrap()) };
    let (part, other) = (whole.sub_buffer(512, 4), cl.buffer(&[0_u8; 4]));
    assert_eq!(cl.queue.try_write(&part, 0, &[0_u8]), Err(CL_INVALID_OPERATION));
    assert_eq!(cl.queue.try_copy((&other, 0), (&part, 0), 4, &[]).err(), Some(CL_INVALID_OPERATION));
    cl.queue.try_copy((&part, 0), (&other, 0), 4, &[]).unwrap();
    assert_eq!(cl.read::<u8>(&other), [7; 4]);
}
