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
    names: FxHashMap<Id, &'a [u32]>,
}

impl<'a> Decorations<'a> {
    pub fn collect(instructions: &[Instruction<'a>]) -> Result<Self> {
        let mut all = Self::default();
        for instruction in instructions {
            match instruction.op {
                Op::Name => _ = all.names.insert(instruction.word(0)?, instruction.from(1)),
                Op::Decorate | Op::DecorateId => all.add(instruction.word(0)?, &[instruction.from(1)])?,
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
