//! Fault injection and call counts, which a test in the same process reaches through the `clvkTest*` exports.

use std::collections::BTreeMap;
use std::ffi::{c_char, c_void};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use ash::vk::{self, Handle};
use parking_lot::Mutex;

use super::{bad_compiler, real};
use crate::{find_function, text};

static COUNTS: Mutex<BTreeMap<String, u64>> = Mutex::new(BTreeMap::new());
/// The fault to come, and how many occasions for it pass first.
static ARMED: Mutex<Option<(String, u32)>> = Mutex::new(None);
static LOST: AtomicBool = AtomicBool::new(false);

/// Arms one fault: the name of a function that runs out of memory, "lose at submit", "lose after submit", or "stall",
/// under which no fence is signalled until it is disarmed.
#[unsafe(no_mangle)]
unsafe extern "C" fn clvkTestArm(fault: *const c_char, occasions_to_spare: u32) {
    // SAFETY: the caller passes a C string.
    *ARMED.lock() = Some((unsafe { text(fault) }.to_owned(), occasions_to_spare));
}

/// Returns whether the armed fault has happened.
#[unsafe(no_mangle)]
extern "C" fn clvkTestDisarm() -> bool {
    ARMED.lock().take().is_none()
}

/// How often a function below has succeeded, or "look up NAME" or "look up 1.x" has happened.
#[unsafe(no_mangle)]
unsafe extern "C" fn clvkTestCount(event: *const c_char) -> u64 {
    // SAFETY: the caller passes a C string.
    COUNTS.lock().get(unsafe { text(event) }).copied().unwrap_or(0)
}

pub fn count(event: &str) {
    *COUNTS.lock().entry(event.to_owned()).or_default() += 1;
}

fn strikes(fault: &str) -> bool {
    let mut armed = ARMED.lock();
    let Some((_, spare)) = armed.as_mut().filter(|(name, _)| name == fault) else { return false };
    match spare.checked_sub(1) {
        Some(fewer) => *spare = fewer,
        None => *armed = None,
    }
    armed.is_none()
}

pub fn unless_failing(name: &str, call: impl FnOnce() -> vk::Result) -> vk::Result {
    let result = if strikes(name) { vk::Result::ERROR_OUT_OF_DEVICE_MEMORY } else { call() };
    if result == vk::Result::SUCCESS {
        count(name);
    }
    result
}

fn unless_lost(_name: &str, call: impl FnOnce() -> vk::Result) -> vk::Result {
    let result = if LOST.load(SeqCst) { vk::Result::ERROR_DEVICE_LOST } else { call() };
    if LOST.load(SeqCst) { vk::Result::ERROR_DEVICE_LOST } else { result }
}

fn unless_stalled(name: &str, call: impl FnOnce() -> vk::Result) -> vk::Result {
    let is_stalled = ARMED.lock().as_ref().is_some_and(|(fault, _)| fault == "stall");
    match name {
        "vkGetFenceStatus" if is_stalled => vk::Result::NOT_READY,
        _ if is_stalled => {
            std::thread::sleep(std::time::Duration::from_millis(1));
            vk::Result::TIMEOUT
        }
        _ => unless_lost(name, call),
    }
}

unsafe extern "system" fn pipeline_barrier(
    commands: vk::CommandBuffer,
    from: vk::PipelineStageFlags,
    to: vk::PipelineStageFlags,
    flags: vk::DependencyFlags,
    memory_count: u32,
    memory: *const vk::MemoryBarrier,
    buffer_count: u32,
    buffers: *const vk::BufferMemoryBarrier,
    image_count: u32,
    images: *const vk::ImageMemoryBarrier,
) {
    count("vkCmdPipelineBarrier");
    // SAFETY: the caller's arguments, passed on.
    unsafe {
        let barrier = real::<vk::PFN_vkCmdPipelineBarrier>("vkCmdPipelineBarrier");
        barrier(commands, from, to, flags, memory_count, memory, buffer_count, buffers, image_count, images);
    }
}

/// The real device is drained before it is lost, since its user may then free what the work was using.
fn submit(queue: vk::Queue, call: impl FnOnce() -> vk::Result) -> vk::Result {
    let lose = || {
        // SAFETY: the queue is the submitting thread's until the submission returns.
        unsafe { real::<vk::PFN_vkQueueWaitIdle>("vkQueueWaitIdle")(queue) }.result().expect("draining the queue");
        LOST.store(true, SeqCst);
    };
    if strikes("lose at submit") {
        lose();
    }
    let result = unless_lost("vkQueueSubmit", || unless_failing("vkQueueSubmit", call));
    if strikes("lose after submit") {
        lose();
    }
    result
}

