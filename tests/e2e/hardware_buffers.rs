//! Android's hardware buffers, on the phones of tests/vulkan/src/loader/hardware_buffers.rs.

#[path = "../vulkan/src/loader/native_window.rs"]
mod native_window;

use std::ptr::{null, null_mut};

use clvk_tests::cl::{check, query, query_one};
use clvk_tests::sys::*;
use clvk_tests::{
    Arg, Buffer, Cl, Image, Status, call, call_extension, eventually, output_of, process, processes, tests,
};
use native_window::{BLOB, DATA_BUFFER, Description, HardwareBuffer as Raw, SAMPLED_IMAGE};
use tempfile::TempDir;

tests!([Android11, Android14]: are_imported);
tests!([Android7, Android11]: are_refused_where_vulkan_lacks_them);
processes!(on_a_phone_that_has_them);

const RGBA8: u32 = 0x01;
const RGB565: u32 = 0x04;
const RGBA16F: u32 = 0x16;
const R8: u32 = 0x38;
const YUV: u32 = 0x23;
const FRAMEBUFFER: u64 = 1 << 9;
const PROTECTED: u64 = 1 << 14;
const PROPERTY: u64 = CL_EXTERNAL_MEMORY_HANDLE_ANDROID_HARDWARE_BUFFER_KHR as u64;

/// It is never freed.
#[derive(Clone, Copy)]
struct HardwareBuffer(*mut Raw, usize);

impl HardwareBuffer {
    fn new(format: u32, usage: u64, [width, height]: [u32; 2], texel_bytes: u32) -> Self {
        Self::with_layers(format, usage, [width, height, 1], texel_bytes)
    }

    fn with_layers(format: u32, usage: u64, size @ [width, height, layers]: [u32; 3], texel_bytes: u32) -> Self {
        let stride = if format == BLOB { width } else { width.next_multiple_of(16) };
        let bytes = vec![0; (stride * height * layers * texel_bytes) as usize].leak();
        let description = Description { size, format, usage, stride, reserved: [0; 3] };
        let raw = Raw { description, bytes: bytes.as_mut_ptr(), references: 0 };
        Self(Box::into_raw(Box::new(raw)), bytes.len())
    }

    /// Fills it with bytes that start at `first`, runs `work`, and gives what it held before and holds after.
    fn across(self, first: usize, work: impl FnOnce()) -> [Vec<u8>; 2] {
        let before: Vec<u8> = (0..self.1).map(|index| ((first + index) % 61) as u8).collect();
        // SAFETY: the bytes are never freed, and the device has them only during `work`.
        unsafe {
            (*self.0).bytes.copy_from(before.as_ptr(), self.1);
            work();
            [before, std::slice::from_raw_parts((*self.0).bytes, self.1).to_vec()]
        }
    }

    fn references(self) -> u32 {
        // SAFETY: it is never freed.
        unsafe { (&raw const (*self.0).references).read_volatile() }
    }

    fn buffer(self, cl: &Cl, size: usize) -> Result<Buffer, Status> {
        let properties = [PROPERTY, self.0 as u64, 0];
        let made = call!(new clCreateBufferWithProperties(cl.context.raw(), properties.as_ptr(), 0, size, null_mut()));
        // SAFETY: the call gave us this reference.
        made.map(|raw| unsafe { Buffer::from_raw(raw) })
    }

    fn image(self, cl: &Cl, flags: cl_mem_flags, format: *const cl_image_format) -> Result<Image, Status> {
        let (context, properties) = (cl.context.raw(), [PROPERTY, self.0 as u64, 0]);
        let made =
            call!(new clCreateImageWithProperties(context, properties.as_ptr(), flags, format, null(), null_mut()));
        // SAFETY: the call gave us this reference.
        made.map(|raw| unsafe { Image::from_raw(raw) })
    }

    fn arm_buffer(self, cl: &Cl, size: usize) -> Result<Buffer, Status> {
        crate::arm_import::import(cl, CL_IMPORT_TYPE_ANDROID_HARDWARE_BUFFER_ARM, self.0.cast(), size)
    }
}

