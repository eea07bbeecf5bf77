//! Compute pipelines, and the driver's cached form of them.

use ash::vk;
use clvk_compiler_bridge::Shader;

use super::{Check, Descriptor, Gpu};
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
    /// Every dispatch must pass descriptors of the same types as `example`. `cached` is a cache's earlier data.
    pub fn new(
        gpu: &'static Gpu,
        shader: &Shader,
        example: &[Descriptor],
        cached: &[u8],
    ) -> Result<(Self, PipelineCache)> {
        let device = &gpu.raw;
        let cache = PipelineCache::new(gpu, cached)?;
        let mut pipeline = Self::with_layout(gpu, shader.pushed.len() as u32 * 4, example)?;
        let code = vk::ShaderModuleCreateInfo::default().code(&shader.spirv);
        // SAFETY: the compiler made this SPIR-V for the device's features.
        let module = unsafe { device.create_shader_module(&code, None) }.check("vkCreateShaderModule")?;
        let mut stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module)
            .name(c"main");
        let mut subgroups = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        if let Some(size) = gpu.adapter.required_subgroup_size.filter(|_| shader.uses_subgroups) {
            subgroups.required_subgroup_size = size;
            stage = stage.push_next(&mut subgroups);
        }
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(pipeline.layout);
        // SAFETY: the layout matches the shader's resources, and a pipeline does not need its module afterwards.
        let made = unsafe {
            let _turn = gpu.pipeline_turn();
            let made = device.create_compute_pipelines(cache.raw, &[info], None);
            device.destroy_shader_module(module, None);
            made
        };
        pipeline.raw = made.map_err(|(_, result)| result).check("vkCreateComputePipelines")?[0];
        Ok((pipeline, cache))
    }

    fn with_layout(gpu: &'static Gpu, push_bytes: u32, example: &[Descriptor]) -> Result<Self> {
        let stages = vk::ShaderStageFlags::COMPUTE;
        let mut pipeline =
            Self { gpu, raw: Default::default(), layout: Default::default(), set_layout: Default::default() };
        if !example.is_empty() {
            let one = vk::DescriptorSetLayoutBinding::default().descriptor_count(1).stage_flags(stages);
            let bindings: Vec<_> = (0..).zip(example).map(|(at, it)| one.binding(at).descriptor_type(it.0)).collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            // SAFETY: the description is valid, and the launch kept within the device's limits.
            pipeline.set_layout =
                unsafe { gpu.raw.create_descriptor_set_layout(&info, None) }.check("vkCreateDescriptorSetLayout")?;
        }
        let sets = [pipeline.set_layout];
        let pushed = [vk::PushConstantRange::default().stage_flags(stages).size(push_bytes)];
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets[..usize::from(!example.is_empty())])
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
            let _turn = self.gpu.pipeline_turn();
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

    /// `None` if the driver kept nothing.
    pub fn data(&self) -> Option<Vec<u8>> {
        if self.gpu.is_gone() {
            return None;
        }
        // SAFETY: the cache is live.
        let data = unsafe { self.gpu.raw.get_pipeline_cache_data(self.raw) }.ok()?;
        (data.len() > size_of::<vk::PipelineCacheHeaderVersionOne>()).then_some(data)
    }
}

impl Drop for PipelineCache {
    fn drop(&mut self) {
        // SAFETY: pipelines do not need their cache.
        self.gpu.destroy(|device| unsafe { device.destroy_pipeline_cache(self.raw, None) });
    }
}
