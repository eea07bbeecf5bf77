//! Turns the checked tree into IR, from the kernels outwards.

mod accesses;
mod expressions;
mod function;
mod globals;
mod lvalue;
mod operators;

use clvk_ir::{EntityRef, FloatFlags, Linkage, Module, Op, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::check::Checker;
use crate::parse;
use crate::source::Span;
use crate::tree::{FunctionId, Storage};
use crate::warnings::Group;
use globals::Globals;

struct Lowering<'c, 's> {
    checker: &'c mut Checker<'s>,
    module: Module,
    globals: Globals,
    ids: FxHashMap<FunctionId, clvk_ir::FunctionId>,
    /// For each of the module's functions, the tree's, and the first call that reached it.
    sources: Vec<(FunctionId, Span)>,
    calls: SecondaryMap<clvk_ir::FunctionId, Vec<(clvk_ir::FunctionId, Span)>>,
}

pub fn module(checker: &mut Checker, whole_program: bool) -> Option<Module> {
    let mut lowering = Lowering {
        module: Module::new(checker.session.target.address_bits()),
        checker,
        globals: Globals::default(),
        ids: FxHashMap::default(),
        sources: Vec::new(),
        calls: SecondaryMap::new(),
    };
    lowering.add_roots(whole_program);
    let mut next = 0;
    while next < lowering.sources.len() && !lowering.checker.session.diagnostics.has_errors() {
        lowering.define(clvk_ir::FunctionId::new(next));
        next += 1;
    }
    if lowering.checker.session.diagnostics.has_errors() {
        return None;
    }
    lowering.module.globals = lowering.globals.define(lowering.checker, whole_program);
    lowering.report_recursion();
    lowering.report_undefined(whole_program);
    (!lowering.checker.session.diagnostics.has_errors()).then_some(lowering.module)
}

impl Lowering<'_, '_> {
    fn add_roots(&mut self, whole_program: bool) {
        let program = &self.checker.program;
        let is_exported = |linkage| linkage != Linkage::Internal && !whole_program;
        for (id, variable) in &program.variables {
            // The size of all global variables can be queried, so those stay even when nothing uses them.
            if let Storage::Static(linkage) = variable.storage
                && variable.data.is_some()
                && (is_exported(linkage) || variable.ty.space == Some(clvk_ir::Space::Global))
            {
                self.globals.id(id);
            }
        }
        let defined = program.functions.iter().filter(|(_, function)| function.body.is_some());
        let roots = defined.filter(|(_, function)| function.kernel.is_some() || is_exported(function.linkage));
        for root in roots.map(|(id, _)| id).collect::<Vec<_>>() {
            self.reach(root, Span::NONE);
        }
    }

    /// Declares a function in the module when it is first called.
    fn reach(&mut self, mut id: FunctionId, call: Span) -> clvk_ir::FunctionId {
        let function = &self.checker.program.functions[id];
        if function.body.is_none() && function.built_in.is_none() {
            id = self.checker.built_in_like(id).unwrap_or(id);
        }
        *self.ids.entry(id).or_insert_with(|| {
            self.sources.push((id, call));
            self.module.functions.push(function::declaration(self.checker, id))
        })
    }

    fn define(&mut self, id: clvk_ir::FunctionId) {
        let (source, _) = self.sources[id.index()];
        let mut library_flags = FloatFlags::empty();
        let built_in = &self.checker.program.functions[source].built_in;
        library_flags.set(FloatFlags::FLUSH, built_in.as_ref().is_some_and(|overload| overload.may_flush()));
        if let Some(tokens) = self.checker.unread_definition(source) {
            parse::built_in(self.checker, tokens, source);
        }
        let (program, session) = (&self.checker.program, &self.checker.session);
        let Some(body) = program.functions[source].body.as_ref().filter(|_| !session.diagnostics.has_errors()) else {
            return;
        };
        let flags = if body.is_library { library_flags } else { session.options.float_flags() };
        for call in function::define(program, source, body, flags, &mut self.module.functions[id], &mut self.globals) {
            let callee = self.reach(call.callee, call.span);
            self.module.functions[id][call.value].op = Op::Call(callee);
            self.calls[id].push((callee, call.span));
        }
    }

    /// Like recursion, such a call fails the link unless the optimiser removes it. Only here is its place known.
    fn report_undefined(&mut self, whole_program: bool) {
        for (function, &(source, call)) in self.module.functions.values().zip(&self.sources) {
            if function.is_declaration() && (whole_program || function.linkage == Linkage::Internal) {
                let declared_at = self.checker.program.functions[source].span;
                self.checker.warning(
                    Group::UnresolvedCall,
                    call,
                    format!("undefined reference to function '{}'", function.name),
                );
                self.checker.session.diagnostics.note(declared_at, "declared here");
            }
        }
    }

    /// A depth-first walk of the calls, on a stack of its own since a chain of calls may be long.
    fn report_recursion(&mut self) {
        let count = self.module.functions.len();
        let (mut seen, mut is_running) = (vec![false; count], vec![false; count]);
        for root in self.module.functions.keys() {
            let mut stack = Vec::new();
            let mut entering = Some(root);
            loop {
                if let Some(function) =
                    entering.take().filter(|function| !std::mem::replace(&mut seen[function.index()], true))
                {
                    is_running[function.index()] = true;
                    stack.push((function, self.calls[function].iter()));
                }
                let Some((caller, calls)) = stack.last_mut() else { break };
                match calls.next() {
                    Some(&(callee, span)) if is_running[callee.index()] => {
                        let name = &self.module.functions[callee].name;
                        self.checker.warning(
                            Group::UnresolvedCall,
                            span,
                            format!("recursive call to '{name}': OpenCL C does not allow recursion"),
                        );
                    }
                    Some(&(callee, _)) => entering = Some(callee),
                    None => {
                        is_running[caller.index()] = false;
                        stack.pop();
                    }
                }
            }
        }
    }
}
