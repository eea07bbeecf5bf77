//! Any variant that the runtime could ask for.

use clvk_compiler_bridge::*;
use fastrand::Rng;

/// A channel order and type, the kind of texel, SPIR-V's format, and the swizzle.
const IMAGE_FORMATS: [(u32, u32, TexelKind, u32, [u8; 4]); 7] = [
    (0x10b5, 0x10de, TexelKind::Float, 1, [0, 1, 2, 3]), // RGBA, FLOAT
    (0x10b5, 0x10dd, TexelKind::Float, 2, [0, 1, 2, 3]), // RGBA, HALF_FLOAT
    (0x10b6, 0x10d2, TexelKind::Float, 4, [2, 1, 0, 3]), // BGRA, UNORM_INT8
    (0x10b1, 0x10de, TexelKind::Float, 0, [3, 1, 2, 3]), // A, FLOAT
    (0x10b5, 0x10d3, TexelKind::Unsigned, 31, [0, 1, 2, 3]), // RGBA, UNORM_INT16, held as integers
    (0x10b0, 0x10dc, TexelKind::Unsigned, 33, [0, 1, 2, 3]), // R, UNSIGNED_INT32
    (0x10b5, 0x10d7, TexelKind::Signed, 23, [0, 1, 2, 3]), // RGBA, SIGNED_INT8
];

const LOCAL_SIZES: [[u32; 3]; 6] = [[1, 1, 1], [8, 2, 1], [64, 1, 1], [3, 5, 7], [16, 16, 1], [129, 1, 1]];

pub fn variant(target: &Target, signature: &KernelSignature, usage: &KernelUsage, random: &mut Rng) -> Variant {
    let mut groups = Groups { is_bound: target.addressing == Addressing::Bound, extents: Vec::new() };
    let arguments = signature.arguments.iter().zip(&usage.arguments).map(|(argument, access)| match argument.kind {
        ArgumentKind::Sampler => ArgumentVariant::Sampler(sampler(random)),
        ArgumentKind::Image { .. } => ArgumentVariant::Image(image(random)),
        _ if !access.is_used() => ArgumentVariant::Plain,
        ArgumentKind::Local { .. } => ArgumentVariant::Local { bytes: pick([1, 6, 16, 256, 4096], random) },
        _ if random.u8(..16) == 0 => ArgumentVariant::Null,
        _ => ArgumentVariant::Buffer(groups.argument(random)),
    });
    Variant {
        arguments: arguments.collect(),
        local_size: pick(LOCAL_SIZES, random),
        grid: grid(usage, random),
        known_zeros: random.u64(..),
        program_data: usage.program_data.is_used().then(|| groups.add(Extent::Small)),
        report: usage.reports.then(|| groups.add(Extent::Small)),
        ..Variant::default()
    }
}

fn pick<T: Copy, const N: usize>(items: [T; N], random: &mut Rng) -> T {
    items[random.usize(..N)]
}

struct Groups {
    is_bound: bool,
    extents: Vec<Extent>,
}

impl Groups {
    fn add(&mut self, extent: Extent) -> BufferVariant {
        self.extents.push(extent);
        BufferVariant { group: self.extents.len() as u32 - 1, align: 16, has_offset: false, extent }
    }

    fn argument(&mut self, random: &mut Rng) -> BufferVariant {
        match (random.u8(..8), random.choice((0..).zip(self.extents.clone()).collect::<Vec<_>>())) {
            (0, _) if self.is_bound => self.add(Extent::Spanning { parts: random.u8(2..4), part_bits: 27 }),
            (0, _) => self.add(Extent::Large),
            (1 | 2, Some((group, extent))) => {
                BufferVariant { group, align: 1 << random.u8(..5), has_offset: self.is_bound, extent }
            }
            _ => self.add(Extent::Small),
        }
    }
}

fn grid(usage: &KernelUsage, random: &mut Rng) -> Grid {
    if usage.coarsened_axis.is_some() && random.bool() {
        return Grid {
            coarsening: pick([Coarsening::Even, Coarsening::Ragged], random),
            is_part: random.bool(),
            ..Grid::default()
        };
    }
    let [has_offset, is_part, is_huge] = [(); 3].map(|()| random.u8(..4) == 0);
    let is_padded = !usage.observes_work_groups && !is_part && !is_huge && random.bool();
    let axis = (!is_part && !is_huge && random.bool()).then(|| random.u8(..3));
    let counting = axis.filter(|_| !usage.counter_arguments.is_empty()).map(|axis| Counting { axis, bytes: 1024 });
    let is_crowded = usage.may_coarsen_groups && random.bool();
    let in_all = if is_crowded && !is_part { random.u8(..=4) } else { 0 };
    Grid {
        counting,
        has_offset,
        is_part,
        is_huge,
        is_padded,
        is_sparse: random.bool(),
        is_crowded,
        halvings: Halvings { along: [(); 2].map(|()| random.u8(..=2)), in_all },
        ..Grid::default()
    }
}

fn sampler(random: &mut Rng) -> SamplerState {
    let filter = pick([SamplerState::FILTER_NEAREST, SamplerState::FILTER_LINEAR], random);
    SamplerState(filter | random.u32(..=SamplerState::ADDRESS_MIRRORED_REPEAT | SamplerState::NORMALIZED))
}

fn image(random: &mut Rng) -> ImageVariant {
    let (channel_order, channel_type, texel, storage_format, storage_swizzle) = pick(IMAGE_FORMATS, random);
    let filters = texel == TexelKind::Float && random.bool();
    ImageVariant { channel_order, channel_type, texel, filters, storage_format, storage_swizzle, drops_writes: false }
}
