//! Replaces block parameters by stores on the edges and loads at the uses.

use clvk_ir::analysis::Dominators;
use clvk_ir::{Block, Builder, Edge, Function, Terminator, Value};
use rustc_hash::FxHashMap;

use super::webs::Cells;

struct Rewriter<'a> {
    cells: &'a Cells,
    dominators: &'a Dominators,
    /// Each parameter's latest load, which serves the blocks that its own dominates.
    loaded: FxHashMap<Value, (Block, Value)>,
    /// The block that is being rewritten.
    home: Block,
}

pub(super) fn move_to_cells(function: &mut Function, dominators: &Dominators, cells: &Cells) {
    let mut rewriter = Rewriter { cells, dominators, loaded: FxHashMap::default(), home: function.entry() };
    for &block in &dominators.preorder {
        rewriter.block(&mut Builder::new(function, block));
    }
    for &block in &dominators.preorder {
        function[block].params.retain(|&param| cells[param].is_none());
    }
}

impl Rewriter<'_> {
    fn block(&mut self, builder: &mut Builder) {
        let block = builder.block;
        self.home = block;
        for value in std::mem::take(&mut builder.function[block].insts) {
            let args = builder.function[value].args.clone();
            builder.function[value].args = args.into_iter().map(|arg| self.at_hand(builder, arg)).collect();
            builder.function[block].insts.push(value);
        }
        let mut terminator = std::mem::take(&mut builder.function[block].terminator);
        let is_jump = matches!(terminator, Terminator::Jump(_));
        for edge in terminator.edges_mut() {
            let between = if is_jump { block } else { builder.function.add_block() };
            self.pass(&mut Builder::new(builder.function, between), edge);
            if !is_jump && !builder.function[between].insts.is_empty() {
                builder.function[between].terminator = Terminator::Jump(std::mem::replace(edge, between.into()));
            }
        }
        terminator.uses_mut().for_each(|used| *used = self.at_hand(builder, *used));
        builder.terminate(terminator);
    }

    /// All loads come before the stores, which may overwrite their cells.
    fn pass(&mut self, builder: &mut Builder, edge: &mut Edge) {
        let (mut stores, params) = (Vec::new(), builder.function[edge.block].params.clone());
        for (arg, param) in std::mem::take(&mut edge.args).into_iter().zip(params) {
            match self.cells[param] {
                None => edge.args.push(self.at_hand(builder, arg)),
                Some(cell) if self.cells[arg] != Some(cell) => stores.push((cell, self.at_hand(builder, arg))),
                Some(_) => {}
            }
        }
        stores.into_iter().for_each(|(cell, value)| cell.store(builder, value));
    }

    fn at_hand(&mut self, builder: &mut Builder, value: Value) -> Value {
        let Some(cell) = self.cells[value] else { return value };
        if let Some(&(_, load)) = self.loaded.get(&value).filter(|it| self.dominators.dominates(it.0, self.home)) {
            return load;
        }
        let load = cell.load(builder, builder.ty(value));
        // A block that is made for an edge dominates no other use.
        self.loaded.extend((builder.block == self.home).then_some((value, (self.home, load))));
        load
    }
}
