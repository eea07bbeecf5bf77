//! Compute pipelines, and the driver's cached form of them.

use ash::vk;
use clvk_compiler_bridge::{KernelSignature, Shader};

use super::{Check, Gpu, descriptors};
use crate::Result;

pub struct Pipeline {
    gpu: &'static Gpu,
    pub(super) raw: vk::Pipeline,
    pub(super) layout: vk::PipelineLayout,
    pub(super) set_layout: vk::DescriptorSetLayout,
}

/// Holds what the driver compiled for one pipeline.
pub struct PipelineCache {
    gpu: &'static Gpu,
    raw: vk::PipelineCache,
}

impl Pipeline {
    /// `cached` is what a cache's `data` once gave, or empty. Also gives the cache, if it has something new to keep.
    ///
    /// Some drivers fail on cached data, and Imagination's and Samsung's have given `VK_INCOMPLETE` with any cache. So
    /// an empty cache is tried next, and then none.
    pub fn new(
        gpu: &'static Gpu,
        shader: &Shader,
        kernel: &KernelSignature,
        cached: &[u8],
    ) -> Result<(Self, Option<PipelineCache>)> {
        let types: Vec<_> = shader.resources.iter().map(|&resource| descriptors::type_of(resource, kernel)).collect();
        let mut pipeline = Self::with_layout(gpu, shader.pushed.len() as u32 * 4, &types)?;
        let mut with_cache = |data: &[u8]| {
            let cache =
                PipelineCache::new(gpu, data).and_then(|cache| pipeline.compile(shader, cache.raw).map(|()| cache));
            cache.inspect_err(|error| log::warn!("{error}, with a cache of {} bytes", data.len())).ok()
        };
        if !cached.is_empty() && with_cache(cached).is_some() {
            return Ok((pipeline, None));
        }
        let cache = with_cache(&[]);
        if cache.is_none() {
            pipeline.compile(shader, vk::PipelineCache::null())?;
        }
        Ok((pipeline, cache))
    }

    fn compile(&mut self, shader: &Shader, cache: vk::PipelineCache) -> Result<()> {
        let (gpu, device) = (self.gpu, &self.gpu.raw);
        let code = vk::ShaderModuleCreateInfo::default().code(&shader.spirv);
        // SAFETY: the compiler made this SPIR-V for the device's features.
        let module = unsafe { device.create_shader_module(&code, None) }.check("vkCreateShaderModule")?;
        let mut stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module)
            .name(c"main");
        let mut subgroups = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        if let Some(size) = gpu.adapter.required_subgroup_size.and(shader.subgroup_size) {
            subgroups.required_subgroup_size = size;
            stage = stage.push_next(&mut subgroups);
        }
        if shader.has_full_subgroups && gpu.adapter.features.subgroup_size.compute_full_subgroups == vk::TRUE {
            stage.flags |= vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
        }
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout);
        // SAFETY: the layout matches the shader's resources.
        let create = || unsafe { device.create_compute_pipelines(cache, &[info], None) }.map(|made| made[0]);
        // SAFETY: nothing has used the pipeline.
        let discard = |pipeline| unsafe { device.destroy_pipeline(pipeline, None) };
        let made = gpu.pipeline_gate.create(create, discard);
        // SAFETY: a pipeline does not need its module.
        unsafe { device.destroy_shader_module(module, None) };
        self.raw = made.map_err(|(_, result)| result).check("vkCreateComputePipelines")?;
        Ok(())
    }

    fn with_layout(gpu: &'static Gpu, push_bytes: u32, types: &[vk::DescriptorType]) -> Result<Self> {
        let stages = vk::ShaderStageFlags::COMPUTE;
        let mut pipeline =
            Self { gpu, raw: Default::default(), layout: Default::default(), set_layout: Default::default() };
        if !types.is_empty() {
            let one = vk::DescriptorSetLayoutBinding::default().descriptor_count(1).stage_flags(stages);
            let bindings: Vec<_> = (0..).zip(types).map(|(at, &it)| one.binding(at).descriptor_type(it)).collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            // SAFETY: the description is valid, and the launch kept within the device's limits.
            pipeline.set_layout =
                unsafe { gpu.raw.create_descriptor_set_layout(&info, None) }.check("vkCreateDescriptorSetLayout")?;
        }
        let sets = [pipeline.set_layout];
        let pushed = [vk::PushConstantRange::default().stage_flags(stages).size(push_bytes)];
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets[..usize::from(!types.is_empty())])
            .push_constant_ranges(&pushed[..usize::from(push_bytes > 0)]);
        // SAFETY: the description is valid, and the compiler kept within the push-constant limit.
        pipeline.layout = unsafe { gpu.raw.create_pipeline_layout(&info, None) }.check("vkCreatePipelineLayout")?;
        Ok(pipeline)
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        // SAFETY: no running list uses them; null handles are ignored.
        self.gpu.destroy(|device| unsafe {
            let _alone = self.gpu.pipeline_gate.alone();
            device.destroy_pipeline(self.raw, None);
            device.destroy_pipeline_layout(self.layout, None);
            device.destroy_descriptor_set_layout(self.set_layout, None);
        });
    }
}

impl PipelineCache {
    fn new(gpu: &'static Gpu, data: &[u8]) -> Result<Self> {
        let info = vk::PipelineCacheCreateInfo::default().initial_data(data);
        // SAFETY: the data is empty, or is what `data` once gave; the disk cache checks that it is undamaged.
        let raw = unsafe { gpu.raw.create_pipeline_cache(&info, None) }.check("vkCreatePipelineCache")?;
        Ok(Self { gpu, raw })
    }

    /// The cache's contents, which are empty if the driver kept nothing, or does not give all of it.
    pub fn data(&self) -> Vec<u8> {
        let device = &self.gpu.raw;
        // SAFETY: the cache is live, and each call below passes null or room for `size` bytes.
        let get = |size: &mut usize, bytes: *mut u8| unsafe {
            (device.fp_v1_0().get_pipeline_cache_data)(device.handle(), self.raw, size, bytes.cast())
                == vk::Result::SUCCESS
        };
        let mut size = 0;
        if self.gpu.is_gone() || !get(&mut size, std::ptr::null_mut()) {
            return Vec::new();
        }
        let mut data = vec![0; size];
        let is_whole = get(&mut size, data.as_mut_ptr()) && size > size_of::<vk::PipelineCacheHeaderVersionOne>();
        data.truncate(if is_whole { size } else { 0 });
        data
    }
}

impl Drop for PipelineCache {
    fn drop(&mut self) {
        // SAFETY: pipelines do not need their cache.
        self.gpu.destroy(|device| unsafe { device.destroy_pipeline_cache(self.raw, None) });
    }
}