fn acquired(cl: &Cl, memory: cl_mem, work: impl FnOnce()) {
    let queue = cl.queue.raw();
    check(call_extension!(cl, clEnqueueAcquireExternalMemObjectsKHR_t(queue, 1, &memory, 0, null(), null_mut())))
        .unwrap();
    work();
    check(call_extension!(cl, clEnqueueReleaseExternalMemObjectsKHR_t(queue, 1, &memory, 0, null(), null_mut())))
        .unwrap();
    cl.queue.finish();
}

/// `before`, with the first `used` bytes of each `pitch` tripled.
fn tripled(before: &[u8], used: usize, pitch: usize) -> Vec<u8> {
    before.iter().enumerate().map(|(index, byte)| if index % pitch < used { 3 * byte } else { *byte }).collect()
}

const SOURCE: &str = "
kernel void triple(global uchar *bytes) { bytes[get_global_id(0)] *= 3; }
kernel void paint(read_only image2d_t from, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, 3 * read_imagef(from, at));
}";

fn are_imported() {
    let folder = TempDir::new().unwrap();
    let search_path = std::env::var_os("LD_LIBRARY_PATH").unwrap();
    let stage = std::env::split_paths(&search_path).next().unwrap();
    std::os::unix::fs::symlink(stage.join("libvulkan.so.1"), folder.path().join("libnativewindow.so")).unwrap();
    let search_path = std::env::join_paths(std::env::split_paths(&search_path).chain([folder.path().into()])).unwrap();
    output_of(
        process(on_a_phone_that_has_them).env("TEST_VULKAN_HARDWARE_BUFFERS", "1").env("LD_LIBRARY_PATH", search_path),
    );
}

fn on_a_phone_that_has_them() {
    let cl = Cl::open();
    assert!(cl.supports("cl_khr_external_memory_android_hardware_buffer"));
    assert!(cl.supports("cl_arm_import_memory") && cl.supports("cl_arm_import_memory_android_hardware_buffer"));
    let kinds = |name| query::<u32>(|size, to, got| call!(clGetDeviceInfo(cl.device, name, size, to, got))).unwrap();
    assert_eq!(kinds(CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR), [PROPERTY as u32]);
    assert_eq!(kinds(CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR), [0; 0]);
    a_blob_is_a_buffer(&cl);
    pictures_are_images(&cl);
    arm_imports_need_no_hand_over(&cl);
    what_cannot_be_imported_is_refused(&cl);
}

fn a_blob_is_a_buffer(cl: &Cl) {
    let (program, outside) = (cl.build(SOURCE, ""), HardwareBuffer::new(BLOB, DATA_BUFFER, [1001, 1], 1));
    let buffer = outside.buffer(cl, 0).unwrap();
    assert_eq!((buffer.size(), outside.references()), (1001, 1));
    for first in [0, 7] {
        let triple = || cl.run(&program, "triple", 1001, &[Arg::Buffer(&buffer)]);
        let [before, after] = outside.across(first, || acquired(cl, buffer.raw(), triple));
        assert_eq!(after, tripled(&before, 1, 1));
    }
    drop(buffer);
    assert!(eventually(|| outside.references() == 0));
}

/// The usages decide whether kernels have the memory itself or a copy on the device.
fn pictures_are_images(cl: &Cl) {
    let program = cl.build(SOURCE, "");
    for (format, texel) in [(RGBA8, 4), (R8, 1)] {
        for usage in [SAMPLED_IMAGE | DATA_BUFFER, SAMPLED_IMAGE | FRAMEBUFFER, FRAMEBUFFER] {
            let [camera, screen] = [(); 2].map(|()| HardwareBuffer::new(format, usage, [21, 5], texel));
            let (from, to) =
                (camera.image(cl, CL_MEM_READ_ONLY, null()).unwrap(), screen.image(cl, 0, null()).unwrap());
            let (used, pitch) = (21 * texel as usize, 32 * texel as usize);
            for first in [0, 7] {
                // The last row is left out, and must keep what the hardware buffer had.
                let paint = || cl.run(&program, "paint", [21, 4], &[Arg::Image(&from), Arg::Image(&to)]);
                let frame =
                    || drop(camera.across(first, || acquired(cl, from.raw(), || acquired(cl, to.raw(), paint))));
                let [before, after] = screen.across(first, frame);
                assert_eq!(
                    after,
                    [&tripled(&before[..4 * pitch], used, pitch), &before[4 * pitch..]].concat(),
                    "{format} {usage:#x}"
                );
            }
            drop((from, to));
            assert!(eventually(|| camera.references() + screen.references() == 0));
        }
    }
    for (format, opencl, texel, layers) in [
        (RGBA16F, [CL_RGBA, CL_HALF_FLOAT], 8, 1),
        (RGB565, [CL_RGB, CL_UNORM_SHORT_565], 2, 1),
        (RGBA8, [CL_RGBA, CL_UNORM_INT8], 4, 2),
    ] {
        let outside = HardwareBuffer::with_layers(format, SAMPLED_IMAGE, [16, 3, layers], texel);
        let image = outside.image(cl, CL_MEM_READ_ONLY, null()).unwrap();
        let found: [u32; 2] =
            query_one(|size, to, got| call!(clGetImageInfo(image.raw(), CL_IMAGE_FORMAT, size, to, got)));
        assert_eq!((found, image.region()), (opencl, [16, 3, layers as usize]));
        let mut read = Vec::new();
        let [before, _] = outside.across(3, || acquired(cl, image.raw(), || read = cl.read_image::<u8>(&image)));
        assert_eq!(read, before, "{format:#x}");
    }
}

