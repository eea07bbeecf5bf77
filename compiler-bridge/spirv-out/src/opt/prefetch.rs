//! Makes a loop's loads one iteration ahead, so that their delay passes during the arithmetic.
//!
//! It suits a range too small for other work-items to hide that delay, and adds far less code than unrolling.

use clvk_ir::analysis::{Cfg, Dominators, Loops};
use clvk_ir::{Block, Builder, Cast, Edge, Effect, Function, Op, Terminator, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::lower::memory::Array;

/// With less arithmetic than this for each loaded word, there is too little for the delay to pass in.
const LEAST_WORK_FOR_A_WORD: u32 = 4;

type Copies = FxHashMap<Value, Value>;

/// A header that only tests, and a body that writes nothing.
struct Stream {
    header: Block,
    body: Block,
    test: Value,
    /// What each parameter becomes in the next iteration, or itself if that depends on a load.
    next: Vec<Value>,
    /// The pure instructions that depend on no load of the loop, in order.
    counting: Vec<Value>,
    /// Those from buffers whose addresses follow from the counting.
    loads: Vec<Value>,
    /// How many instructions compute with what is loaded.
    work: u32,
}

/// Two iterations' loads then take registers, and `most_words` bounds those of one. Says whether a loop changed.
pub fn run(function: &mut Function, arrays: &[Array], most_words: u32) -> bool {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let mut changed = false;
    for id in loops.all().filter(|_| loops.is_reducible) {
        let &[header, body] = loops.blocks(id) else { continue };
        let Some(stream) = Stream::of(function, header, body, arrays) else { continue };
        let words: u32 = stream.loads.iter().map(|&load| u32::from(function.ty(load).lanes)).sum();
        if (1..=most_words.min(stream.work / LEAST_WORK_FOR_A_WORD)).contains(&words) {
            changed = true;
            let first = stream.load_ahead(function);
            let entries = cfg.predecessors(header).iter().filter(|entry| entry.block != body);
            entries.for_each(|entry| entry.get_mut(function).block = first);
        }
    }
    function.resolve_aliases();
    changed
}

impl Stream {
    fn of(function: &Function, header: Block, body: Block, arrays: &[Array]) -> Option<Self> {
        let (&Terminator::Branch(test, [ref stays, _]), Terminator::Jump(back)) =
            (&function[header].terminator, &function[body].terminator)
        else {
            return None;
        };
        let insts = || function[header].insts.iter().chain(&function[body].insts).copied();
        let only_reads = |value: Value| {
            function[value].op.effect() == Effect::Pure
                || matches!(function[value].op, Op::ArrayLoad(it) if !it.volatile)
        };
        if *stays != body.into() || !insts().all(only_reads) {
            return None;
        }
        let (params, mut loaded) = (&function[header].params, FxHashSet::default());
        loop {
            let known = loaded.len();
            for value in insts() {
                let inst = &function[value];
                if inst.op.effect() != Effect::Pure || inst.args.iter().any(|it| loaded.contains(it)) {
                    loaded.insert(value);
                }
            }
            for (&param, next) in params.iter().zip(&back.args) {
                loaded.extend(loaded.contains(next).then_some(param));
            }
            if loaded.len() == known {
                break;
            }
        }
        let is_ahead = |&value: &Value| {
            matches!(function[value].op, Op::ArrayLoad(access) if arrays[access.array as usize].is_buffer())
                && !function[value].args.iter().any(|it| loaded.contains(it))
        };
        let is_work = |value: &Value| {
            let op = function[*value].op;
            loaded.contains(value) && matches!(op, Op::Alu(_) | Op::Cast(_)) && op != Op::Cast(Cast::Bits)
        };
        (!loaded.contains(&test)).then(|| Self {
            work: insts().filter(is_work).count() as u32,
            header,
            body,
            test,
            next: params
                .iter()
                .zip(&back.args)
                .map(|(now, next)| *if loaded.contains(now) { now } else { next })
                .collect(),
            counting: insts().filter(|it| !loaded.contains(it)).collect(),
            loads: function[body].insts.iter().copied().filter(is_ahead).collect(),
        })
    }

    /// Gives the block that now enters the loop, with the parameters that the header had.
    fn load_ahead(&self, function: &mut Function) -> Block {
        let (params, insts) = (function[self.header].params.clone(), std::mem::take(&mut function[self.body].insts));
        let [first, loading] = [(); 2].map(|()| function.add_block());
        let starts: Vec<_> = params.iter().map(|&param| function.add_block_param(first, function.ty(param))).collect();
        let nothing: Vec<_> = self.loads.iter().map(|&load| function.undef(function.ty(load))).collect();
        let builder = &mut Builder::new(function, first);
        let copies = &mut self.count(builder, &params, &starts);
        builder.branch(copied(copies, self.test), loading, Edge::new(self.header, &[&starts[..], &nothing].concat()));
        builder.block = loading;
        let loaded = copy(builder, &self.loads, copies);
        builder.jump(self.header, &[starts, loaded].concat());

        builder.block = self.body;
        let current = self.count(builder, &params, &params);
        let next: Vec<_> = self.next.iter().map(|&value| copied(&current, value)).collect();
        let goes_on = copied(&self.count(builder, &params, &next), self.test);
        // The last iteration loads its own addresses again, since those after them may not exist.
        let ahead: Vec<_> = params.iter().zip(next).map(|(&now, next)| builder.select(goes_on, next, now)).collect();
        let copies = &mut self.count(builder, &params, &ahead);
        let loaded = copy(builder, &self.loads, copies);

        function[self.body].insts.extend(insts.into_iter().filter(|value| !self.loads.contains(value)));
        function[self.body].terminator.edges_mut()[0].args.extend(loaded);
        for &load in &self.loads {
            let param = function.add_block_param(self.header, function.ty(load));
            function.replace(load, param);
        }
        first
    }

    /// Repeats the counting for other values of the parameters. What is not needed is left for a later pass to drop.
    fn count(&self, builder: &mut Builder, params: &[Value], values: &[Value]) -> Copies {
        let mut copies = params.iter().copied().zip(values.iter().copied()).collect();
        copy(builder, &self.counting, &mut copies);
        copies
    }
}

fn copied(copies: &Copies, value: Value) -> Value {
    copies.get(&value).copied().unwrap_or(value)
}

fn copy(builder: &mut Builder, values: &[Value], copies: &mut Copies) -> Vec<Value> {
    let copy_one = |&value: &Value| {
        let mut inst = builder.function[value].clone();
        inst.args.iter_mut().for_each(|arg| *arg = copied(copies, *arg));
        *copies.entry(value).insert_entry(builder.push(inst)).get()
    };
    values.iter().map(copy_one).collect()
}
