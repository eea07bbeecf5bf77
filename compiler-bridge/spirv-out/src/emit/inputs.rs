//! Loads the launch words and Vulkan's compute inputs that the kernel uses, at its start.

use std::collections::{BTreeMap, BTreeSet};

use clvk_interface::Resource;
use clvk_ir::{Input, Type, Value};
use rspirv::spirv::{BuiltIn, Capability, Decoration, Op, StorageClass, Word};

use super::{Emitter, ids};

impl Emitter<'_> {
    pub(super) fn load_inputs(&mut self) {
        let function = self.function;
        let (mut words, mut inputs) = (BTreeSet::new(), BTreeMap::<Input, BTreeSet<(u8, Value)>>::new());
        for block in function.reverse_postorder() {
            for value in function.used_in(block) {
                match function[value].op {
                    clvk_ir::Op::Launch(word) => words.insert((word, value)),
                    clvk_ir::Op::Input(input, axis) => inputs.entry(input).or_default().insert((axis, value)),
                    _ => continue,
                };
            }
        }
        let (words, values): (Vec<_>, Vec<_>) = words.into_iter().unzip();
        let pushed = words.len().min(self.job.target.push_constant_bytes as usize / 4);
        (self.shader.pushed, self.shader.spilled) = (words[..pushed].to_vec(), words[pushed..].to_vec());
        self.load_words(None, &values[..pushed]);
        for (part, values) in (0..).zip(values[pushed..].chunks(Resource::SPILL_WORDS)) {
            self.load_words(Some(Resource::Spill { part }), values);
        }
        for (input, axes) in inputs {
            self.load_input(input, axes);
        }
    }

    fn load_words(&mut self, spill: Option<Resource>, values: &[Value]) {
        if values.is_empty() {
            return;
        }
        // A uniform buffer's elements are 16 bytes apart.
        let (class, lanes) = if spill.is_some() { (StorageClass::Uniform, 4) } else { (StorageClass::PushConstant, 1) };
        let array =
            self.out.laid_out_array(Type::I32.with_lanes(lanes as u8), Some((values.len() as u32).div_ceil(lanes)));
        let block = self.out.block_type(array, Decoration::Block, &[]);
        let variable = self.out.variable(class, block);
        if let Some(spill) = spill {
            self.bind(variable, spill);
        }
        // Qualcomm's driver fails to load one component of a uniform vector (crbug.com/452350626), so each is loaded whole.
        for (position, values) in (0..).zip(values.chunks(lanes as usize)) {
            let element = self.load_at(Type::I32.with_lanes(lanes as u8), class, variable, &[0, position]);
            for (lane, &value) in (0..).zip(values) {
                self.ids[value] = if lanes == 1 { element } else { self.out.extract(Type::I32, element, lane) };
            }
        }
    }

    fn load_input(&mut self, input: Input, axes: BTreeSet<(u8, Value)>) {
        let (built_in, lanes) = match input {
            Input::GlobalId => (BuiltIn::GlobalInvocationId, 3),
            Input::LocalId => (BuiltIn::LocalInvocationId, 3),
            Input::GroupId => (BuiltIn::WorkgroupId, 3),
            Input::SubgroupId => (BuiltIn::SubgroupId, 1),
            Input::SubgroupLocalId => (BuiltIn::SubgroupLocalInvocationId, 1),
        };
        if lanes == 1 {
            self.out.require(Capability::GroupNonUniform);
        }
        let ty = self.out.ty(Type::I32.with_lanes(lanes));
        let variable = self.out.variable(StorageClass::Input, ty);
        self.out.decorate(variable, Decoration::BuiltIn, Some(built_in.into()));
        for (axis, value) in axes {
            self.ids[value] =
                self.load_at(Type::I32, StorageClass::Input, variable, &[axis.into()][..usize::from(lanes > 1)]);
        }
    }

    fn load_at(&mut self, ty: Type, class: StorageClass, variable: Word, path: &[u32]) -> Word {
        let out = &mut self.out;
        let pointee = out.ty(ty);
        let chain: Vec<_> = [variable].into_iter().chain(path.iter().map(|&index| out.word(index))).collect();
        let pointer_type = out.pointer_type(class, pointee);
        let pointer = if path.is_empty() { variable } else { out.typed(Op::AccessChain, pointer_type, ids(&chain)) };
        out.value(Op::Load, ty, &[pointer])
    }
}
