//! The descriptor sets of one command list. Later recordings reuse them, until a pool is full.

use ash::vk::{self, DescriptorType as Type, Handle};
use clvk_compiler_bridge::{ArgumentKind, ImageShape, KernelSignature, Resource};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Check, Gpu, Span};
use crate::Result;

/// What one binding refers to.
#[derive(Clone, Copy)]
pub struct Descriptor(pub(super) Type, pub(super) Referent);

#[derive(Clone, Copy)]
pub(super) enum Referent {
    Buffer(vk::DescriptorBufferInfo),
    Image(vk::DescriptorImageInfo),
    Texels(vk::BufferView),
}

type Identity = [u64; 3];

impl Descriptor {
    pub fn storage(start: Span, bytes: u64) -> Self {
        Self::buffer(Type::STORAGE_BUFFER, start, bytes)
    }

    pub fn uniform(start: Span, bytes: u64) -> Self {
        Self::buffer(Type::UNIFORM_BUFFER, start, bytes)
    }

    fn buffer(kind: Type, Span { buffer, offset }: Span, range: u64) -> Self {
        Self(kind, Referent::Buffer(vk::DescriptorBufferInfo { buffer, offset, range }))
    }

    /// Tells apart the descriptors of one type.
    fn identity(&self) -> Identity {
        match self.1 {
            Referent::Buffer(info) => [info.buffer.as_raw(), info.offset, info.range],
            Referent::Image(info) => [info.image_view.as_raw(), info.sampler.as_raw(), 0],
            Referent::Texels(view) => [view.as_raw(), 0, 0],
        }
    }
}

/// The type of the descriptors that launches of `kernel` pass for a resource.
pub(super) fn type_of(resource: Resource, kernel: &KernelSignature) -> Type {
    let is_buffer = |argument: u32| {
        matches!(kernel.arguments[argument as usize].kind, ArgumentKind::Image { shape: ImageShape::D1Buffer, .. })
    };
    match resource {
        Resource::Buffer { .. } => Type::STORAGE_BUFFER,
        Resource::Spill { .. } => Type::UNIFORM_BUFFER,
        Resource::SampledImage { argument } if is_buffer(argument) => Type::UNIFORM_TEXEL_BUFFER,
        Resource::SampledImage { .. } => Type::SAMPLED_IMAGE,
        Resource::StorageImage { argument } if is_buffer(argument) => Type::STORAGE_TEXEL_BUFFER,
        Resource::StorageImage { .. } => Type::STORAGE_IMAGE,
        Resource::Sampler(_) => Type::SAMPLER,
    }
}

pub(super) const TYPES: [Type; 7] = [
    Type::STORAGE_BUFFER,
    Type::UNIFORM_BUFFER,
    Type::SAMPLED_IMAGE,
    Type::STORAGE_IMAGE,
    Type::UNIFORM_TEXEL_BUFFER,
    Type::STORAGE_TEXEL_BUFFER,
    Type::SAMPLER,
];
const SETS_IN_A_POOL: u32 = 64;
const DESCRIPTORS_OF_A_TYPE: u32 = 512;

/// We count what each pool has left, since Vulkan 1.0 does not say when one runs out.
pub(super) struct DescriptorPools {
    gpu: &'static Gpu,
    pools: Vec<vk::DescriptorPool>,
    in_use: usize,
    sets_left: u32,
    descriptors_left: u32,
    /// That of the device, for which the handles in `made` hold.
    generation: usize,
    made: FxHashMap<(vk::DescriptorSetLayout, SmallVec<[Identity; 6]>), vk::DescriptorSet>,
}

impl DescriptorPools {
    pub fn new(gpu: &'static Gpu) -> Self {
        Self {
            gpu,
            pools: Vec::new(),
            in_use: 0,
            sets_left: 0,
            descriptors_left: 0,
            generation: 0,
            made: FxHashMap::default(),
        }
    }

    /// Launches with the same buffers and images share a set.
    pub fn set(&mut self, layout: vk::DescriptorSetLayout, contents: &[Descriptor]) -> Result<vk::DescriptorSet> {
        let generation = self.gpu.generation();
        if std::mem::replace(&mut self.generation, generation) != generation {
            self.made.clear();
        }
        let key = (layout, contents.iter().map(Descriptor::identity).collect());
        if let Some(&set) = self.made.get(&key) {
            return Ok(set);
        }
        let set = self.make_set(layout, contents)?;
        self.made.insert(key, set);
        Ok(set)
    }

    fn make_set(&mut self, layout: vk::DescriptorSetLayout, contents: &[Descriptor]) -> Result<vk::DescriptorSet> {
        let count = contents.len() as u32;
        if self.sets_left == 0 || self.descriptors_left < count {
            self.open_pool(count)?;
        }
        self.sets_left -= 1;
        self.descriptors_left -= count;
        let device = &self.gpu.raw;
        let layouts = [layout];
        let pool = self.pools[self.in_use - 1];
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        let mut set = vk::DescriptorSet::null();
        // SAFETY: the pool is ours and has room, and one set is written.
        unsafe { (device.fp_v1_0().allocate_descriptor_sets)(device.handle(), &info, &mut set) }
            .result()
            .check("vkAllocateDescriptorSets")?;
        let writes = (0..).zip(contents).map(|(binding, Descriptor(kind, referent))| {
            let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding).descriptor_type(*kind);
            match referent {
                Referent::Buffer(info) => write.buffer_info(std::slice::from_ref(info)),
                Referent::Image(info) => write.image_info(std::slice::from_ref(info)),
                Referent::Texels(view) => write.texel_buffer_view(std::slice::from_ref(view)),
            }
        });
        // SAFETY: the set is new, and its layout was made from descriptors of these types.
        unsafe { device.update_descriptor_sets(&writes.collect::<SmallVec<[_; 8]>>(), &[]) };
        Ok(set)
    }

    fn open_pool(&mut self, needed: u32) -> Result<()> {
        let descriptor_count = needed.max(DESCRIPTORS_OF_A_TYPE);
        if self.in_use == self.pools.len() || needed > DESCRIPTORS_OF_A_TYPE {
            let sizes = TYPES.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count });
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(SETS_IN_A_POOL).pool_sizes(&sizes);
            // SAFETY: the description is valid.
            let pool = unsafe { self.gpu.raw.create_descriptor_pool(&info, None) }.check("vkCreateDescriptorPool")?;
            self.pools.insert(self.in_use, pool);
            if self.pools.len() > self.in_use + 1 {
                // SAFETY: the pool holds no set.
                unsafe { self.gpu.raw.destroy_descriptor_pool(self.pools.remove(self.in_use + 1), None) };
            }
        }
        self.in_use += 1;
        self.sets_left = SETS_IN_A_POOL;
        self.descriptors_left = descriptor_count;
        Ok(())
    }

    /// Readies the pools for a new recording.
    pub fn recycle(&mut self) -> Result<()> {
        if self.in_use <= 1 && self.sets_left > 0 {
            return Ok(());
        }
        self.made.clear();
        for &pool in &self.pools[..self.in_use] {
            // SAFETY: the list that used its sets is done.
            unsafe { self.gpu.raw.reset_descriptor_pool(pool, vk::DescriptorPoolResetFlags::empty()) }
                .check("vkResetDescriptorPool")?;
        }
        (self.in_use, self.sets_left) = (0, 0);
        Ok(())
    }
}

impl Drop for DescriptorPools {
    fn drop(&mut self) {
        for &pool in &self.pools {
            // SAFETY: the list that used its sets is done.
            self.gpu.destroy(|device| unsafe { device.destroy_descriptor_pool(pool, None) });
        }
    }
}
