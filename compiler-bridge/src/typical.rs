//! A shader for tools that have a kernel but no launch.

use crate::{
    ArgumentKind, ArgumentVariant, BufferSource, BufferVariant, Error, Extent, Grid, ImageVariant, Kernel,
    SamplerState, Shader, TexelKind, Variant,
};

/// `CL_RGBA` and `CL_FLOAT`, stored as SPIR-V's `Rgba32f`.
const FOUR_FLOATS: ImageVariant = ImageVariant {
    channel_order: 0x10b5,
    channel_type: 0x10de,
    texel: TexelKind::Float,
    storage_format: 1,
    filters: true,
    storage_swizzle: [0, 1, 2, 3],
};

impl Kernel {
    /// For 64 work-items a group, separate buffers, and images of four floats.
    pub fn typical_shader(&self) -> Result<Shader, Error> {
        let (signature, usage) = (self.signature(), self.usage()?);
        let mut groups = 0..;
        let mut buffer = |source| {
            let group = usage.access(source).is_used().then(|| groups.next())??;
            Some(BufferVariant { group, align: 16, has_offset: false, extent: Extent::Small })
        };
        let arguments = signature.arguments.iter().zip(0..).map(|(argument, index)| match argument.kind {
            ArgumentKind::Value { .. } => ArgumentVariant::Plain,
            ArgumentKind::Sampler => ArgumentVariant::Sampler(SamplerState(SamplerState::FILTER_NEAREST)),
            _ if !usage.arguments[index as usize].is_used() => ArgumentVariant::Plain,
            ArgumentKind::Local { .. } => ArgumentVariant::Local { bytes: 256 },
            ArgumentKind::Image { .. } => ArgumentVariant::Image(FOUR_FLOATS),
            ArgumentKind::Global | ArgumentKind::Constant => {
                buffer(BufferSource::Argument(index)).map_or(ArgumentVariant::Plain, ArgumentVariant::Buffer)
            }
        });
        let arguments = arguments.collect();
        self.shader(&Variant {
            local_size: signature.required_work_group_size.unwrap_or([64, 1, 1]),
            grid: Grid::default(),
            arguments,
            aligned_offsets: usage.aligned_offsets(|_| 0),
            program_data: buffer(BufferSource::ProgramData),
            report: buffer(BufferSource::Report),
        })
    }
}
