//! Reads a texture with a shader. OpenGL ES has no other way for a format that it cannot draw to.

use std::ffi::CString;

use clvk_compiler_bridge::channel_type as channel;

use super::connection::{Gl, answer};
use super::format::PixelFormat;
use super::functions::gl;
use super::store::{Packed, Store, Surface};
use crate::{ErrorKind, Result};

/// Groups of a dispatch. Each invocation makes words of the result until there are none left.
const GROUPS: u32 = 1024;

const SOURCE: &str = "
layout(local_size_x = 64) in;
uniform highp SAMPLER image;
layout(std430, binding = 0) writeonly buffer Result { highp uint words[]; };
void main() {
    for (uint word = gl_GlobalInvocationID.x; word < uint(words.length()); word += gl_NumWorkGroups.x * 64u) {
        uint bits = 0u;
        for (uint part = 0u; part < 32u / BITS; part++) {
            uint number = word * (32u / BITS) + part, texel = min(number / CHANNELS, WIDTH * HEIGHT * DEPTH - 1u);
            ivec3 at = ivec3(texel % WIDTH, texel / WIDTH % HEIGHT, texel / (WIDTH * HEIGHT));
            bits |= (ENCODE(texelFetch(image, at.AXES, 0)[number % CHANNELS]) & ~0u >> 32u - BITS) << part * BITS;
        }
        words[word] = bits;
    }
}";

/// The prefix of the sampler's type, and what turns a channel `x` back into its bits.
fn encoding(format: PixelFormat) -> (&'static str, &'static str) {
    match format.opencl.channel_type {
        channel::UNORM_INT8 => ("", "packUnorm4x8(vec4(x))"),
        channel::UNORM_INT16 => ("", "packUnorm2x16(vec2(x))"),
        channel::SNORM_INT8 => ("", "packSnorm4x8(vec4(x))"),
        channel::SNORM_INT16 => ("", "packSnorm2x16(vec2(x))"),
        channel::HALF_FLOAT => ("", "packHalf2x16(vec2(x))"),
        channel::FLOAT => ("", "floatBitsToUint(x)"),
        channel::SIGNED_INT8 | channel::SIGNED_INT16 | channel::SIGNED_INT32 => ("i", "uint(x)"),
        _ => ("u", "x"),
    }
}

impl Gl {
    /// A program that reads the base level of a texture that is not a cube map. It is ours to delete.
    pub fn fetching_program(&self, surface: Surface, format: PixelFormat, size: [i32; 3]) -> Result<u32> {
        let refused = |why| ErrorKind::InvalidImageFormatDescriptor.because(format!("OpenGL cannot read {why}"));
        let (target, level, name, shape, axes) = match surface {
            Surface::Texture { target: it @ gl::TEXTURE_2D, level, name, .. } => (it, level, name, "2D", "xy"),
            Surface::Texture { target: it @ gl::TEXTURE_2D_ARRAY, level, name, .. } => {
                (it, level, name, "2DArray", "xyz")
            }
            Surface::Texture { target: it @ gl::TEXTURE_3D, level, name, .. } => (it, level, name, "3D", "xyz"),
            _ => return Err(refused("a cube map or a renderbuffer of this format")),
        };
        // SAFETY: the context is current, and the answer has its place.
        let state = |name| answer(|value| unsafe { self.glGetTexParameteriv(target, name, value) });
        let is_in_place = |channel| state(gl::TEXTURE_SWIZZLE_R + channel) as u32 == gl::RED + channel;
        if !self.with_texture(target, name, || state(gl::TEXTURE_BASE_LEVEL) == level && (0..4).all(is_in_place)) {
            return Err(refused("this format with a swizzle, or above the base level"));
        }
        // SAFETY: as above.
        let most_bytes = answer(|bytes| unsafe { self.glGetIntegerv(gl::MAX_SHADER_STORAGE_BLOCK_SIZE, bytes) });
        if format.bytes(size) > most_bytes as u32 as usize {
            return Err(refused("so large a texture of this format"));
        }
        let ((prefix, encode), channels) = (encoding(format), format.opencl.components().len());
        let ([width, height, depth], bits) = (size, 8 * format.bytes([1; 3]) / channels);
        let source = format!(
            "#version 310 es\n#define SAMPLER {prefix}sampler{shape}\n#define AXES {axes}\n#define ENCODE(x) {encode}\n\
             const uint BITS = {bits}u, CHANNELS = {channels}u, WIDTH = {width}u, HEIGHT = {height}u, DEPTH = {depth}u;\
             {SOURCE}"
        );
        let source = CString::new(source).expect("the source has no zero byte");
        // SAFETY: the context is current, there is one string, and the answer has its place.
        unsafe {
            let program = self.glCreateShaderProgramv(gl::COMPUTE_SHADER, 1, &source.as_ptr());
            if answer(|linked| self.glGetProgramiv(program, gl::LINK_STATUS, linked)) == 0 {
                self.glDeleteProgram(program);
                return Err(refused("this format, even with a shader"));
            }
            Ok(program)
        }
    }

    /// # Safety
    /// As for [`Self::move_pixels`], and the program was made for the store.
    pub unsafe fn fetch(&self, program: u32, store: Store, packed: Packed) {
        let Store::Pixels { surface: Surface::Texture { binding, name, .. }, .. } = store else { return };
        // SAFETY: the caller's promise, and each name has its place.
        unsafe {
            // The application's filters might leave the texture incomplete, and it would then read as black.
            let sampler = answer(|name| self.glGenSamplers(1, name));
            self.glSamplerParameteri(sampler, gl::TEXTURE_MIN_FILTER, gl::NEAREST);
            self.glSamplerParameteri(sampler, gl::TEXTURE_MAG_FILTER, gl::NEAREST);
            self.glBindSampler(0, sampler);
            let words = answer(|name| self.glGenBuffers(1, name));
            self.glBindBufferBase(gl::SHADER_STORAGE_BUFFER, 0, words);
            self.glBufferData(gl::SHADER_STORAGE_BUFFER, store.bytes().next_multiple_of(4), 0, gl::STREAM_COPY);
            self.glUseProgram(program);
            self.with_texture(binding, name, || self.glDispatchCompute(GROUPS, 1, 1));
            self.glUseProgram(0);
            self.glMemoryBarrier(gl::BUFFER_UPDATE_BARRIER_BIT);
            match packed {
                Packed::Host(start) => self.copy_buffer(words, store.bytes(), start, true),
                Packed::Device(buffer) => self.copy_between(words, buffer, store.bytes()),
            }
            self.glDeleteBuffers(1, &words);
            self.glDeleteSamplers(1, &sampler);
        }
    }
}
