//! Gives each parameter of a loop's header a cell. The parameters that it flows from and to, its *web*, share that cell
//! wherever they are not live together. A value is then stored where it is made, and not moved at each merge.

use clvk_ir::analysis::{Cfg, Loops};
use clvk_ir::{Block, EntitySet, Function, Op, SecondaryMap, Type, Value};

use super::{Cell, Frames};

pub(super) type Cells = SecondaryMap<Value, Option<Cell>>;

struct Web {
    cell: Cell,
    header: Block,
    members: Vec<Value>,
    /// The blocks at whose start a member is defined or live.
    range: Vec<Block>,
}

struct Search<'a> {
    cfg: &'a Cfg,
    /// The block of each parameter that may still join a web. Those of the routines' own loops may not.
    candidates: SecondaryMap<Value, Option<Block>>,
    users: SecondaryMap<Value, Vec<Block>>,
    /// The parameters that are passed to each, and those that it is passed to.
    sources: SecondaryMap<Value, Vec<Value>>,
    targets: SecondaryMap<Value, Vec<Value>>,
}

pub(super) fn find(
    function: &Function,
    cfg: &Cfg,
    loops: &Loops,
    is_crowded: impl Fn(Block) -> bool,
    frames: &mut Frames,
) -> Cells {
    let mut search =
        Search::new(function, cfg, |block| is_crowded(loops.innermost(block).map_or(block, |id| loops[id].header)));
    let mut webs = Vec::new();
    // Inner loops come first, so that an outer one's parameters join theirs.
    for &header in cfg.order.iter().rev().filter(|&&block| is_crowded(block)) {
        // Memory holds no booleans.
        for &param in function[header].params.iter().filter(|&&param| function.ty(param) != Type::BOOL) {
            if search.candidates[param].take().is_some() {
                let (cell, range) = (frames.add_cells(function.ty(param), 1), search.live_range(param, header));
                let mut web = Web { cell, header, members: vec![param], range };
                search.grow(&mut web, false);
                webs.push(web);
            }
        }
    }
    // Only now, or a web would take the parameters that lead to another.
    let mut cells = Cells::new();
    for mut web in webs {
        search.grow(&mut web, true);
        web.members.into_iter().for_each(|member| cells[member] = Some(web.cell));
    }
    cells
}

impl<'a> Search<'a> {
    fn new(function: &Function, cfg: &'a Cfg, may_join: impl Fn(Block) -> bool) -> Self {
        let (candidates, users, sources, targets) = Default::default();
        let mut search = Self { cfg, candidates, users, sources, targets };
        let is_param = |value: &Value| function[*value].op == Op::BlockParam;
        for &block in &cfg.order {
            let home = may_join(block).then_some(block);
            function[block].params.iter().for_each(|&param| search.candidates[param] = home);
            function.used_in(block).filter(is_param).for_each(|used| search.users[used].push(block));
            for edge in function[block].terminator.edges() {
                for (&source, &target) in edge.args.iter().zip(&function[edge.block].params).filter(|it| is_param(it.0))
                {
                    search.sources[target].push(source);
                    search.targets[source].push(target);
                }
            }
        }
        search
    }

    fn grow(&mut self, web: &mut Web, goes_forwards: bool) {
        let (mut occupied, mut tried, mut next) = (EntitySet::new(), EntitySet::new(), 0);
        occupied.extend(web.range.iter().copied());
        while let Some(&member) = web.members.get(next) {
            next += 1;
            let targets = self.targets[member].iter().filter(|_| goes_forwards);
            for &param in self.sources[member].iter().chain(targets).filter(|&&param| tried.insert(param)) {
                let Some(home) = self.candidates[param].filter(|&home| home != web.header) else { continue };
                let range = self.live_range(param, home);
                if !range.iter().any(|&block| occupied.contains(block)) {
                    occupied.extend(range.iter().copied());
                    web.range.extend(range);
                    web.members.push(param);
                    self.candidates[param] = None;
                }
            }
        }
    }

    fn live_range(&self, param: Value, home: Block) -> Vec<Block> {
        let (mut range, mut seen, mut pending) = (vec![home], EntitySet::new(), self.users[param].clone());
        seen.insert(home);
        while let Some(block) = pending.pop() {
            if seen.insert(block) {
                range.push(block);
                pending.extend(self.cfg.predecessors(block).iter().map(|edge| edge.block));
            }
        }
        range
    }
}
