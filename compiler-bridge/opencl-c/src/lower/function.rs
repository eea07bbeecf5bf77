//! One function: its parameters, statements and control flow.

use clvk_ir::{Alu, Block, Builder, Compare, Edge, EntityRef, EntitySet, FloatFlags, Inst, Op, Terminator, Value};
use rustc_hash::FxHashMap;

use super::globals::Globals;
use super::lvalue::Lvalue;
use crate::check::Checker;
use crate::source::Span;
use crate::tree::{Body, CodeId, ExprId, FunctionId, Label, Program, Statement, Storage, Switch, VariableId};
use crate::types::Type;

/// A call whose callee has no id in the module yet.
pub struct Call {
    pub value: Value,
    pub block: Block,
    pub callee: FunctionId,
    pub span: Span,
}

pub struct FunctionLowering<'a> {
    pub program: &'a Program,
    pub ir: Builder<'a>,
    pub globals: &'a mut Globals,

    pub locals: FxHashMap<VariableId, Lvalue>,
    pub calls: Vec<Call>,
    /// The targets of the compound assignments under way, each with its old value once that is read.
    pub updates: Vec<(Lvalue, Option<Value>)>,
    blocks: Vec<Option<Block>>,
    result: Type,
}

pub fn declaration(checker: &Checker, id: FunctionId) -> clvk_ir::Function {
    let (types, function) = (&checker.program.types, &checker.program.functions[id]);
    let signature = types.signature(function.signature);
    let mut name = checker.text(function.name).to_owned();
    if function.overloadable && function.kernel.is_none() {
        name = format!("{name}({})", types.spell_list(&signature.parameters));
    }
    let returned_in_memory = Some(&signature.result).filter(|result| result.is_aggregate());
    let params = returned_in_memory.into_iter().chain(&signature.parameters).map(|&ty| types.ir(ty)).collect();
    let result = if returned_in_memory.is_some() { clvk_ir::Type::VOID } else { types.ir(signature.result) };
    let mut declaration = clvk_ir::Function::new(name, function.linkage, params, result);
    declaration.kernel = function.kernel.as_deref().filter(|_| function.body.is_some()).cloned();
    declaration.is_built_in = function.built_in.is_some();
    declaration
}

/// Gives the calls that can be reached.
pub fn define(
    program: &Program,
    id: FunctionId,
    body: &Body,
    flags: FloatFlags,
    function: &mut clvk_ir::Function,
    globals: &mut Globals,
) -> Vec<Call> {
    let entry = function.add_block();
    let result = program.types.signature(program.functions[id].signature).result;
    let mut lowering = FunctionLowering {
        program,
        ir: Builder { function, block: entry, flags },
        globals,
        locals: FxHashMap::default(),
        calls: Vec::new(),
        updates: Vec::new(),
        blocks: Vec::new(),
        result,
    };
    for (index, &parameter) in (result.is_aggregate().into()..).zip(&body.parameters) {
        lowering.parameter(parameter, index);
    }
    lowering.statements(body.code);
    lowering.return_statement(None);
    let mut calls = lowering.calls;
    let reachable = clear_unreachable(function);
    calls.retain(|call| reachable.contains(call.block));
    calls
}

/// Code behind a constant condition may call functions that exist nowhere.
fn clear_unreachable(function: &mut clvk_ir::Function) -> EntitySet<Block> {
    let mut reachable = EntitySet::new();
    reachable.extend(function.reverse_postorder());
    for block in function.blocks.keys().filter(|&block| !reachable.contains(block)) {
        for value in std::mem::take(&mut function[block]).insts {
            function[value] = Inst::new(Op::Undef, function.ty(value), &[]);
        }
    }
    reachable
}

impl FunctionLowering<'_> {
    fn parameter(&mut self, id: VariableId, index: u32) {
        let (variable, value) = (&self.program.variables[id], self.ir.function.param(index));
        if variable.storage == Storage::Value || variable.ty.is_aggregate() {
            let lvalue = if variable.ty.is_aggregate() { self.whole(value, variable.ty) } else { Lvalue::Value(value) };
            self.locals.insert(id, lvalue);
        } else {
            let lvalue = self.variable(id);
            self.store(lvalue, variable.ty, value);
        }
    }

    fn block(&mut self, label: Label) -> Block {
        self.blocks.resize(self.blocks.len().max(label.index() + 1), None);
        *self.blocks[label.index()].get_or_insert_with(|| self.ir.function.add_block())
    }

    /// What follows is reached only through a label.
    fn end_block(&mut self, terminator: Terminator) {
        self.ir.terminate(terminator);
        self.ir.block = self.ir.function.add_block();
    }

    fn jump(&mut self, label: Label) {
        let block = self.block(label);
        self.end_block(Terminator::Jump(block.into()));
    }

    fn label(&mut self, label: Label) {
        let block = self.block(label);
        self.ir.jump(block, &[]);
        self.ir.block = block;
    }

    pub fn statements(&mut self, code: CodeId) {
        for statement in &self.program.code[code] {
            match *statement {
                Statement::Evaluate(expr) => self.discard(expr),
                Statement::Initialise(variable, ref values) => self.initialise(variable, values),
                Statement::Label(label) => self.label(label),
                Statement::LoopHeader(label, unroll) => {
                    self.label(label);
                    self.ir.function.blocks[self.ir.block].unroll = unroll;
                }
                Statement::Jump(label) => self.jump(label),
                Statement::JumpUnless(condition, label) => self.jump_unless(condition, label),
                Statement::Switch(ref switch) => self.switch(switch),
                Statement::Return(value) => self.return_statement(value),
            }
        }
    }

    fn jump_unless(&mut self, condition: ExprId, label: Label) {
        match self.program.integer(condition) {
            Some(0) => self.jump(label),
            Some(_) => (),
            None => {
                let condition = self.value(condition);
                let (next, target) = (self.ir.function.add_block(), self.block(label));
                self.ir.branch(condition, next, target);
                self.ir.block = next;
            }
        }
    }

    fn switch(&mut self, switch: &Switch) {
        let value = self.value(switch.value);
        for &(first, last, label) in &switch.ranges {
            let distance = self.ir.alu_with(Alu::Sub, value, first);
            let is_inside = self.ir.compare_with(Compare::ULe, distance, last.wrapping_sub(first));
            let (target, next) = (self.block(label), self.ir.function.add_block());
            self.ir.branch(is_inside, target, next);
            self.ir.block = next;
        }
        let labels = switch.cases.iter().map(|&(_, label)| label).chain([switch.default]);
        let edges = labels.map(|label| Edge::from(self.block(label))).collect();
        self.end_block(Terminator::Switch {
            value,
            cases: switch.cases.iter().map(|&(case, _)| case).collect(),
            edges,
        });
    }

    fn return_statement(&mut self, value: Option<ExprId>) {
        let returned = match value {
            Some(value) if self.result.is_aggregate() => {
                let pointer = self.ir.function.param(0);
                self.assign_to(self.whole(pointer, self.result), value);
                None
            }
            Some(value) => Some(self.value(value)),
            // A function may end without a value, as long as its caller does not use one.
            None => Some(self.ir.function.undef(self.ir.function.result)),
        };
        self.end_block(Terminator::Return(returned.filter(|_| self.ir.function.result != clvk_ir::Type::VOID)));
    }
}
