//! Memory and semaphores that are shared through file descriptors.

use std::ptr::{null, null_mut};

use ash::vk;
use clvk_tests::sys::*;
use clvk_tests::{Arg, Buffer, Cl, call, call_extension, skip, tests};

tests!([Physical, Bound]: a_kernel_writes_memory_that_vulkan_exported, an_exported_semaphore_signals_its_import);

const WORDS: usize = 1024;

/// Mapped memory of another Vulkan device object, which lasts as long as the process, and a descriptor for it.
fn export_memory() -> (*mut [u32; WORDS], i32) {
    const KIND: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
    // SAFETY: each structure outlives its call, and nothing is destroyed.
    unsafe {
        let loader = Box::leak(Box::new(libloading::Library::new("libvulkan.so.1").unwrap()));
        let get_instance_proc_addr = *loader.get(b"vkGetInstanceProcAddr").unwrap();
        let entry = ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr });
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let instance = entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None);
        let instance = instance.unwrap();
        let physical = instance.enumerate_physical_devices().unwrap()[0];
        // An opaque handle must be imported as the type that it was allocated as.
        let [memory_type] = instance.get_physical_device_memory_properties(physical).memory_types_as_slice()[..] else {
            skip("the driver has several types of memory")
        };
        assert!(memory_type.property_flags.contains(vk::MemoryPropertyFlags::HOST_COHERENT));

        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let extensions = [ash::khr::external_memory_fd::NAME.as_ptr()];
        let description =
            vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
        let device = instance.create_device(physical, &description, None).unwrap();
        let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(KIND);
        let allocation = vk::MemoryAllocateInfo::default().allocation_size(4 * WORDS as u64).push_next(&mut export);
        let memory = device.allocate_memory(&allocation, None).unwrap();
        let words = device.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty()).unwrap();
        let request = vk::MemoryGetFdInfoKHR::default().memory(memory).handle_type(KIND);
        (words.cast(), ash::khr::external_memory_fd::Device::new(&instance, &device).get_memory_fd(&request).unwrap())
    }
}

fn is_open(fd: i32) -> bool {
    std::path::Path::new(&format!("/proc/self/fd/{fd}")).exists()
}

fn a_kernel_writes_memory_that_vulkan_exported() {
    let cl = Cl::open();
    cl.require("cl_khr_external_memory_opaque_fd");
    let (words, fd) = export_memory();
    // SAFETY: the memory is mapped, and no device uses it yet.
    unsafe { words.write(std::array::from_fn(|index| index as u32)) };

    let properties = [CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR.into(), fd as u64, 0];
    let import =
        |size| call!(new clCreateBufferWithProperties(cl.context.raw(), properties.as_ptr(), 0, size, null_mut()));
    assert_eq!((import(0), is_open(fd)), (Err(CL_INVALID_BUFFER_SIZE), true));
    // SAFETY: the call gave us this reference.
    let buffer = unsafe { Buffer::from_raw(import(4 * WORDS).unwrap()) };
    assert!(!is_open(fd), "an import takes the descriptor over");

    let (queue, plain) = (cl.queue.raw(), cl.buffer(&[0]));
    let acquire = |it: &Buffer| {
        call_extension!(cl, clEnqueueAcquireExternalMemObjectsKHR_t(queue, 1, &it.raw(), 0, null(), null_mut()))
    };
    assert_eq!([acquire(&plain), acquire(&buffer)], [CL_INVALID_MEM_OBJECT, CL_SUCCESS]);
    let program = cl.build("kernel void triple(global uint *v) { v[get_global_id(0)] *= 3; }", "");
    cl.run(&program, "triple", WORDS, &[Arg::Buffer(&buffer)]);
    assert_eq!(
        call_extension!(cl, clEnqueueReleaseExternalMemObjectsKHR_t(queue, 1, &buffer.raw(), 0, null(), null_mut())),
        0
    );
    cl.queue.finish();
    // SAFETY: the memory is mapped, and the device is done with it.
    assert_eq!(unsafe { words.read() }, std::array::from_fn(|index| 3 * index as u32));
}

fn an_exported_semaphore_signals_its_import() {
    let (producer, consumer) = (Cl::open(), Cl::open());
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
    assert_eq!(
        call_extension!(producer, clEnqueueSignalSemaphoresKHR_t(queue, 1, &exported, null(), 0, null(), null_mut())),
        0
    );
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
