//! Buffers and images over memory that is shared through a file descriptor.

use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd};
use std::ptr::{null, null_mut};

use ash::vk::{self, ExternalMemoryHandleTypeFlags as Kind};
use ash::{ext, khr};
use clvk_tests::cl::check;
use clvk_tests::sys::*;
use clvk_tests::{Arg, Buffer, Cl, Image, Profile, Status, call, call_extension, skip, tests};

tests!([Physical, Bound]: an_opaque_fd_is_a_buffer, an_opaque_fd_is_an_image);
tests!([Physical, Discrete]: a_dma_buf_is_a_buffer, a_dma_buf_is_an_image, a_refused_dma_buf_stays_open);

pub const WORDS: usize = 1024;

/// Memory that is not OpenCL's. It stays mapped as long as the process lives.
struct Outside {
    words: *mut [u32; WORDS],
    fd: OwnedFd,
    property: cl_uint,
}

/// The same memory, of another Vulkan device object.
fn export_memory(kind: Kind) -> (*mut libc::c_void, OwnedFd) {
    // SAFETY: each structure outlives its call, and nothing is destroyed.
    unsafe {
        let loader = Box::leak(Box::new(libloading::Library::new("libvulkan.so.1").unwrap()));
        let get_instance_proc_addr = *loader.get(b"vkGetInstanceProcAddr").unwrap();
        let entry = ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr });
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let instance = entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None);
        let instance = instance.unwrap();
        let physical = instance.enumerate_physical_devices().unwrap()[0];
        let mut sharing = vk::ExternalBufferProperties::default();
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER;
        let buffer = vk::PhysicalDeviceExternalBufferInfo::default().usage(usage).handle_type(kind);
        instance.get_physical_device_external_buffer_properties(physical, &buffer, &mut sharing);
        let features = sharing.external_memory_properties.external_memory_features;
        if !features.contains(vk::ExternalMemoryFeatureFlags::EXPORTABLE) {
            skip("the driver does not export this kind")
        }
        let memory = instance.get_physical_device_memory_properties(physical);
        if kind == Kind::OPAQUE_FD && memory.memory_type_count > 1 {
            skip("an opaque handle is imported as device memory, which this driver may not map")
        }
        let is_mappable = |it: &vk::MemoryType| it.property_flags.contains(vk::MemoryPropertyFlags::HOST_COHERENT);
        let memory_type = memory.memory_types.iter().position(is_mappable).unwrap() as u32;

        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let extensions = [khr::external_memory_fd::NAME.as_ptr(), ext::external_memory_dma_buf::NAME.as_ptr()];
        let extensions = &extensions[..1 + usize::from(kind == Kind::DMA_BUF_EXT)];
        let description =
            vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(extensions);
        let device = instance.create_device(physical, &description, None).unwrap();
        let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(kind);
        let allocation =
            vk::MemoryAllocateInfo::default().allocation_size(4 * WORDS as u64).memory_type_index(memory_type);
        let memory = device.allocate_memory(&allocation.push_next(&mut export), None).unwrap();
        let words = device.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty()).unwrap();
        let request = vk::MemoryGetFdInfoKHR::default().memory(memory).handle_type(kind);
        let fd = khr::external_memory_fd::Device::new(&instance, &device).get_memory_fd(&request).unwrap();
        (words, OwnedFd::from_raw_fd(fd))
    }
}

/// What the simulated discrete GPU takes for a dma-buf.
pub fn mapped_file() -> (*mut libc::c_void, OwnedFd) {
    let (file, access) = (tempfile::tempfile().unwrap(), libc::PROT_READ | libc::PROT_WRITE);
    file.set_len(4 * WORDS as u64).unwrap();
    // SAFETY: with no address given, no mapping is replaced.
    let words = unsafe { libc::mmap(null_mut(), 4 * WORDS, access, libc::MAP_SHARED, file.as_raw_fd(), 0) };
    assert_ne!(words, libc::MAP_FAILED);
    (words, file.into())
}

pub fn is_open(fd: i32) -> bool {
    std::path::Path::new(&format!("/proc/self/fd/{fd}")).exists()
}

impl Outside {
    fn new(cl: &Cl, kind: Kind) -> Self {
        let (name, property) = match kind {
            Kind::OPAQUE_FD => ("cl_khr_external_memory_opaque_fd", CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR),
            _ => ("cl_khr_external_memory_dma_buf", CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR),
        };
        let (words, fd) = if Profile::current() == Profile::Discrete {
            mapped_file()
        } else {
            cl.require(name);
            export_memory(kind)
        };
        Self { words: words.cast(), fd, property }
    }

    /// Checks that the descriptor is taken over exactly if `create` succeeds.
    fn import(&self, create: impl FnOnce(*const u64) -> Result<cl_mem, Status>) -> Result<cl_mem, Status> {
        let fd = self.fd.try_clone().unwrap().into_raw_fd();
        let made = create([self.property.into(), fd as u64, 0].as_ptr());
        assert_eq!(is_open(fd), made.is_err());
        made
    }

    fn buffer(&self, cl: &Cl, size: usize) -> Result<Buffer, Status> {
        let made = self.import(|it| call!(new clCreateBufferWithProperties(cl.context.raw(), it, 0, size, null_mut())));
        // SAFETY: the call gave us this reference.
        made.map(|raw| unsafe { Buffer::from_raw(raw) })
    }

