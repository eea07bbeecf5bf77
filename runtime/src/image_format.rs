//! OpenCL's image formats, and how their texels are laid out.

use clvk_compiler_bridge::channel_order::*;
use clvk_compiler_bridge::channel_type::*;
use clvk_compiler_bridge::{ImageShape, TexelKind};

use crate::Pattern;

/// A `cl_channel_order` and a `cl_channel_type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageFormat {
    pub order: u32,
    pub channel_type: u32,
}

impl ImageFormat {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        (R..=ABGR).flat_map(|order| (SNORM_INT8..=FLOAT).map(move |channel_type| Self { order, channel_type }))
    }

    /// The size of a texel of any valid OpenCL format, supported or not; `None` for an invalid one.
    pub fn texel_bytes(self) -> Option<usize> {
        let channel_bytes = match (self.order, self.channel_type) {
            (RGB | RGBX, UNORM_SHORT_565 | UNORM_SHORT_555) => return Some(2),
            (RGB | RGBX, UNORM_INT_101010) | (RGBA, UNORM_INT_101010_2) => return Some(4),
            (_, SNORM_INT8 | UNORM_INT8 | SIGNED_INT8 | UNSIGNED_INT8) => 1,
            (_, SNORM_INT16 | UNORM_INT16 | SIGNED_INT16 | UNSIGNED_INT16 | HALF_FLOAT) => 2,
            (_, SIGNED_INT32 | UNSIGNED_INT32 | FLOAT) => 4,
            _ => return None,
        };
        let is_valid = match self.order {
            R | A | RG | RA | RGBA | RX | RGX => true,
            BGRA | ARGB | ABGR => channel_bytes == 1,
            INTENSITY | LUMINANCE => self.kind() == TexelKind::Float,
            DEPTH => matches!(self.channel_type, UNORM_INT16 | FLOAT),
            SRGB | SRGBX | SRGBA | SBGRA => self.channel_type == UNORM_INT8,
            _ => false,
        };
        is_valid.then(|| channel_bytes * self.components().len())
    }

    pub(crate) fn kind(self) -> TexelKind {
        match self.channel_type {
            SIGNED_INT8 | SIGNED_INT16 | SIGNED_INT32 => TexelKind::Signed,
            UNSIGNED_INT8 | UNSIGNED_INT16 | UNSIGNED_INT32 => TexelKind::Unsigned,
            _ => TexelKind::Float,
        }
    }

    /// The integers through which `read_imageh` and `write_imageh` reach a buffer image of halves. Programs keep packed
    /// data in such images, and Vulkan's own conversion to floats may change a NaN or a denormal.
    pub(crate) fn half_bits(self, shape: ImageShape) -> Option<Self> {
        let order = match self.components().len() {
            1 => R,
            2 => RG,
            _ => RGBA,
        };
        ((self.channel_type, shape) == (HALF_FLOAT, ImageShape::D1Buffer))
            .then_some(Self { order, channel_type: UNSIGNED_INT16 })
    }

    /// The component of a colour that each channel holds, in memory order.
    pub(crate) fn components(self) -> &'static [u8] {
        match self.order {
            R | INTENSITY | LUMINANCE | DEPTH => &[0],
            A => &[3],
            RG | RX => &[0, 1],
            RA => &[0, 3],
            RGB | RGX | SRGB => &[0, 1, 2],
            BGRA | SBGRA => &[2, 1, 0, 3],
            ARGB => &[3, 0, 1, 2],
            ABGR => &[3, 2, 1, 0],
            _ => &[0, 1, 2, 3],
        }
    }

    /// One texel of a supported format, from a fill colour: four floats or integers, as bits.
    pub fn encode(self, colour: [u32; 4]) -> Pattern {
        if self.channel_type == UNORM_SHORT_565 {
            let field = |component: usize, most| normalise(colour[component], 0.0, most) as u16;
            return Pattern::from_slice(&(field(0, 31.0) << 11 | field(1, 63.0) << 5 | field(2, 31.0)).to_le_bytes());
        }
        let channel_bytes = self.texel_bytes().unwrap_or(0) / self.components().len();
        let channel = |&component: &u8| {
            let bits = colour[usize::from(component)];
            let is_gamma_encoded = matches!(self.order, SRGBA | SBGRA) && component < 3;
            let bits = if is_gamma_encoded { gamma_encode(f32::from_bits(bits)).to_bits() } else { bits };
            encode_channel(self.channel_type, bits).to_le_bytes().into_iter().take(channel_bytes)
        };
        self.components().iter().flat_map(channel).collect()
    }

    /// A texel's channels in memory order, as the bits of floats or integers. `None` unless encoding them again is
    /// sure to give the same texel.
    pub(crate) fn decode(self, texel: &[u8]) -> Option<[u32; 4]> {
        let channel_bytes = texel.len() / self.components().len();
        let mut channels = [0; 4];
        if matches!(self.order, RGB | SRGBA | SBGRA) {
            return None;
        }
        for (channel, bytes) in channels.iter_mut().zip(texel.chunks(channel_bytes)) {
            let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte));
            let spare = 32 - 8 * channel_bytes;
            let signed = (bits << spare) as i32 >> spare;
            let if_ordinary =
                |value: f32, least: f32| (value == 0.0 || value.abs() >= least).then_some(value.to_bits());
            *channel = match self.channel_type {
                UNORM_INT8 | UNORM_INT16 if bits == 0 || bits == u32::MAX >> spare => f32::from(bits != 0).to_bits(),
                UNORM_INT8 => (bits as f32 / 255.0).to_bits(),
                HALF_FLOAT => {
                    if_ordinary(half::f16::from_bits(bits as u16).to_f32(), half::f16::MIN_POSITIVE.to_f32())?
                }
                FLOAT => if_ordinary(f32::from_bits(bits), f32::MIN_POSITIVE)?,
                SIGNED_INT8 | SIGNED_INT16 => signed as u32,
                _ if bits == 0 || self.kind() != TexelKind::Float => bits,
                _ => return None,
            };
        }
        Some(channels)
    }
}

