//! Kernels, their arguments, and the launches made from them.

mod accesses;
mod ahead;
mod background;
mod bindings;
mod compiled;
mod estimate;
mod executable;
pub(crate) mod feasibility;
mod folding;
mod general;
mod geometry;
mod image_passes;
mod inputs;
mod launch;
mod local_size;
mod overflow;
mod own_program;
mod pages;
mod plan;
mod program;
mod refinement;
mod repeat;
mod report;
mod saved;
mod search;
mod stopwatch;
mod tiers;
mod variants;

use std::sync::{Arc, OnceLock, Weak};

pub(crate) use ahead::ExpectedKernels;
use clvk_compiler_bridge::{ArgumentKind, KernelSignature, KernelUsage, SamplerState, Variant};
pub(crate) use compiled::Compiled;
use executable::KernelCode;
pub(crate) use executable::RecentKernels;
use geometry::Geometry;
pub use geometry::NdRange;
pub use launch::Launch;
pub(crate) use launch::{Dispatch, Inputs};
pub(crate) use own_program::OwnProgram;
use parking_lot::Mutex;
pub use program::LoadedProgram;
use refinement::Watch;
pub(crate) use report::Report;
use smallvec::SmallVec;
pub(crate) use stopwatch::Stopwatch;

use crate::{Buffer, Capabilities, Image, Result};

