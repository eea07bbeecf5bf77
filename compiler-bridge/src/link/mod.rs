//! Joins modules into one that holds only what its kernels reach.

mod call_graph;

use std::collections::hash_map::Entry;

use clvk_interface::Tuning;
use clvk_ir::{Function, FunctionId, Global, GlobalData, Linkage, Module, Op, Space};
use rustc_hash::FxHashMap;

use crate::{Error, ErrorKind};

/// A function or variable, with the position of its module.
type InUnit<Id> = (usize, Id);

#[derive(Default)]
struct Definitions<'m> {
    functions: FxHashMap<&'m str, (InUnit<FunctionId>, Linkage)>,
    variables: FxHashMap<&'m str, (InUnit<Global>, Linkage)>,
}

#[derive(Default)]
struct Problems(Vec<String>);

impl Problems {
    fn finish(mut self) -> Result<(), Error> {
        tiny_sort::stable::sort(&mut self.0);
        self.0.dedup();
        let log: String = self.0.into_iter().take(50).map(|problem| Error::failed(problem).log).collect();
        if log.is_empty() { Ok(()) } else { Err(Error { kind: ErrorKind::Failed, log }) }
    }
}

impl<'m> Definitions<'m> {
    fn collect(modules: &'m [Module], problems: &mut Problems) -> Self {
        let mut all = Self::default();
        for (unit, module) in modules.iter().enumerate() {
            for (id, function) in module.functions.iter().filter(|(_, function)| !function.is_declaration()) {
                define(&mut all.functions, &function.name, (unit, id), function.linkage, problems);
            }
            for (id, variable) in module.globals.iter().filter(|(_, variable)| variable.initialiser.is_some()) {
                define(&mut all.variables, &variable.name, (unit, id), variable.linkage, problems);
            }
        }
        all
    }
}

fn define<'m, Id>(
    table: &mut FxHashMap<&'m str, (InUnit<Id>, Linkage)>,
    name: &'m str,
    place: InUnit<Id>,
    linkage: Linkage,
    problems: &mut Problems,
) {
    match (table.entry(name), linkage) {
        (_, Linkage::Internal) | (Entry::Occupied(_), Linkage::Weak) => {}
        (Entry::Occupied(earlier), _) if earlier.get().1 == Linkage::External => {
            problems.0.push(format!("'{name}' is defined in more than one of the linked programs"));
        }
        (entry, _) => _ = entry.insert_entry((place, linkage)),
    }
}

/// What a library must satisfy: it may leave names undefined.
pub(crate) fn check_definitions(modules: &[Module]) -> Result<(), Error> {
    let mut problems = Problems::default();
    Definitions::collect(modules, &mut problems);
    problems.finish()
}

/// Gives new numbers to functions or variables as they are reached.
struct Numbering<Id> {
    order: Vec<InUnit<Id>>,
    /// For definitions, and for the declarations that were resolved to them.
    numbers: FxHashMap<InUnit<Id>, Id>,
}

impl<Id: clvk_ir::EntityRef + std::hash::Hash> Numbering<Id> {
    fn new() -> Self {
        Self { order: Vec::new(), numbers: FxHashMap::default() }
    }

    fn reach(&mut self, used: InUnit<Id>, defined: InUnit<Id>) {
        let number = *self.numbers.entry(defined).or_insert_with(|| {
            self.order.push(defined);
            Id::new(self.order.len() - 1)
        });
        self.numbers.insert(used, number);
    }
}

struct Linker<'m> {
    modules: &'m [Module],
    definitions: Definitions<'m>,
    functions: Numbering<FunctionId>,
    variables: Numbering<Global>,
    problems: Problems,
}

