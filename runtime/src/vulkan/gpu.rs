//! The logical device and its queues.

use std::ffi::CStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicUsize, Ordering};

use ash::prelude::VkResult;
use ash::{ext, khr, vk};
use clvk_compiler_bridge::{Addressing, SamplerState};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::features::{HARDWARE_BUFFER, HOST_MEMORY, MEMORY_FD, SEMAPHORE_FD};
use super::instance::loader_if;
use super::pipeline_gate::PipelineGate;
use super::{Adapter, Check, CommandList, Fence, Semaphore};
use crate::{Capabilities, Result};

/// Once used it is never destroyed, since applications release objects from their own exit handlers.
pub struct Gpu {
    pub(super) adapter: &'static Adapter,
    pub(super) raw: ash::Device,
    pub(super) memory_fd: khr::external_memory_fd::DeviceFn,
    pub(super) semaphore_fd: khr::external_semaphore_fd::DeviceFn,
    pub(super) hardware_buffers: ash::android::external_memory_android_hardware_buffer::DeviceFn,
    pub(super) host_memory: ext::external_memory_host::DeviceFn,
    pub(super) queues: Vec<DeviceQueue>,
    /// How many lanes a stream has. They share queues if there are more than those.
    pub lanes: usize,
    pub(super) pipeline_gate: PipelineGate,
    pub(super) samplers: Mutex<FxHashMap<SamplerState, vk::Sampler>>,
    destroyed: AtomicUsize,
    lost: AtomicBool,
    exiting: AtomicBool,
}

pub(super) struct DeviceQueue {
    pub raw: Mutex<vk::Queue>,
    /// The batches in flight, of all contexts.
    load: AtomicIsize,
}

