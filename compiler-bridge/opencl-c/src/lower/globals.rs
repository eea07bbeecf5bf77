//! Variables that outlive a call.

use clvk_ir::{EntityRef, Global, GlobalData, Initialiser, Linkage, PrimaryMap, Relocation};
use rustc_hash::FxHashMap;

use super::lvalue::variable_align;
use crate::check::Checker;
use crate::limits;
use crate::tree::{Storage, VariableId};

/// Those that lowered code has named, in the order of their ids.
#[derive(Default)]
pub struct Globals {
    variables: Vec<VariableId>,
    ids: FxHashMap<VariableId, Global>,
}

impl Globals {
    pub fn id(&mut self, variable: VariableId) -> Global {
        *self.ids.entry(variable).or_insert_with(|| {
            self.variables.push(variable);
            Global::new(self.variables.len() - 1)
        })
    }

    /// Takes in the variables that initialisers point at, too.
    pub fn define(&mut self, checker: &mut Checker, whole_program: bool) -> PrimaryMap<Global, GlobalData> {
        let (mut globals, mut total_bytes) = (PrimaryMap::new(), 0);
        while let Some(&id) = self.variables.get(globals.len()) {
            let data = checker.program.variables[id].data.take();
            let variable = &checker.program.variables[id];
            let linkage = match variable.storage {
                Storage::Static(linkage) => linkage,
                _ => Linkage::Internal,
            };
            let written = variable.name.map_or("literal", |name| checker.text(name));
            // A flexible array member's elements lie past the end of the type.
            let pointer_ends = data
                .iter()
                .flat_map(|data| &data.pointers)
                .map(|(offset, ..)| offset + checker.program.types.pointer_bytes);
            let filled = pointer_ends.fold(data.as_ref().map_or(0, |data| data.bytes.len() as u32), u32::max);
            let initialiser = data.map(|data| {
                let relocate = |&(offset, target, addend)| Relocation { offset, target: self.id(target), addend };
                Initialiser { pointers: data.pointers.iter().map(relocate).collect(), bytes: data.bytes }
            });
            let global = GlobalData {
                name: if linkage == Linkage::Internal {
                    format!("{written}.{}", globals.len())
                } else {
                    written.into()
                },
                linkage,
                space: variable.static_space(),
                bytes: checker.program.types.bytes(variable.ty).max(filled),
                align: variable_align(&checker.program, id),
                initialiser,
            };
            total_bytes += u64::from(global.bytes);
            if global.initialiser.is_none() && whole_program {
                checker.error(variable.span, format!("undefined reference to variable '{written}'"));
            } else if total_bytes > limits::STATIC_BYTES {
                checker.too_many_static_bytes(variable.span);
            }
            globals.push(global);
        }
        globals
    }
}
