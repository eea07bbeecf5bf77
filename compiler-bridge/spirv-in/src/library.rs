//! Built-in functions, reached through wrappers in OpenCL C.

use std::fmt::Write;

use clvk_builtins::Base;
use clvk_ir::{EntityRef, Function, FunctionId, Global, Linkage, Module, Op, Space, Type};
use rustc_hash::FxHashMap;

use crate::{Request, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sign {
    Signed,
    Unsigned,
}

/// As OpenCL C spells a number or a vector.
pub(crate) fn spell(ty: Type, sign: Sign) -> Result<String> {
    let base = Base::of(ty, sign == Sign::Signed);
    Ok(base.ok_or_else(|| format!("an operand or the result cannot be of type {ty}"))?.to_string())
}

/// The number of lanes as it ends a name.
pub(crate) fn width(ty: Type) -> String {
    if ty.is_vector() { ty.lanes.to_string() } else { String::new() }
}

pub(crate) fn spell_pointer(pointer: Type, pointee: &str) -> Result<String> {
    let space: Space = pointer.space().ok_or("an operand is not a pointer")?;
    Ok(format!("{} {pointee} *", space.name()))
}

/// The wrappers that a module calls. Their text is made of our own names and of types, never of the module's strings.
#[derive(Default)]
pub(crate) struct Imports {
    text: String,
    /// By the result type and what follows the name.
    declared: FxHashMap<(Type, String), FunctionId>,
}

impl Imports {
    /// Declares a function with parameters `a0`, `a1` and so on, which returns the expression, or runs the statement.
    pub fn declare(
        &mut self,
        module: &mut Module,
        result: Type,
        params: &[(Type, &str)],
        code: &str,
    ) -> Result<FunctionId> {
        let list: Vec<_> = params.iter().enumerate().map(|(index, (_, ty))| format!("{ty} a{index}")).collect();
        let result_name = spell(result, Sign::Unsigned)?;
        let statement = match result {
            Type::VOID => code.into(),
            _ if result.is_vector() => format!("return as_{result_name}({code})"),
            _ => format!("return {code}"),
        };
        let list = if list.is_empty() { "void".into() } else { list.join(", ") };
        Ok(*self.declared.entry((result, format!("({list}) {{ {statement}; }}"))).or_insert_with_key(|(_, rest)| {
            let name = format!("spirv_builtin_{}", module.functions.len());
            _ = writeln!(self.text, "{result_name} {name}{rest}");
            module.functions.push(Function::new(
                name,
                Linkage::Internal,
                params.iter().map(|&(ty, _)| ty).collect(),
                result,
            ))
        }))
    }

    /// Compiles the wrappers and moves them, with all that they reach, into the module.
    pub fn resolve(self, module: &mut Module, request: &Request) -> Result<()> {
        if self.declared.is_empty() {
            return Ok(());
        }
        let library = (request.compile_library)(&self.text, module.pointer_bits)
            .map_err(|log| format!("an instruction has operand types that OpenCL does not allow:\n{log}"))?;
        let wrappers: FxHashMap<_, _> =
            self.declared.values().map(|&id| (module.functions[id].name.clone(), id)).collect();
        let places: Vec<FunctionId> = (library.functions.values())
            .map(|function| {
                let reserve = || module.functions.push(Function::new("", Linkage::Internal, Vec::new(), Type::VOID));
                wrappers.get(&function.name).copied().unwrap_or_else(reserve)
            })
            .collect();
        let first_global = module.globals.len();
        let moved = |global: Global| Global::new(first_global + global.index());
        for (_, mut variable) in library.globals {
            variable.linkage = Linkage::Internal;
            let pointers = variable.initialiser.iter_mut().flat_map(|initialiser| &mut initialiser.pointers);
            pointers.for_each(|pointer| pointer.target = moved(pointer.target));
            module.globals.push(variable);
        }
        for (id, mut function) in library.functions {
            function.linkage = Linkage::Internal;
            for inst in function.values.values_mut() {
                match &mut inst.op {
                    Op::Call(callee) => *callee = places[callee.index()],
                    Op::GlobalAddress(global) => *global = moved(*global),
                    _ => {}
                }
            }
            let place = &mut module.functions[places[id.index()]];
            if wrappers.contains_key(&function.name) && place.params != function.params {
                refuse!("an operand of a built-in operation has the wrong type");
            }
            *place = function;
        }
        Ok(())
    }
}
