//! Finds the part of a kernel that decides which barriers a work-item reaches: the backward slice of its barriers,
//! through data and control dependences.

use clvk_ir::analysis::{Cfg, Dominators};
use clvk_ir::{Block, EntityRef, EntitySet, Function, Linkage, Op, SecondaryMap, Terminator, Type, Value};

pub struct BarrierSlice {
    pub values: EntitySet<Value>,
    /// The blocks whose branches are in the slice.
    pub branches: EntitySet<Block>,
    /// For each block that can reach a return, its position in an order in which each has an earlier successor.
    ranks: SecondaryMap<Block, Option<usize>>,
}

enum Item {
    Value(Value),
    Block(Block),
    Branch(Block),
}

impl BarrierSlice {
    /// `None` if the slice has a block from which the kernel cannot return.
    pub fn new(function: &Function) -> Option<Self> {
        let cfg = Cfg::new(function);
        let (ranks, controllers) = control_dependences(function, &cfg);
        let homes = cfg.homes(function);
        let (mut values, mut branches, mut blocks) = (EntitySet::new(), EntitySet::new(), EntitySet::new());
        let barriers = function.instructions().filter(|&value| function[value].op == Op::Barrier);
        let mut pending: Vec<_> = barriers.map(Item::Value).collect();
        while let Some(item) = pending.pop() {
            match item {
                Item::Block(block) if blocks.insert(block) => {
                    ranks[block]?;
                    pending.extend(controllers[block].iter().copied().map(Item::Branch));
                }
                Item::Branch(block) if branches.insert(block) => {
                    pending.push(Item::Block(block));
                    pending.extend(function[block].terminator.operand().map(Item::Value));
                }
                Item::Value(value) if values.insert(value) => {
                    let Some(home) = homes[value] else { continue };
                    pending.push(Item::Block(home));
                    pending.extend(function[value].args.iter().copied().map(Item::Value));
                    if let Some(position) = function[home].params.iter().position(|&param| param == value) {
                        for edge in cfg.predecessors(home) {
                            pending.extend([Item::Branch(edge.block), Item::Value(edge.get(function).args[position])]);
                        }
                    }
                }
                _ => {}
            }
        }
        ranks[function.entry()].map(|_| Self { values, branches, ranks })
    }

    /// The number of an edge of `terminator` that leads to a return. Taking these edges never goes round a loop.
    pub fn way_out(&self, terminator: &Terminator) -> Option<usize> {
        let ranked = terminator.edges().iter().enumerate();
        ranked.filter_map(|(number, edge)| Some((self.ranks[edge.block]?, number))).min().map(|(_, number)| number)
    }
}

/// Each block's position in the reversed graph, and the branches that decide whether it runs.
fn control_dependences(
    function: &Function,
    cfg: &Cfg,
) -> (SecondaryMap<Block, Option<usize>>, SecondaryMap<Block, Vec<Block>>) {
    // The reversed graph's entry stands for the kernel's end, so its other blocks are numbered one higher.
    let mirror = |block: Block| Block::new(block.index() + 1);
    let mut reversed = Function::new("", Linkage::Internal, Vec::new(), Type::VOID);
    (0..=function.blocks.len()).for_each(|_| _ = reversed.add_block());
    let value = reversed.undef(Type::I32);
    let fan_out = |targets: &mut dyn Iterator<Item = Block>| Terminator::Switch {
        value,
        cases: Vec::new(),
        edges: targets.map(|block| mirror(block).into()).collect(),
    };
    let (end, returns) =
        (reversed.entry(), |&block: &Block| matches!(function[block].terminator, Terminator::Return(_)));
    reversed[end].terminator = fan_out(&mut cfg.order.iter().copied().filter(returns));
    for &block in &cfg.order {
        reversed[mirror(block)].terminator = fan_out(&mut cfg.predecessors(block).iter().map(|edge| edge.block));
    }
    let backwards = Cfg::new(&reversed);
    let post_dominators = Dominators::new(&backwards);

    let (mut ranks, mut controllers) = (SecondaryMap::new(), SecondaryMap::<Block, Vec<Block>>::new());
    for &branch in cfg.order.iter().filter(|&&block| backwards.is_reachable(mirror(block))) {
        ranks[branch] = Some(backwards.position(mirror(branch)));
        let join = post_dominators.parent(mirror(branch));
        for edge in backwards.predecessors(mirror(branch)) {
            let chain = std::iter::successors(Some(edge.block), |&block| post_dominators.parent(block));
            for controlled in chain.take_while(|&block| Some(block) != join) {
                controllers[Block::new(controlled.index() - 1)].push(branch);
            }
        }
    }
    (ranks, controllers)
}
