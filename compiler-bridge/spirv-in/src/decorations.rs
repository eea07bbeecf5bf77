//! Names and decorations, by the id that they are about.

use rspirv::spirv::{Decoration, FunctionParameterAttribute, LinkageType, Op};
use rustc_hash::FxHashMap;

use crate::words::{self, Instruction};
use crate::{Id, Result};

/// No more than this many decorations of one id can mean anything.
const PER_ID: usize = 64;

#[derive(Default)]
pub(crate) struct Decorations<'a> {
    /// Each is the decoration's number, then its operands.
    lists: FxHashMap<Id, Vec<&'a [u32]>>,
    /// What members of structures are decorated with, in the same form.
    members: FxHashMap<Id, Vec<&'a [u32]>>,
    names: FxHashMap<Id, &'a [u32]>,
}

impl<'a> Decorations<'a> {
    pub fn collect(instructions: &[Instruction<'a>]) -> Result<Self> {
        let mut all = Self::default();
        for instruction in instructions {
            match instruction.op {
                Op::Name => _ = all.names.insert(instruction.word(0)?, instruction.from(1)),
                Op::Decorate | Op::DecorateId => all.add(instruction.word(0)?, &[instruction.from(1)])?,
                Op::MemberDecorate => all.members.entry(instruction.word(0)?).or_default().push(instruction.from(2)),
                Op::GroupMemberDecorate => {
                    let group = all.lists.get(&instruction.word(0)?).cloned().unwrap_or_default();
                    instruction
                        .from(1)
                        .iter()
                        .step_by(2)
                        .for_each(|&id| all.members.entry(id).or_default().extend(&group));
                }
                Op::GroupDecorate => {
                    let group = all.lists.get(&instruction.word(0)?).cloned().unwrap_or_default();
                    instruction.from(1).iter().try_for_each(|&id| all.add(id, &group))?;
                }
                _ => {}
            }
        }
        Ok(all)
    }

    fn add(&mut self, id: Id, decorations: &[&'a [u32]]) -> Result<()> {
        let list = self.lists.entry(id).or_default();
        for decoration in decorations {
            if !list.contains(decoration) {
                list.push(decoration);
            }
        }
        if list.len() > PER_ID {
            refuse!("%{id} exceeds the limit of {PER_ID} decorations");
        }
        Ok(())
    }

    /// Refuses a shader's explicit layout, which would otherwise give way to OpenCL's.
    pub fn refuse_layouts(&self) -> Result<()> {
        for (id, list) in self.lists.iter().chain(&self.members) {
            let mut known = list.iter().filter_map(|words| Decoration::from_u32(*words.first()?));
            if let Some(layout) = known.find(|it| matches!(it, Decoration::Offset | Decoration::ArrayStride)) {
                refuse!("%{id} has the decoration {layout:?}, but a kernel's types have OpenCL's layout");
            }
        }
        Ok(())
    }

    /// Whether accesses through this pointer must all happen, and be seen by other work-items.
    pub fn is_volatile(&self, id: Id) -> bool {
        self.lists.get(&id).is_some_and(|list| has_volatile(list))
    }

    /// Whether that holds for some member of this structure.
    pub fn has_volatile_member(&self, id: Id) -> bool {
        self.members.get(&id).is_some_and(|list| has_volatile(list))
    }

    fn all(&self, id: Id, decoration: Decoration) -> impl Iterator<Item = &'a [u32]> {
        let list = self.lists.get(&id).into_iter().flatten();
        list.filter_map(move |&words| words.strip_prefix(&[decoration as u32]))
    }

    pub fn has(&self, id: Id, decoration: Decoration) -> bool {
        self.all(id, decoration).next().is_some()
    }

    pub fn word(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.all(id, decoration).next()?.first().copied()
    }

    pub fn has_attribute(&self, id: Id, attribute: FunctionParameterAttribute) -> bool {
        self.all(id, Decoration::FuncParamAttr).any(|operands| operands == [attribute as u32])
    }

    pub fn name(&self, id: Id) -> Option<String> {
        words::string(self.names.get(&id)?).ok()
    }

    pub fn linkage(&self, id: Id) -> Result<Option<(String, LinkageType)>> {
        let Some(operands) = self.all(id, Decoration::LinkageAttributes).next() else { return Ok(None) };
        let Some((&kind, name)) = operands.split_last() else { refuse!("%{id} has empty linkage attributes") };
        Ok(Some((words::string(name)?, LinkageType::from_u32(kind).ok_or("unknown linkage type")?)))
    }
}

fn has_volatile(decorations: &[&[u32]]) -> bool {
    decorations.iter().any(|&words| words == [Decoration::Volatile as u32] || words == [Decoration::Coherent as u32])
}