impl Linker<'_> {
    fn reach_function(&mut self, used: InUnit<FunctionId>, user: &str) {
        let function = |(unit, id): InUnit<FunctionId>| &self.modules[unit].functions[id];
        let Function { name, linkage, params, result, .. } = function(used);
        let defined = match self.definitions.functions.get(name.as_str()) {
            // Units may have different `inline` functions of one name.
            Some((_, Linkage::Weak)) if !function(used).is_declaration() => used,
            Some(&(defined, _)) if *linkage != Linkage::Internal => defined,
            _ => used,
        };
        if (&function(defined).params, &function(defined).result) != (params, result) {
            self.problems.0.push(format!("'{user}' calls '{name}' with other types than it is defined with"));
        } else {
            self.functions.reach(used, defined);
        }
    }

    fn reach_variable(&mut self, used: InUnit<Global>, user: &str) {
        let variable = |(unit, id): InUnit<Global>| &self.modules[unit].globals[id];
        let GlobalData { name, linkage, space, .. } = variable(used);
        let defined = match self.definitions.variables.get(name.as_str()) {
            Some(&(defined, _)) if *linkage != Linkage::Internal => defined,
            _ => used,
        };
        if variable(defined).initialiser.is_none() {
            self.problems.0.push(format!("undefined variable '{name}', used by '{user}'"));
        } else if variable(defined).space != *space {
            self.problems.0.push(format!("'{user}' uses '{name}' in another address space than it is defined in"));
        } else {
            self.variables.reach(used, defined);
        }
    }

    fn reach_everything(&mut self) {
        let modules = self.modules;
        for (unit, module) in modules.iter().enumerate() {
            for (id, function) in &module.functions {
                if function.kernel.is_some() && !function.is_declaration() {
                    self.reach_function((unit, id), &function.name);
                }
            }
            // The application can ask for the size of these, used or not.
            for (id, variable) in &module.globals {
                if variable.space == Space::Global && variable.initialiser.is_some() {
                    self.reach_variable((unit, id), &variable.name);
                }
            }
        }
        let mut next = 0..;
        while let Some(&(unit, id)) = next.next().and_then(|index| self.functions.order.get(index)) {
            let function = &modules[unit].functions[id];
            for op in live_ops(function) {
                match op {
                    Op::Call(callee) => self.reach_function((unit, callee), &function.name),
                    Op::GlobalAddress(variable) => self.reach_variable((unit, variable), &function.name),
                    _ => {}
                }
            }
        }
        let mut next = 0..;
        while let Some(&(unit, id)) = next.next().and_then(|index| self.variables.order.get(index)) {
            let variable = &modules[unit].globals[id];
            for pointer in variable.initialiser.iter().flat_map(|initialiser| &initialiser.pointers) {
                self.reach_variable((unit, pointer.target), &variable.name);
            }
        }
    }
}

/// The operations of reachable instructions, and the floating ones that they use.
fn live_ops(function: &Function) -> impl Iterator<Item = Op> {
    let blocks = if function.is_declaration() { Vec::new() } else { function.reverse_postorder() };
    blocks.into_iter().flat_map(move |block| {
        let used = function.used_in(block).map(|value| function[function.resolve(value)].op);
        function[block].insts.iter().map(|&value| function[value].op).chain(used.filter(|op| op.is_floating()))
    })
}

pub(crate) fn link(mut modules: Vec<Module>, tuning: &Tuning) -> Result<Module, Error> {
    let mut linked = Module::new(modules.first().ok_or(Error::failed("there is nothing to link"))?.pointer_bits);
    if modules.iter().any(|module| module.pointer_bits != linked.pointer_bits) {
        return Err(Error::failed("programs with 32-bit and 64-bit pointers cannot be linked together"));
    }
    let mut problems = Problems::default();
    let definitions = Definitions::collect(&modules, &mut problems);
    let mut linker =
        Linker { modules: &modules, definitions, functions: Numbering::new(), variables: Numbering::new(), problems };
    linker.reach_everything();
    let Linker { functions, variables, problems, .. } = linker;
    problems.finish()?;

    for &(unit, id) in &variables.order {
        let mut variable = modules[unit].globals[id].clone();
        for pointer in variable.initialiser.iter_mut().flat_map(|initialiser| &mut initialiser.pointers) {
            pointer.target = variables.numbers[&(unit, pointer.target)];
        }
        linked.globals.push(variable);
    }
    for &(unit, id) in &functions.order {
        let empty = Function::new("", Linkage::Internal, Vec::new(), clvk_ir::Type::VOID);
        let mut function = std::mem::replace(&mut modules[unit].functions[id], empty);
        for inst in function.values.values_mut() {
            // Only garbage names what was not reached.
            inst.op = match inst.op {
                Op::Call(id) => functions.numbers.get(&(unit, id)).copied().map_or(Op::Undef, Op::Call),
                Op::GlobalAddress(id) => {
                    variables.numbers.get(&(unit, id)).copied().map_or(Op::Undef, Op::GlobalAddress)
                }
                other => other,
            };
        }
        linked.functions.push(function);
    }
    call_graph::check(&mut linked, tuning)?;
    Ok(linked)
}