    /// Five texels by three, in slices of 8 by 4 words.
    fn image(&self, cl: &Cl, image_type: cl_mem_object_type, slices: usize) -> Result<Image, Status> {
        let format = cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_UNSIGNED_INT32 };
        let shape = cl_image_desc {
            image_array_size: slices,
            image_row_pitch: 4 * 8,
            image_slice_pitch: if image_type == CL_MEM_OBJECT_IMAGE2D { 0 } else { 4 * 32 },
            ..Image::shape(image_type, [5, 3, slices])
        };
        let context = cl.context.raw();
        let made =
            self.import(|it| call!(new clCreateImageWithProperties(context, it, 0, &format, &shape, null_mut())));
        // SAFETY: the call gave us this reference.
        made.map(|raw| unsafe { Image::from_raw(raw) })
    }

    /// Fills the memory with numbers from `first` up, lends it to OpenCL for `work`, and gives what it then holds.
    fn lend(&self, cl: &Cl, memory: cl_mem, first: u32, work: impl FnOnce()) -> [u32; WORDS] {
        // SAFETY: the memory is mapped, and no device has it.
        unsafe { self.words.write(std::array::from_fn(|index| first + index as u32)) };
        acquire(cl, memory).unwrap();
        work();
        let queue = cl.queue.raw();
        check(call_extension!(cl, clEnqueueReleaseExternalMemObjectsKHR_t(queue, 1, &memory, 0, null(), null_mut())))
            .unwrap();
        cl.queue.finish();
        // SAFETY: the memory is mapped, and the device has given it back.
        unsafe { self.words.read() }
    }
}

fn acquire(cl: &Cl, memory: cl_mem) -> Result<(), Status> {
    let queue = cl.queue.raw();
    check(call_extension!(cl, clEnqueueAcquireExternalMemObjectsKHR_t(queue, 1, &memory, 0, null(), null_mut())))
}

fn is_a_buffer(kind: Kind) {
    let cl = Cl::open();
    let outside = Outside::new(&cl, kind);
    assert_eq!(outside.buffer(&cl, 0).err(), Some(CL_INVALID_BUFFER_SIZE));
    assert_eq!(acquire(&cl, cl.buffer(&[0]).raw()), Err(CL_INVALID_MEM_OBJECT));
    let buffer = outside.buffer(&cl, 4 * WORDS).unwrap();
    let program = cl.build("kernel void triple(global uint *v) { v[get_global_id(0)] *= 3; }", "");
    let words = outside.lend(&cl, buffer.raw(), 7, || {
        cl.queue.try_map((&buffer, 4), 4, |word| assert_eq!(word, 8_u32.to_ne_bytes())).unwrap();
        cl.run(&program, "triple", WORDS, &[Arg::Buffer(&buffer)]);
    });
    assert_eq!(words, std::array::from_fn(|index| 3 * (7 + index as u32)));
}

fn is_an_image(kind: Kind) {
    let cl = Cl::open();
    let outside = Outside::new(&cl, kind);
    for (image_type, name, at, [height, depth]) in [
        (CL_MEM_OBJECT_IMAGE2D, "image2d_t", "xy", [3, 1]),
        (CL_MEM_OBJECT_IMAGE1D_ARRAY, "image1d_array_t", "xz", [1, 32]),
        (CL_MEM_OBJECT_IMAGE2D_ARRAY, "image2d_array_t", "xyzw", [3, 32]),
        (CL_MEM_OBJECT_IMAGE3D, "image3d_t", "xyzw", [3, 32]),
    ] {
        let image = outside.image(&cl, image_type, depth).unwrap();
        let source = format!(
            "kernel void triple(read_write {name} image) {{
                int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
                write_imageui(image, at.{at}, 3 * read_imageui(image, at.{at}));
            }}"
        );
        let program = cl.build(source, "-cl-std=CL3.0");
        let is_texel = |index: usize| index % 8 < 5 && index / 8 % 4 < height && index / 32 < depth;
        // The second time, the device must not use what it had before.
        for first in [7, 5000] {
            let expected = std::array::from_fn(|index| (first + index as u32) * if is_texel(index) { 3 } else { 1 });
            let words = outside.lend(&cl, image.raw(), first, || {
                cl.run(&program, "triple", [5, height, depth], &[Arg::Image(&image)]);
                let texels = (0..WORDS).filter(|&index| is_texel(index)).map(|index| expected[index]);
                assert_eq!(cl.read_image::<u32>(&image), texels.collect::<Vec<_>>(), "{name}");
            });
            assert_eq!(words, expected, "{name}");
        }
    }
}

fn an_opaque_fd_is_a_buffer() {
    is_a_buffer(Kind::OPAQUE_FD);
}

fn an_opaque_fd_is_an_image() {
    is_an_image(Kind::OPAQUE_FD);
}

fn a_dma_buf_is_a_buffer() {
    is_a_buffer(Kind::DMA_BUF_EXT);
}

fn a_dma_buf_is_an_image() {
    is_an_image(Kind::DMA_BUF_EXT);
}

fn a_refused_dma_buf_stays_open() {
    let cl = Cl::open();
    let outside = Outside::new(&cl, Kind::DMA_BUF_EXT);
    assert_eq!(outside.buffer(&cl, 64 << 20).err(), Some(CL_INVALID_PROPERTY));
    assert_eq!(outside.image(&cl, CL_MEM_OBJECT_IMAGE3D, 2048).err(), Some(CL_INVALID_PROPERTY));
    assert_eq!(outside.image(&cl, CL_MEM_OBJECT_IMAGE1D_BUFFER, 1).err(), Some(CL_INVALID_IMAGE_DESCRIPTOR));
}
