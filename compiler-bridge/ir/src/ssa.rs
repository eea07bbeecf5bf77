//! Turns variables that are assigned in many blocks into values and block parameters.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::{Cfg, Dominators};
use crate::{Block, EntityRef, Function, PrimaryMap, Type, Value, entity_impl};

/// Names a variable that is being put into SSA form.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(u32);
entity_impl!(Variable, "variable");

/// Make all of a variable's definitions, then ask for its values, and call `finish` at the end. No edge may change
/// in between. Parameters are added only where they are needed; a variable that is not yet defined is `Undef`.
pub struct Ssa<'a> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    frontiers: Vec<SmallVec<[Block; 2]>>,
    variables: PrimaryMap<Variable, VariableData>,
    marks: FxHashMap<(Variable, Block), Mark>,
    /// The parameters added so far, whose edges lack their arguments.
    added: Vec<(Variable, Block)>,
}

struct VariableData {
    ty: Type,
    /// The blocks that have a mark.
    marked: SmallVec<[Block; 4]>,
    /// From each position in the dominator tree's preorder on, the nearest marked dominator. Empty until first asked.
    nearest: Vec<(u32, Option<Block>)>,
}

/// What a block does to a variable.
#[derive(Clone, Copy, Default)]
struct Mark {
    definition: Option<Value>,
    /// Different definitions meet at its start.
    is_join: bool,
    param: Option<Value>,
}

impl<'a> Ssa<'a> {
    pub fn new(cfg: &'a Cfg, dominators: &'a Dominators) -> Self {
        let mut frontiers = vec![SmallVec::new(); cfg.block_count()];
        for &join in &cfg.order {
            for incoming in cfg.predecessors(join) {
                let mut runner = Some(incoming.block);
                while let Some(block) = runner.filter(|_| runner != dominators.parent(join)) {
                    if frontiers[block.index()].last() == Some(&join) {
                        break;
                    }
                    frontiers[block.index()].push(join);
                    runner = dominators.parent(block);
                }
            }
        }
        Self { cfg, dominators, frontiers, variables: PrimaryMap::new(), marks: FxHashMap::default(), added: vec![] }
    }

    pub fn declare(&mut self, ty: Type) -> Variable {
        self.variables.push(VariableData { ty, marked: SmallVec::new(), nearest: Vec::new() })
    }

    /// Gives the variable's value at the end of a reachable block. A later call for the same block overrides it.
    pub fn define(&mut self, variable: Variable, block: Block, value: Value) {
        debug_assert!(self.variables[variable].nearest.is_empty(), "defined after its value was asked for");
        self.mark(variable, block).definition = Some(value);
    }

    pub fn at_start(&mut self, function: &mut Function, variable: Variable, block: Block) -> Value {
        self.place_joins(variable);
        if self.marks.get(&(variable, block)).is_some_and(|mark| mark.is_join) {
            return self.param(function, variable, block);
        }
        match self.dominators.parent(block) {
            Some(parent) => self.at_end(function, variable, parent),
            None => function.undef(self.variables[variable].ty),
        }
    }

    pub fn at_end(&mut self, function: &mut Function, variable: Variable, block: Block) -> Value {
        self.place_joins(variable);
        let data = &self.variables[variable];
        let position = self.dominators.subtree(block).start;
        match data.nearest[data.nearest.partition_point(|&(start, _)| start <= position) - 1].1 {
            Some(marked) => {
                self.marks[&(variable, marked)].definition.unwrap_or_else(|| self.param(function, variable, marked))
            }
            None => function.undef(data.ty),
        }
    }

    /// The blocks where the variable's definitions meet, each of which needs a parameter if the variable is live there.
    pub fn joins(&mut self, variable: Variable) -> impl Iterator<Item = Block> {
        self.place_joins(variable);
        let (marked, marks) = (self.variables[variable].marked.iter().copied(), &self.marks);
        marked.filter(move |&block| marks[&(variable, block)].is_join)
    }

    /// Gives the edges their arguments.
    pub fn finish(mut self, function: &mut Function) {
        let mut done = 0;
        while let Some(&(variable, block)) = self.added.get(done) {
            done += 1;
            for incoming in self.cfg.predecessors(block) {
                let value = self.at_end(function, variable, incoming.block);
                incoming.get_mut(function).args.push(value);
            }
        }
    }

    fn mark(&mut self, variable: Variable, block: Block) -> &mut Mark {
        self.marks.entry((variable, block)).or_insert_with(|| {
            self.variables[variable].marked.push(block);
            Mark::default()
        })
    }

    fn param(&mut self, function: &mut Function, variable: Variable, block: Block) -> Value {
        *self.marks.entry((variable, block)).or_default().param.get_or_insert_with(|| {
            self.added.push((variable, block));
            function.add_block_param(block, self.variables[variable].ty)
        })
    }

    /// Marks the iterated dominance frontier of the definitions, once.
    fn place_joins(&mut self, variable: Variable) {
        if !self.variables[variable].nearest.is_empty() {
            return;
        }
        let mut done = 0;
        while let Some(&block) = self.variables[variable].marked.get(done) {
            done += 1;
            for position in 0..self.frontiers[block.index()].len() {
                self.mark(variable, self.frontiers[block.index()][position]).is_join = true;
            }
        }

        let subtree = |block| self.dominators.subtree(block);
        let VariableData { marked, nearest, .. } = &mut self.variables[variable];
        marked.sort_unstable_by_key(|&block| subtree(block).start);
        nearest.reserve(2 * marked.len() + 1);
        nearest.push((0, None));
        let mut open: SmallVec<[Block; 8]> = SmallVec::new();
        for next in marked.iter().copied().map(Some).chain([None]) {
            let start = next.map_or(u32::MAX, |block| subtree(block).start);
            while let Some(end) = open.last().map(|&block| subtree(block).end).filter(|&end| end <= start) {
                open.pop();
                nearest.push((end, open.last().copied()));
            }
            nearest.push((start, next));
            open.extend(next);
        }
    }
}
