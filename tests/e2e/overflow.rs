//! Sizes, offsets and pitches whose sums or products wrap around get the specified error, and change nothing.

use std::ptr::{null, null_mut};

use clvk_tests::sys::*;
use clvk_tests::{Cl, call, tests};

tests!([Physical, Android7]: of_buffers, of_images);
tests!([Physical]: of_shared_memory);

/// Each is near zero once 16 is added, or once it is multiplied by 2 or 4. All are multiples of 4.
const WRAPPING: [usize; 3] = [usize::MAX - 15, 1 << (usize::BITS - 1), 1 << (usize::BITS - 2)];

/// Enqueues on `cl`'s queue with no events, and expects `CL_INVALID_VALUE`.
macro_rules! refused {
    ($cl:ident, new $name:ident($($argument:expr),*)) => {
        let outcome = call!(new $name($cl.queue.raw(), $($argument,)* 0, null(), null_mut()));
        assert_eq!(outcome, Err(CL_INVALID_VALUE));
    };
    ($cl:ident, $name:ident($($argument:expr),*)) => {
        assert_eq!(call!($name($cl.queue.raw(), $($argument,)* 0, null(), null_mut())), CL_INVALID_VALUE);
    };
}

fn of_buffers() {
    let cl = Cl::open();
    let (buffers, mut bytes) = ([7_u8, 8].map(|value| cl.buffer(&[value; 256])), [0_u8; 256]);
    let ([from, to], host) = (buffers.each_ref().map(|buffer| buffer.raw()), bytes.as_mut_ptr().cast());
    for huge in WRAPPING {
        assert_eq!(cl.try_allocate(0, huge).err(), Some(CL_INVALID_BUFFER_SIZE));
        for (offset, size) in [(huge, 16), (16, huge), (huge, huge)] {
            refused!(cl, clEnqueueReadBuffer(from, CL_TRUE, offset, size, host));
            refused!(cl, clEnqueueWriteBuffer(to, CL_TRUE, offset, size, host));
            refused!(cl, clEnqueueCopyBuffer(from, to, offset, 0, size));
            refused!(cl, clEnqueueCopyBuffer(from, to, 0, offset, size));
            refused!(cl, clEnqueueFillBuffer(to, host, 4, offset, size));
            refused!(cl, new clEnqueueMapBuffer(to, CL_TRUE, CL_MAP_WRITE, offset, size));
        }
        // An origin, a region, and two pitches.
        for place in 0..8 {
            let mut given = [0, 0, 0, 16, 2, 2, 16, 64];
            given[place] = huge;
            let (origin, region, row, slice, start) = (given.as_ptr(), given[3..].as_ptr(), given[6], given[7], [0; 3]);
            refused!(
                cl,
                clEnqueueReadBufferRect(from, CL_TRUE, origin, start.as_ptr(), region, row, slice, 0, 0, host)
            );
            refused!(cl, clEnqueueCopyBufferRect(from, to, start.as_ptr(), origin, region, 0, 0, row, slice));
        }
    }
    assert_eq!((cl.read(&buffers[1]), bytes), (vec![8_u8; 256], [0; 256]));
}

fn of_images() {
    let cl = Cl::open();
    let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNORM_INT8 };
    let image = cl.image(CL_MEM_OBJECT_IMAGE3D, (CL_RGBA, CL_UNORM_INT8), [16, 5, 5], &[7_u32; 400]);
    let (buffer, mut texels) = (cl.buffer(&[0_u32; 400]), [0_u32; 400]);
    let (raw, host, start, whole) = (image.raw(), texels.as_mut_ptr().cast(), [0; 3], image.region());
    let (start, whole) = (start.as_ptr(), whole.as_ptr());
    for huge in WRAPPING {
        // An origin and a region.
        for place in 0..6 {
            let (mut given, mut pitch) = ([0, 0, 0, 16, 2, 2], 0);
            given[place] = huge;
            let (origin, region) = (given.as_ptr(), given[3..].as_ptr());
            refused!(cl, clEnqueueWriteImage(raw, CL_TRUE, origin, region, 0, 0, host));
            refused!(cl, clEnqueueFillImage(raw, host, origin, region));
            refused!(cl, clEnqueueCopyImage(raw, raw, start, origin, region));
            refused!(cl, new clEnqueueMapImage(raw, CL_TRUE, CL_MAP_READ, origin, region, &raw mut pitch, &raw mut pitch));
        }
        refused!(cl, clEnqueueCopyImageToBuffer(raw, buffer.raw(), start, whole, huge));
        refused!(cl, clEnqueueCopyBufferToImage(buffer.raw(), raw, huge, start, whole));
        for (row, slice) in [(huge, 0), (0, huge)] {
            refused!(cl, clEnqueueReadImage(raw, CL_TRUE, start, whole, row, slice, host));
            let context = cl.context.raw();
            let made = call!(new clCreateImage3D(context, CL_MEM_COPY_HOST_PTR, &format, 16, 5, 5, row, slice, host));
            assert_eq!(made, Err(CL_INVALID_IMAGE_SIZE));
        }
    }
    assert_eq!((cl.read_image(&image), texels), (vec![7_u32; 400], [0; 400]));
}

fn of_shared_memory() {
    let cl = Cl::open();
    if cl.device_info::<u64>(CL_DEVICE_SVM_CAPABILITIES) == 0 {
        clvk_tests::skip("no shared virtual memory");
    }
    let (shared, mut bytes) = (call!(clSVMAlloc(cl.context.raw(), 0, 256, 0)), [0_u8; 256]);
    let (inside, host) = (shared.wrapping_byte_add(16), bytes.as_mut_ptr().cast());
    for huge in WRAPPING {
        assert!(call!(clSVMAlloc(cl.context.raw(), 0, huge, 0)).is_null());
        refused!(cl, clEnqueueSVMMemcpy(CL_TRUE, inside, host, huge));
        refused!(cl, clEnqueueSVMMemFill(inside, host, 4, huge));
        refused!(cl, clEnqueueSVMMap(CL_TRUE, CL_MAP_READ, inside, huge));
    }
    call!(clSVMFree(cl.context.raw(), shared));
}