/// The caller has checked it against the argument's kind and size.
pub enum ArgumentValue<'a> {
    Bytes(&'a [u8]),
    Null,
    /// With an offset, which is zero except for shared memory and device addresses.
    Buffer(&'a Arc<Buffer>, usize),
    /// In physical mode, a pointer that is in no known allocation.
    Address(u64),
    Local(usize),
    Image(&'a Arc<Image>),
    Sampler(SamplerState),
}

/// A kernel does not keep its arguments alive.
#[derive(Clone)]
enum Argument {
    Unset,
    Bytes(SmallVec<[u8; 32]>),
    Null,
    Buffer(Weak<Buffer>, usize),
    Address(u64),
    Local(usize),
    Image(Weak<Image>),
    Sampler(SamplerState),
}

impl Argument {
    /// Says whether it was a value, and so had room for the bytes.
    fn overwrite(&mut self, new: &[u8]) -> bool {
        let Self::Bytes(bytes) = self else { return false };
        bytes.get_mut(..new.len()).map(|bytes| bytes.copy_from_slice(new)).is_some()
    }

    fn is(&self, buffer: &Arc<Buffer>, offset: usize) -> bool {
        matches!(self, Self::Buffer(old, old_offset) if old.as_ptr() == Arc::as_ptr(buffer) && *old_offset == offset)
    }
}

/// The lists of `clSetKernelExecInfo`. Setting one leaves the others.
#[derive(Clone, Copy)]
pub enum PointerList {
    Shared,
    Device,
    Unified,
}

/// An OpenCL kernel object, which holds its arguments' current values.
pub struct Kernel {
    program: Arc<LoadedProgram>,
    index: usize,
    signature: Arc<KernelSignature>,
    traits: OnceLock<plan::Traits>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    arguments: Vec<Argument>,
    reachable: [Vec<Weak<Buffer>>; 3],
    /// Filled in anew by each launch, which so allocates nothing.
    variant: Variant,
    /// The last exact variant that was launched, which the next launch usually needs too.
    latest: Option<Arc<Compiled>>,
    watch: Option<Watch>,
    geometry: Option<Geometry>,
    precedent: Option<repeat::Precedent>,
}

impl Clone for Kernel {
    fn clone(&self) -> Self {
        let State { arguments, reachable, .. } = &*self.state.lock();
        Self {
            program: self.program.clone(),
            index: self.index,
            signature: self.signature.clone(),
            traits: self.traits.clone(),
            state: State { arguments: arguments.clone(), reachable: reachable.clone(), ..State::default() }.into(),
        }
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        if let Some(watch) = self.state.get_mut().watch.take() {
            *self.code().variants().inherited_watch.lock() = Some(watch);
        }
    }
}

impl Kernel {
    pub fn new(program: &Arc<LoadedProgram>, index: usize) -> Self {
        program.context.iter().for_each(|context| context.expected_kernels.offer(program.executable.kernel(index)));
        let signature = Arc::new(program.executable.signature(index).clone());
        let arguments = vec![Argument::Unset; signature.arguments.len()];
        Self {
            program: program.clone(),
            index,
            signature,
            traits: OnceLock::new(),
            state: State { arguments, ..State::default() }.into(),
        }
    }

    pub fn signature(&self) -> &KernelSignature {
        &self.signature
    }

    pub fn usage(&self) -> Result<&KernelUsage> {
        self.code().usage()
    }

    fn code(&self) -> KernelCode<'_> {
        self.program.executable.kernel(self.index)
    }

    fn capabilities(&self) -> &'static Capabilities {
        self.program.pool.capabilities()
    }

    pub fn set_argument(&self, index: usize, value: ArgumentValue) {
        let State { arguments, precedent, .. } = &mut *self.state.lock();
        let argument = &mut arguments[index];
        let keeps_kind = match (&*argument, &value) {
            (Argument::Local(old), ArgumentValue::Local(new)) => old == new,
            (Argument::Bytes(_), ArgumentValue::Bytes(_))
            | (Argument::Buffer(..), ArgumentValue::Buffer(..))
            | (Argument::Null, ArgumentValue::Null) => true,
            _ => false,
        };
        if !keeps_kind {
            *precedent = None;
        }
        *argument = match value {
            ArgumentValue::Bytes(bytes) if argument.overwrite(bytes) => return,
            ArgumentValue::Buffer(buffer, offset) if argument.is(buffer, offset) => return,
            ArgumentValue::Bytes(bytes) => Argument::Bytes(SmallVec::from_slice(bytes)),
            ArgumentValue::Null => Argument::Null,
            ArgumentValue::Buffer(buffer, offset) => Argument::Buffer(Arc::downgrade(buffer), offset),
            ArgumentValue::Address(address) => Argument::Address(address),
            ArgumentValue::Local(bytes) => Argument::Local(bytes),
            ArgumentValue::Image(image) => Argument::Image(Arc::downgrade(image)),
            ArgumentValue::Sampler(state) => Argument::Sampler(state),
        };
    }

    /// Names the buffers that stored pointers lead to, which launches keep alive as they do their arguments.
    pub fn set_reachable(&self, list: PointerList, buffers: Vec<Weak<Buffer>>) {
        let mut state = self.state.lock();
        (state.reachable[list as usize], state.precedent) = (buffers, None);
    }

    /// The local memory that the kernel's variables and the arguments set so far take.
    pub fn local_bytes(&self) -> Result<u64> {
        let usage = self.usage()?;
        Ok(self.local_bytes_with(usage, &self.state.lock().arguments, |bytes| bytes))
    }

    fn local_bytes_with(&self, usage: &KernelUsage, arguments: &[Argument], round: impl Fn(u64) -> u64) -> u64 {
        arguments.iter().zip(&self.signature().arguments).fold(usage.local_bytes.into(), |total, pair| match pair {
            (&Argument::Local(bytes), declared) => {
                let align = if let ArgumentKind::Local { align } = declared.kind { align.max(1) } else { 1 };
                total.next_multiple_of(align.into()) + round((bytes as u64).min(1 << 48))
            }
            _ => total,
        })
    }

    /// The largest group that runs at full speed as one row, or the required one.
    pub fn max_work_group_size(&self) -> u32 {
        let device = self.capabilities();
        let (most, native) =
            (device.max_work_group_size, device.target.max_invocations.min(device.max_work_item_sizes[0]));
        let native = native.min(overflow::largest_group(device, self.code().kernel()));
        let advised = device.target.tuning.advised_group_size;
        let is_long = || self.usage().is_ok_and(|usage| usage.instructions >= local_size::LONG_KERNEL);
        match self.signature().required_work_group_size {
            Some(sizes) => sizes.into_iter().fold(1, u32::saturating_mul).min(most),
            None if advised < native && is_long() => advised,
            None => native,
        }
    }

    /// What a launch with no local size would use.
    pub fn suggested_local_size(&self, range: &NdRange) -> Result<[u32; 3]> {
        if let Some(index) = self.state.lock().arguments.iter().position(|it| matches!(it, Argument::Unset)) {
            return Err(self.unset_argument(index));
        }
        let global = range.global.map(|size| size.max(1));
        // The caller will pass it as a local size, which must then divide the range.
        let private_bytes = self.usage()?.private_bytes;
        let usage = KernelUsage { observes_work_groups: true, private_bytes, ..KernelUsage::default() };
        Geometry::new(
            self.capabilities(),
            &self.capabilities().target.tuning,
            self.signature(),
            &usage,
            &NdRange { local: None, global, ..*range },
            Default::default(),
        )
        .map(|geometry| geometry.local)
    }
}
