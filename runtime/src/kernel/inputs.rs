//! Finds the descriptors and words that a dispatch passes to its shader.

use std::sync::Arc;

use clvk_compiler_bridge::{LaunchWord, Resource, Variant};

use super::general::{self, Placement};
use super::geometry::Segment;
use super::launch::{ImageUse, Inputs};
use super::plan::Plan;
use super::{Argument, Compiled};
use crate::vulkan::{Descriptor, View};
use crate::{ErrorKind, Result};

impl Plan<'_> {
    /// `exact` is the dispatch's own variant, which need not be the one that is compiled.
    pub fn add_inputs(
        &self,
        compiled: &Compiled,
        exact: &Variant,
        segments: &[Segment; 3],
        inputs: &mut Inputs,
    ) -> Result<()> {
        let (Compiled { shader, variant, .. }, pool) = (compiled, &self.kernel.program.pool);
        let add_words = |wanted: &[LaunchWord], words: &mut Vec<u32>| {
            wanted.iter().try_for_each(|&word| self.word(word, variant, exact, segments).map(|value| words.push(value)))
        };
        for &resource in &shader.resources {
            inputs.descriptors.push(match resource {
                Resource::Buffer { group, part } if variant.is_general => {
                    self.placement(variant).descriptor(group, part)
                }
                Resource::Buffer { group, part } => self.bindings.descriptor(group, part),
                Resource::SampledImage { argument } => self.image(argument)?.descriptor(View::Sampled),
                Resource::StorageImage { argument } if self.kernel.program.is_internal() => {
                    self.image(argument)?.descriptor(View::Bits)
                }
                Resource::StorageImage { argument } => self.image(argument)?.descriptor(View::Storage),
                Resource::Sampler(state) => pool.gpu()?.sampler(state)?,
                Resource::Spill { part } => {
                    let words = shader.spilled.chunks(Resource::SPILL_WORDS).nth(part.into()).unwrap_or_default();
                    let bytes = (words.len() * 4).next_multiple_of(16);
                    let (memory, pushed) = (pool.allocate_constants(bytes)?, inputs.pushed.len());
                    add_words(words, &mut inputs.pushed)?;
                    memory.host().write_words(&inputs.pushed[pushed..]);
                    inputs.pushed.truncate(pushed);
                    let descriptor = Descriptor::uniform(memory.span(), bytes as u64);
                    inputs.held.push(Arc::new(memory));
                    descriptor
                }
            });
        }
        add_words(&shader.pushed, &mut inputs.pushed)
    }

    /// The value of `word` for a shader of `variant`.
    #[inline(always)]
    pub fn word(&self, word: LaunchWord, variant: &Variant, exact: &Variant, segments: &[Segment; 3]) -> Result<u32> {
        let (range, local) = (&self.geometry.range, &self.geometry.local);
        let half = |value: u64, high: bool| (if high { value >> 32 } else { value }) as u32;
        Ok(match word {
            LaunchWord::Address { source, high } => half(self.bindings.address(source)?, high),
            LaunchWord::Offset(source) if variant.is_general => self.placement(variant).offset(source),
            LaunchWord::Offset(source) => self.bindings.offset(source),
            LaunchWord::Size(source) => self.bindings.size(source),
            LaunchWord::Argument { index, word } => self.arguments[index as usize].word(word as usize),
            LaunchWord::Image { argument, dimension } => self.image(argument)?.image.dimension(dimension),
            LaunchWord::WorkDim => range.dimensions,
            LaunchWord::GlobalOffset { axis, high } => half(range.offset[usize::from(axis)], high),
            LaunchWord::GlobalSize { axis, high } => half(range.global[usize::from(axis)], high),
            LaunchWord::GroupCount { axis, high } => {
                half(range.global[usize::from(axis)].div_ceil(local[usize::from(axis)].into()), high)
            }
            LaunchWord::EnqueuedLocalSize { axis } => local[usize::from(axis)],
            LaunchWord::LocalSize { axis } => segments[usize::from(axis)].local,
            LaunchWord::LocalOffset { argument } => general::local_offset(exact, argument as usize),
            LaunchWord::IsNull { argument } => {
                matches!(self.arguments[argument as usize], Argument::Null | Argument::Address(0)).into()
            }
            LaunchWord::DispatchedGroups { axis } => segments[usize::from(axis)].groups,
            LaunchWord::FirstGroup { axis, high } => half(segments[usize::from(axis)].first_group, high),
            LaunchWord::Zero => 0,
        })
    }

    fn placement<'a>(&'a self, general: &'a Variant) -> Placement<'a> {
        Placement { general, bindings: self.bindings }
    }

    fn image(&self, argument: u32) -> Result<&ImageUse> {
        let found = self.images.iter().find(|it| it.argument == argument);
        found.ok_or_else(|| self.kernel.bad_argument(argument as usize, ErrorKind::InvalidMemObject, "is not an image"))
    }
}

impl Argument {
    pub(super) fn word(&self, index: usize) -> u32 {
        let Self::Bytes(bytes) = self else { return 0 };
        let rest = bytes.get(index * 4..).unwrap_or_default();
        let padded = || rest.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        rest.first_chunk().map_or_else(padded, |&bytes| u32::from_le_bytes(bytes))
    }
}