impl Gpu {
    pub fn new(adapter: &'static Adapter, lanes: usize) -> Result<Self> {
        let instance = adapter.instance.raw.fp_v1_0();
        let priorities = vec![1.0; lanes.min(adapter.queue_count as usize)];
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(adapter.queue_family)
            .queue_priorities(&priorities)];
        let extensions = adapter.offer.names_to_enable();
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
        let mut features = adapter.features;
        let mut chain = features.chain(&adapter.offer);
        let info = if adapter.instance.chained_queries(adapter.offer.version).is_some() {
            info.push_next(&mut chain)
        } else {
            info.enabled_features(&adapter.features.core)
        };
        let mut handle = vk::Device::null();
        // SAFETY: the adapter offers these features and extensions, and `info` outlives the call.
        unsafe { (instance.create_device)(adapter.raw, &info, std::ptr::null(), &mut handle) }
            .result()
            .check("vkCreateDevice")?;
        // SAFETY: the handle is a live device, and the name ends with a null.
        let look_up = |name: &CStr| unsafe { (instance.get_device_proc_addr)(handle, name.as_ptr()) };
        let has_addresses = adapter.capabilities.target.addressing == Addressing::Physical;
        let raw = ash::Device::from_parts_1_3(
            handle,
            ash::DeviceFnV1_0::load(loader_if(true, look_up)),
            ash::DeviceFnV1_1::load(loader_if(false, look_up)),
            ash::DeviceFnV1_2::load(loader_if(has_addresses, look_up)),
            ash::DeviceFnV1_3::load(loader_if(false, look_up)),
        );
        // SAFETY: the device was made with these queues.
        let queue = |index| unsafe { raw.get_device_queue(adapter.queue_family, index) };
        let queues = (0..priorities.len() as u32).map(|index| DeviceQueue { raw: queue(index).into(), load: 0.into() });
        let queues = queues.collect();
        let loader_of = |extension| loader_if(adapter.offer.has(extension), look_up);
        Ok(Self {
            adapter,
            raw,
            memory_fd: khr::external_memory_fd::DeviceFn::load(loader_of(MEMORY_FD)),
            semaphore_fd: khr::external_semaphore_fd::DeviceFn::load(loader_of(SEMAPHORE_FD)),
            hardware_buffers: ash::android::external_memory_android_hardware_buffer::DeviceFn::load(loader_of(
                HARDWARE_BUFFER,
            )),
            host_memory: ext::external_memory_host::DeviceFn::load(loader_of(HOST_MEMORY)),
            queues,
            lanes,
            pipeline_gate: PipelineGate::new(adapter.capabilities.target.faults.races_pipelines),
            samplers: Mutex::default(),
            destroyed: AtomicUsize::new(0),
            lost: AtomicBool::new(false),
            exiting: AtomicBool::new(false),
        })
    }

    /// Closes a device on which nothing has been made.
    pub fn close(self) {
        // SAFETY: every object borrows its device for good, so one that is given up has none.
        self.destroy(|device| unsafe { device.destroy_device(None) });
    }

    pub fn capabilities(&self) -> &'static Capabilities {
        &self.adapter.capabilities
    }

    pub fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Relaxed)
    }

    /// The process is exiting, and the driver's own exit handlers may run at any time.
    pub fn note_exit(&self) {
        self.exiting.store(true, Ordering::Relaxed);
    }

    /// The driver may have been torn down, with its mappings, so it must not be called.
    pub fn is_gone(&self) -> bool {
        self.exiting.load(Ordering::Relaxed) && !self.adapter.outlives_exit
    }

    /// Objects are left to the operating system once the process is exiting.
    pub(super) fn destroy(&self, destroy: impl FnOnce(&ash::Device)) {
        if !self.exiting.load(Ordering::Relaxed) {
            self.destroyed.fetch_add(1, Ordering::SeqCst);
            destroy(&self.raw);
        }
    }

    /// Changes before an object is destroyed, after which its handle may come to mean another.
    pub(super) fn generation(&self) -> usize {
        self.destroyed.load(Ordering::SeqCst)
    }

    fn queue(&self, lane: usize) -> &DeviceQueue {
        &self.queues[lane % self.queues.len()]
    }

    /// Counts a batch that is submitted to a lane, or that retires.
    pub fn note_load(&self, lane: usize, change: isize) {
        self.queue(lane).load.fetch_add(change, Ordering::Relaxed);
    }

    /// The batches in flight, of all contexts and on all queues.
    pub fn load(&self) -> isize {
        self.queues.iter().map(|queue| queue.load.load(Ordering::Relaxed)).sum()
    }

    /// Whether any context has work on the lane's queue.
    pub fn is_busy(&self, lane: usize) -> bool {
        self.queue(lane).load.load(Ordering::Relaxed) > 0
    }

    /// Runs a finished list, then signals a fence that has been reset.
    pub fn submit(
        &self,
        lane: usize,
        waits: &[Arc<Semaphore>],
        list: &CommandList,
        signals: &[Arc<Semaphore>],
        fence: &Fence,
    ) -> Result<()> {
        let stages = vec![vk::PipelineStageFlags::ALL_COMMANDS; waits.len()];
        let [waits, signals] = [waits, signals].map(|all| all.iter().map(|it| it.raw).collect::<Vec<_>>());
        let buffers = [list.raw];
        let info = vk::SubmitInfo::default()
            .wait_semaphores(&waits)
            .wait_dst_stage_mask(&stages)
            .command_buffers(&buffers)
            .signal_semaphores(&signals);
        let (queue, _pass) = (self.queue(lane).raw.lock(), self.pipeline_gate.submitting());
        // SAFETY: the lock gives us the queue, and the caller keeps the list until the fence is signalled.
        self.noting_loss(unsafe { self.raw.queue_submit(*queue, &[info], fence.raw) }).check("vkQueueSubmit")
    }

    pub(super) fn noting_loss<T>(&self, result: VkResult<T>) -> VkResult<T> {
        if matches!(result, Err(vk::Result::ERROR_DEVICE_LOST)) {
            if self.capabilities().target.faults.outruns_device_loss && !self.is_lost() {
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
            self.lost.store(true, Ordering::Relaxed);
        }
        result
    }
}