fn normalise(bits: u32, least: f32, scale: f32) -> u32 {
    (f32::from_bits(bits).clamp(least, 1.0) * scale).round_ties_even() as i32 as u32
}

fn gamma_encode(linear: f32) -> f32 {
    if linear < 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

fn encode_channel(channel_type: u32, bits: u32) -> u32 {
    match channel_type {
        UNORM_INT8 => normalise(bits, 0.0, 255.0),
        UNORM_INT16 => normalise(bits, 0.0, 65535.0),
        // The scaled value saturates, so that the most negative code is reached.
        SNORM_INT8 => normalise(bits, -128.0 / 127.0, 127.0),
        SNORM_INT16 => normalise(bits, -32768.0 / 32767.0, 32767.0),
        SIGNED_INT8 => (bits as i32).clamp(-0x80, 0x7f) as u32,
        SIGNED_INT16 => (bits as i32).clamp(-0x8000, 0x7fff) as u32,
        UNSIGNED_INT8 => bits.min(0xff),
        UNSIGNED_INT16 => bits.min(0xffff),
        HALF_FLOAT => half::f16::from_f32(f32::from_bits(bits)).to_bits().into(),
        _ => bits,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn encoded(order: u32, channel_type: u32, colour: [f32; 4]) -> Vec<u8> {
        ImageFormat { order, channel_type }.encode(colour.map(f32::to_bits)).to_vec()
    }

    #[test]
    fn colours_are_ordered_rounded_and_saturated() {
        assert_eq!(encoded(BGRA, UNORM_INT8, [1.5, 0.5, -1.0, f32::NAN]), [0, 128, 255, 0]);
        assert_eq!(encoded(RA, SNORM_INT8, [-2.0, 0.0, 0.0, -1.0]), [0x80, 0x81]);
        assert_eq!(encoded(A, HALF_FLOAT, [0.0, 0.0, 0.0, 1.0]), [0x00, 0x3c]);
        assert_eq!(encoded(RGB, UNORM_SHORT_565, [1.0, 0.0, 1.0, 0.0]), [0x1f, 0xf8]);
        assert_eq!(encoded(SRGBA, UNORM_INT8, [0.5, 0.0, 1.0, 0.5]), [188, 0, 255, 128]);
    }

    #[test]
    fn invalid_pairs_have_no_size() {
        assert_eq!(ImageFormat { order: RGB, channel_type: FLOAT }.texel_bytes(), None);
        assert_eq!(ImageFormat { order: INTENSITY, channel_type: SIGNED_INT8 }.texel_bytes(), None);
        assert_eq!(ImageFormat { order: RGBA, channel_type: HALF_FLOAT }.texel_bytes(), Some(8));
    }
}
