//! Android's hardware buffers, which `TEST_VULKAN_HARDWARE_BUFFERS=1` gives a phone. This library also stands for
//! `libnativewindow.so`.
//!
//! Linux builds of the validation layer lack the extension, so its rules are checked here, and an import goes down as
//! ordinary memory. Only an acquire brings the hardware buffer's bytes to that memory, and only a release takes them
//! back, so a missing hand-over gives wrong data.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::ptr::null;

use ash::vk::{self, Handle};
use parking_lot::Mutex;

use super::native_window::{BLOB, DATA_BUFFER, Description, HardwareBuffer, SAMPLED_IMAGE};
use super::real;
use crate::{array, chain, find_function, find_in_chain, misuse};

const EXTENSIONS: [&CStr; 2] =
    [ash::android::external_memory_android_hardware_buffer::NAME, ash::ext::queue_family_foreign::NAME];
const PAGE_BYTES: u64 = 4096;

impl Description {
    /// The Vulkan format, and the bytes of a texel.
    fn texel(self) -> (vk::Format, usize) {
        match self.format {
            0x01 => (vk::Format::R8G8B8A8_UNORM, 4),
            0x04 => (vk::Format::R5G6B5_UNORM_PACK16, 2),
            0x16 => (vk::Format::R16G16B16A16_SFLOAT, 8),
            0x38 => (vk::Format::R8_UNORM, 1),
            _ => (vk::Format::UNDEFINED, 1),
        }
    }

    /// With room for any row pitch that the driver chooses.
    fn allocation_bytes(self) -> u64 {
        let rows = if self.format == BLOB { 1 } else { u64::from(self.size[1] + 4) * u64::from(self.size[2]) };
        ((u64::from(self.size[0]) * self.texel().1 as u64 + 256) * rows).next_multiple_of(PAGE_BYTES)
    }
}

struct Import {
    buffer: *mut HardwareBuffer,
    /// The buffer or image that the memory is dedicated to.
    owner: u64,
    mapped: *mut u8,
    pitches: [usize; 2],
    is_acquired: bool,
}

// SAFETY: the test keeps its hardware buffers, and Vulkan the mappings, for any thread.
unsafe impl Send for Import {}

type ExternalImage = (vk::Format, [u32; 3], vk::ImageUsageFlags);

static IMPORTS: Mutex<BTreeMap<vk::DeviceMemory, Import>> = Mutex::new(BTreeMap::new());
static IMAGES: Mutex<BTreeMap<vk::Image, ExternalImage>> = Mutex::new(BTreeMap::new());
/// The owner of each hand-over that is recorded and not yet submitted, and whether it acquires.
static RECORDED: Mutex<Vec<(vk::CommandBuffer, u64, bool)>> = Mutex::new(Vec::new());