/// LiteRT imports a tensor's `BLOB` in this way, and MNN an RGBA picture, whose rows it steps through by the stride.
fn arm_imports_need_no_hand_over(cl: &Cl) {
    let program = cl.build(SOURCE, "");
    let blob = HardwareBuffer::new(BLOB, DATA_BUFFER, [4096, 1], 1);
    let picture = HardwareBuffer::new(RGBA8, SAMPLED_IMAGE, [21, 5], 4);
    for (outside, size, used, pitch) in [(blob, 1000, 1000, 4096), (picture, usize::MAX, 21 * 4, 32 * 4)] {
        let buffer = outside.arm_buffer(cl, size).unwrap();
        assert_eq!(buffer.size(), size.min(outside.1));
        for first in [0, 7] {
            let [before, after] = outside.across(first, || {
                cl.run(&program, "triple", buffer.size(), &[Arg::Buffer(&buffer)]);
                cl.queue.finish();
            });
            assert_eq!(after, tripled(&before, used, pitch));
        }
        let mut read = Vec::new();
        let [before, _] = outside.across(9, || read = cl.read::<u8>(&buffer));
        assert_eq!(read[..used], before[..used]);
    }
    assert_eq!(blob.arm_buffer(cl, 4097).err(), Some(CL_INVALID_BUFFER_SIZE));
}

fn what_cannot_be_imported_is_refused(cl: &Cl) {
    let with = |format, usage| HardwareBuffer::new(format, usage, [16, 1], 4);
    assert_eq!(with(BLOB, DATA_BUFFER).buffer(cl, 16).err(), Some(CL_INVALID_BUFFER_SIZE));
    for outside in [with(RGBA8, SAMPLED_IMAGE | DATA_BUFFER), with(BLOB, 3), with(BLOB, DATA_BUFFER | PROTECTED)] {
        assert_eq!(outside.buffer(cl, 0).err(), Some(CL_INVALID_OPERATION));
    }
    for outside in [with(BLOB, DATA_BUFFER), with(YUV, SAMPLED_IMAGE), with(RGBA8, 3)] {
        assert_eq!(outside.image(cl, 0, null()).err(), Some(CL_INVALID_OPERATION));
    }
    let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNORM_INT8 };
    assert_eq!(with(RGBA8, SAMPLED_IMAGE).image(cl, 0, &format).err(), Some(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR));
    assert_eq!(HardwareBuffer(null_mut(), 0).buffer(cl, 0).err(), Some(CL_INVALID_PROPERTY));
}

fn are_refused_where_vulkan_lacks_them() {
    let (cl, outside) = (Cl::open(), HardwareBuffer::new(BLOB, DATA_BUFFER, [16, 1], 1));
    assert!(!cl.supports("cl_khr_external_memory_android_hardware_buffer") && !cl.supports("cl_arm_import_memory"));
    assert_eq!(outside.buffer(&cl, 0).err(), Some(CL_INVALID_DEVICE));
    assert_eq!(outside.arm_buffer(&cl, 16).err(), Some(CL_INVALID_OPERATION));
}