/// Defines stand-ins for Vulkan functions, and `find` to look them up.
macro_rules! stand_ins {
    (
        guarded { $($name:literal $pfn:ident $function:ident($($arg:ident: $type:ty),*) by $guard:expr;)* }
        destroying { $($destroy_name:literal $destroy_pfn:ident $destroy:ident($object:ty);)* }
    ) => {
        $(unsafe extern "system" fn $function($($arg: $type),*) -> vk::Result {
            // SAFETY: the caller's arguments, passed on.
            $guard($name, || unsafe { real::<vk::$pfn>($name)($($arg),*) })
        })*
        $(unsafe extern "system" fn $destroy(device: vk::Device, object: $object, allocator: Allocator) {
            if !object.is_null() {
                count($destroy_name);
            }
            // SAFETY: the caller's arguments, passed on.
            unsafe { real::<vk::$destroy_pfn>($destroy_name)(device, object, allocator) }
        })*
        pub fn find(name: &str) -> vk::PFN_vkVoidFunction {
            find_function!(name, {
                "vkCmdPipelineBarrier" => pipeline_barrier as PFN_vkCmdPipelineBarrier,
                $($name => $function as $pfn,)*
                $($destroy_name => $destroy as $destroy_pfn,)*
            })
        }
    };
}

type Allocator<'a> = *const vk::AllocationCallbacks<'a>;

stand_ins! {
    guarded {
        "vkAllocateMemory" PFN_vkAllocateMemory allocate_memory(
            device: vk::Device, info: *const vk::MemoryAllocateInfo, allocator: Allocator, out: *mut vk::DeviceMemory
        ) by unless_failing;
        "vkMapMemory" PFN_vkMapMemory map_memory(
            device: vk::Device, memory: vk::DeviceMemory, offset: u64, size: u64, flags: vk::MemoryMapFlags,
            out: *mut *mut c_void
        ) by unless_failing;
        "vkCreateBuffer" PFN_vkCreateBuffer create_buffer(
            device: vk::Device, info: *const vk::BufferCreateInfo, allocator: Allocator, out: *mut vk::Buffer
        ) by unless_failing;
        "vkCreateImage" PFN_vkCreateImage create_image(
            device: vk::Device, info: *const vk::ImageCreateInfo, allocator: Allocator, out: *mut vk::Image
        ) by unless_failing;
        "vkCreateImageView" PFN_vkCreateImageView create_image_view(
            device: vk::Device, info: *const vk::ImageViewCreateInfo, allocator: Allocator, out: *mut vk::ImageView
        ) by unless_failing;
        "vkCreateDescriptorPool" PFN_vkCreateDescriptorPool create_descriptor_pool(
            device: vk::Device, info: *const vk::DescriptorPoolCreateInfo, allocator: Allocator,
            out: *mut vk::DescriptorPool
        ) by unless_failing;
        "vkAllocateDescriptorSets" PFN_vkAllocateDescriptorSets allocate_descriptor_sets(
            device: vk::Device, info: *const vk::DescriptorSetAllocateInfo, out: *mut vk::DescriptorSet
        ) by unless_failing;
        "vkAllocateCommandBuffers" PFN_vkAllocateCommandBuffers allocate_command_buffers(
            device: vk::Device, info: *const vk::CommandBufferAllocateInfo, out: *mut vk::CommandBuffer
        ) by unless_failing;
        "vkBeginCommandBuffer" PFN_vkBeginCommandBuffer begin_command_buffer(
            commands: vk::CommandBuffer, info: *const vk::CommandBufferBeginInfo
        ) by unless_failing;
        "vkEndCommandBuffer" PFN_vkEndCommandBuffer end_command_buffer(commands: vk::CommandBuffer) by unless_failing;
        "vkCreatePipelineLayout" PFN_vkCreatePipelineLayout create_pipeline_layout(
            device: vk::Device, info: *const vk::PipelineLayoutCreateInfo, allocator: Allocator,
            out: *mut vk::PipelineLayout
        ) by unless_failing;
        "vkCreateComputePipelines" PFN_vkCreateComputePipelines create_compute_pipelines(
            device: vk::Device, cache: vk::PipelineCache, count: u32, infos: *const vk::ComputePipelineCreateInfo,
            allocator: Allocator, out: *mut vk::Pipeline
        ) by |name, call| unless_failing(name, || bad_compiler::create_pipeline(cache, call));
        "vkQueueSubmit" PFN_vkQueueSubmit queue_submit(
            queue: vk::Queue, count: u32, batches: *const vk::SubmitInfo, fence: vk::Fence
        ) by |_, call| submit(queue, call);
        "vkWaitForFences" PFN_vkWaitForFences wait_for_fences(
            device: vk::Device, count: u32, fences: *const vk::Fence, all: vk::Bool32, timeout: u64
        ) by unless_stalled;
        "vkGetFenceStatus" PFN_vkGetFenceStatus get_fence_status(
            device: vk::Device, fence: vk::Fence
        ) by unless_stalled;
        "vkInvalidateMappedMemoryRanges" PFN_vkInvalidateMappedMemoryRanges invalidate(
            device: vk::Device, count: u32, ranges: *const vk::MappedMemoryRange
        ) by unless_failing;
    }
    destroying {
        "vkFreeMemory" PFN_vkFreeMemory free_memory(vk::DeviceMemory);
        "vkDestroyBuffer" PFN_vkDestroyBuffer destroy_buffer(vk::Buffer);
        "vkDestroyImage" PFN_vkDestroyImage destroy_image(vk::Image);
        "vkDestroyImageView" PFN_vkDestroyImageView destroy_image_view(vk::ImageView);
        "vkDestroyShaderModule" PFN_vkDestroyShaderModule destroy_shader_module(vk::ShaderModule);
        "vkDestroyPipeline" PFN_vkDestroyPipeline destroy_pipeline(vk::Pipeline);
    }
}