fn require(holds: bool, rule: &str) {
    if !holds {
        misuse(format_args!("a hardware buffer's import breaks this rule: {rule}"));
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn AHardwareBuffer_describe(buffer: *const HardwareBuffer, description: *mut Description) {
    // SAFETY: the caller passes a hardware buffer, and a structure to be filled.
    unsafe { *description = (*buffer).description };
}

unsafe extern "system" fn enumerate(
    _: vk::PhysicalDevice,
    _: *const c_char,
    count: *mut u32,
    to: *mut vk::ExtensionProperties,
) -> vk::Result {
    // SAFETY: the caller passes a place for the count, and no array or one of the size that it was told.
    unsafe {
        for (index, name) in EXTENSIONS.into_iter().enumerate().filter(|_| !to.is_null()) {
            *to.add(index) = vk::ExtensionProperties::default().extension_name(name).expect("a short name");
        }
        *count = EXTENSIONS.len() as u32;
    }
    vk::Result::SUCCESS
}

type Allocator<'a> = *const vk::AllocationCallbacks<'a>;

unsafe extern "system" fn create_device(
    physical: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo,
    allocator: Allocator,
    device: *mut vk::Device,
) -> vk::Result {
    // SAFETY: the caller's arguments, passed on without the extensions.
    unsafe {
        let names = array((*info).pp_enabled_extension_names, (*info).enabled_extension_count);
        let is_enabled = |wanted| names.iter().any(|&name| CStr::from_ptr(name) == wanted);
        require(names.len() == 2 && EXTENSIONS.into_iter().all(is_enabled), "both extensions are enabled");
        real::<vk::PFN_vkCreateDevice>("vkCreateDevice")(
            physical,
            &(*info).enabled_extension_names(&[]),
            allocator,
            device,
        )
    }
}

unsafe extern "system" fn buffer_properties(
    _: vk::PhysicalDevice,
    _: *const vk::PhysicalDeviceExternalBufferInfo,
    properties: *mut vk::ExternalBufferProperties,
) {
    let features = vk::ExternalMemoryFeatureFlags::IMPORTABLE | vk::ExternalMemoryFeatureFlags::DEDICATED_ONLY;
    // SAFETY: the caller passes a structure to be filled.
    unsafe { (*properties).external_memory_properties.external_memory_features = features };
}

unsafe extern "system" fn properties(
    _: vk::Device,
    buffer: *const vk::AHardwareBuffer,
    properties: *mut vk::AndroidHardwareBufferPropertiesANDROID,
) -> vk::Result {
    // SAFETY: the caller passes a hardware buffer, and a chain to be filled.
    unsafe {
        let description = (*buffer.cast::<HardwareBuffer>()).description;
        require(description.usage & (DATA_BUFFER | 0x300) != 0, "it has a GPU usage");
        ((*properties).allocation_size, (*properties).memory_type_bits) = (description.allocation_bytes(), 1);
        if let Some(image) = find_in_chain::<vk::AndroidHardwareBufferFormatPropertiesANDROID>((*properties).p_next) {
            image.format = description.texel().0;
        }
    }
    vk::Result::SUCCESS
}

unsafe extern "system" fn create_buffer(
    device: vk::Device,
    info: *const vk::BufferCreateInfo,
    allocator: Allocator,
    buffer: *mut vk::Buffer,
) -> vk::Result {
    // SAFETY: the caller's arguments, passed on without the external handle's type.
    unsafe {
        real::<vk::PFN_vkCreateBuffer>("vkCreateBuffer")(
            device,
            &vk::BufferCreateInfo { p_next: null(), ..*info },
            allocator,
            buffer,
        )
    }
}

unsafe extern "system" fn create_image(
    device: vk::Device,
    info: *const vk::ImageCreateInfo,
    allocator: Allocator,
    image: *mut vk::Image,
) -> vk::Result {
    let create: vk::PFN_vkCreateImage = real("vkCreateImage");
    // SAFETY: the caller's arguments, passed on. An external image is linear, so that its bytes can be found.
    unsafe {
        if !chain((*info).p_next).any(|node| (*node).s_type == vk::StructureType::EXTERNAL_MEMORY_IMAGE_CREATE_INFO) {
            return create(device, info, allocator, image);
        }
        let linear = vk::ImageCreateInfo { p_next: null(), tiling: vk::ImageTiling::LINEAR, ..*info };
        let result = create(device, &linear, allocator, image);
        IMAGES.lock().insert(
            *image,
            (linear.format, [linear.extent.width, linear.extent.height, linear.array_layers], linear.usage),
        );
        result
    }
}

/// Checks an import against the extension's valid usage, and gives the pitches of its memory.
fn check_import(device: vk::Device, description: Description, bytes: u64, image: vk::Image) -> [usize; 2] {
    let has = |usage| description.usage & usage != 0;
    require(bytes == description.allocation_bytes(), "allocationSize is the one that was reported");
    if image.is_null() {
        require(description.format == BLOB && has(DATA_BUFFER), "a buffer's is a BLOB with GPU_DATA_BUFFER");
        return [0; 2];
    }
    let (format, size, usage) = IMAGES.lock().remove(&image).unwrap_or_else(|| misuse("the image is not external"));
    require((format, size) == (description.texel().0, description.size), "the image has its format and size");
    require(has(SAMPLED_IMAGE) || !usage.contains(vk::ImageUsageFlags::SAMPLED), "sampling needs GPU_SAMPLED_IMAGE");
    require(has(DATA_BUFFER) || !usage.contains(vk::ImageUsageFlags::STORAGE), "storage needs GPU_DATA_BUFFER");
    let (first, mut layout) =
        (vk::ImageSubresource::default().aspect_mask(vk::ImageAspectFlags::COLOR), Default::default());
    // SAFETY: the image is live and linear.
    unsafe {
        real::<vk::PFN_vkGetImageSubresourceLayout>("vkGetImageSubresourceLayout")(device, image, &first, &mut layout)
    };
    [layout.row_pitch as usize, layout.array_pitch as usize]
}

unsafe extern "system" fn allocate(
    device: vk::Device,
    info: *const vk::MemoryAllocateInfo,
    allocator: Allocator,
    memory: *mut vk::DeviceMemory,
) -> vk::Result {
    let allocate: vk::PFN_vkAllocateMemory = real("vkAllocateMemory");
    // SAFETY: the caller's arguments, passed on; its chain is only read. Memory of type 0 can be mapped on each phone.
    unsafe {
        let first = (*info).p_next.cast_mut();
        let Some(import) = find_in_chain::<vk::ImportAndroidHardwareBufferInfoANDROID>(first) else {
            return allocate(device, info, allocator, memory);
        };
        let buffer = import.buffer.cast::<HardwareBuffer>();
        let owner = *find_in_chain::<vk::MemoryDedicatedAllocateInfo>(first)
            .unwrap_or_else(|| misuse("the import is not dedicated"));
        let pitches = check_import(device, (*buffer).description, (*info).allocation_size, owner.image);
        let addressed = find_in_chain::<vk::MemoryAllocateFlagsInfo>(first)
            .map(|it| vk::MemoryAllocateFlagsInfo { p_next: null(), ..*it });
        let p_next = addressed.as_ref().map_or(null(), |flags| std::ptr::from_ref(flags).cast());
        allocate(device, &vk::MemoryAllocateInfo { p_next, ..*info }, allocator, memory).result().expect("allocating");
        let mut mapped = std::ptr::null_mut();
        let map: vk::PFN_vkMapMemory = real("vkMapMemory");
        map(device, *memory, 0, vk::WHOLE_SIZE, Default::default(), &mut mapped).result().expect("mapping");
        (*buffer).references += 1;
        let owner = owner.image.as_raw() | owner.buffer.as_raw();
        IMPORTS.lock().insert(*memory, Import { buffer, owner, mapped: mapped.cast(), pitches, is_acquired: false });
    }
    vk::Result::SUCCESS
}

unsafe extern "system" fn free(device: vk::Device, memory: vk::DeviceMemory, allocator: Allocator) {
    // SAFETY: the caller's arguments, passed on. The test keeps a hardware buffer while it has references.
    unsafe {
        IMPORTS.lock().remove(&memory).inspect(|import| (*import.buffer).references -= 1);
        real::<vk::PFN_vkFreeMemory>("vkFreeMemory")(device, memory, allocator);
    }
}

/// Notes the hand-overs among the barriers. They go down as plain barriers, of which an acquire gives an image its
/// layout; lavapipe keeps the contents.
unsafe extern "system" fn barrier(
    commands: vk::CommandBuffer,
    from: vk::PipelineStageFlags,
    to: vk::PipelineStageFlags,
    flags: vk::DependencyFlags,
    count: u32,
    memory: *const vk::MemoryBarrier,
    buffer_count: u32,
    buffers: *const vk::BufferMemoryBarrier,
    image_count: u32,
    images: *const vk::ImageMemoryBarrier,
) {
    // SAFETY: the caller passes arrays of these sizes.
    let (mut buffers, mut images) =
        unsafe { (array(buffers, buffer_count).to_vec(), array(images, image_count).to_vec()) };
    let note = |owner: u64, families: [&mut u32; 2]| {
        let side = families.iter().position(|family| **family == vk::QUEUE_FAMILY_FOREIGN_EXT)?;
        RECORDED.lock().push((commands, owner, side == 0));
        families.into_iter().for_each(|family| *family = vk::QUEUE_FAMILY_IGNORED);
        Some(side == 0)
    };
    for it in &mut buffers {
        note(it.buffer.as_raw(), [&mut it.src_queue_family_index, &mut it.dst_queue_family_index]);
    }
    for it in &mut images {
        let is_imported = IMPORTS.lock().values().any(|import| import.owner == it.image.as_raw());
        require(!is_imported || it.old_layout != vk::ImageLayout::UNDEFINED, "no barrier discards the contents");
        if note(it.image.as_raw(), [&mut it.src_queue_family_index, &mut it.dst_queue_family_index]) == Some(true) {
            it.old_layout = vk::ImageLayout::UNDEFINED;
        }
    }
    let barrier: vk::PFN_vkCmdPipelineBarrier = real("vkCmdPipelineBarrier");
    // SAFETY: the caller's arguments, passed on.
    unsafe {
        barrier(commands, from, to, flags, count, memory, buffer_count, buffers.as_ptr(), image_count, images.as_ptr())
    }
}

impl Import {
    fn copy(&self, is_inward: bool) {
        // SAFETY: the test's memory has `stride` texels a row, and the mapping these pitches. The device is idle.
        unsafe {
            let HardwareBuffer { description, bytes, .. } = *self.buffer;
            let ([width, height, layers], texel) = (description.size.map(|size| size as usize), description.texel().1);
            for row in 0..height * layers {
                let outside = bytes.add(row * description.stride as usize * texel);
                let own = self.mapped.add(row % height * self.pitches[0] + row / height * self.pitches[1]);
                if is_inward { own.copy_from(outside, width * texel) } else { outside.copy_from(own, width * texel) }
            }
        }
    }
}

/// Runs a submission to its end, between the copies that its hand-overs stand for.
unsafe extern "system" fn submit(
    queue: vk::Queue,
    count: u32,
    batches: *const vk::SubmitInfo,
    fence: vk::Fence,
) -> vk::Result {
    let (submit, mut imports) = (real::<vk::PFN_vkQueueSubmit>("vkQueueSubmit"), IMPORTS.lock());
    // SAFETY: the caller's arguments, passed on. The fence is signalled last, when the test may look at its memory.
    unsafe {
        let lists: Vec<_> =
            array(batches, count).iter().flat_map(|it| array(it.p_command_buffers, it.command_buffer_count)).collect();
        let hand_overs: Vec<_> = RECORDED.lock().extract_if(.., |(list, ..)| lists.contains(&&*list)).collect();
        let mut released = Vec::new();
        for (_, owner, acquires) in hand_overs {
            let (&memory, import) =
                imports.iter_mut().find(|it| it.1.owner == owner).unwrap_or_else(|| misuse("a hand-over of no import"));
            require(
                std::mem::replace(&mut import.is_acquired, acquires) != acquires,
                "acquires and releases alternate",
            );
            if acquires && !released.contains(&memory) {
                import.copy(true);
            }
            released.extend((!acquires).then_some(memory));
        }
        submit(queue, count, batches, vk::Fence::null()).result().expect("submitting");
        real::<vk::PFN_vkQueueWaitIdle>("vkQueueWaitIdle")(queue).result().expect("waiting");
        released.iter().for_each(|memory| imports[memory].copy(false));
        submit(queue, 0, null(), fence)
    }
}

pub fn find(name: &str) -> vk::PFN_vkVoidFunction {
    std::env::var_os("TEST_VULKAN_HARDWARE_BUFFERS")?;
    find_function!(name, {
        "vkEnumerateDeviceExtensionProperties" => enumerate as PFN_vkEnumerateDeviceExtensionProperties,
        "vkCreateDevice" => create_device as PFN_vkCreateDevice,
        "vkGetPhysicalDeviceExternalBufferProperties" => buffer_properties as PFN_vkGetPhysicalDeviceExternalBufferProperties,
        "vkGetAndroidHardwareBufferPropertiesANDROID" => properties as PFN_vkGetAndroidHardwareBufferPropertiesANDROID,
        "vkCreateBuffer" => create_buffer as PFN_vkCreateBuffer,
        "vkCreateImage" => create_image as PFN_vkCreateImage,
        "vkAllocateMemory" => allocate as PFN_vkAllocateMemory,
        "vkFreeMemory" => free as PFN_vkFreeMemory,
        "vkCmdPipelineBarrier" => barrier as PFN_vkCmdPipelineBarrier,
        "vkQueueSubmit" => submit as PFN_vkQueueSubmit,
    })
}
