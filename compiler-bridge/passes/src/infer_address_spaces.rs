//! Gives generic pointers the named address space that all their sources share.

use clvk_ir::analysis::Cfg;
use clvk_ir::{Builder, Cast, Function, Inst, Op, Space, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

const GENERIC: Type = Type::pointer(Space::Generic);

pub fn run(function: &mut Function) -> bool {
    if !function.values.values().any(|inst| inst.ty == GENERIC) {
        return false;
    }
    let cfg = Cfg::new(function);
    let mut spaces = infer(function, &cfg);
    spaces.retain(|_, space| *space != Space::Generic);
    let mut changed = false;
    for (&value, &space) in &spaces {
        if function[value].op != Op::Cast(Cast::Space) {
            function[value].ty = Type::pointer(space);
            changed = true;
        }
    }
    for &block in &cfg.order {
        let mut builder = Builder::new(function, block);
        for value in std::mem::take(&mut builder.function[block].insts) {
            for position in 0..builder.function[value].args.len() {
                let arg = builder.function[value].args[position];
                let wanted = match role(&builder.function[value], position) {
                    _ if !spaces.contains_key(&arg) && builder.ty(arg) != GENERIC => continue,
                    Role::Address => spaces.get(&arg).map_or(GENERIC, |&space| Type::pointer(space)),
                    Role::Source => builder.ty(value),
                    Role::Other => GENERIC,
                };
                let converted = convert(&mut builder, arg, wanted);
                changed |= converted != arg;
                builder.function[value].args[position] = converted;
            }
            builder.function[block].insts.push(value);
        }
        convert_terminator(&mut builder, &spaces);
    }
    changed
}

/// What an operand that is a generic pointer does.
enum Role {
    /// It is followed.
    Address,
    /// The result is in its space.
    Source,
    Other,
}

fn role(inst: &Inst, position: usize) -> Role {
    match (inst.op, position) {
        (Op::Load(_) | Op::Store(_) | Op::Atomic(_) | Op::Zero { .. }, 0) | (Op::Copy { .. }, _) => Role::Address,
        (Op::PointerAdd { .. }, 0) | (Op::Select, 1 | 2) => Role::Source,
        _ => Role::Other,
    }
}

/// The space of each generic value that has a source other than null; `Generic` where sources differ or are unknown.
fn infer(function: &Function, cfg: &Cfg) -> FxHashMap<Value, Space> {
    let mut users: FxHashMap<Value, SmallVec<[Value; 2]>> = FxHashMap::default();
    let mut pending = Vec::new();
    let mut flow = |from: Value, to: Value, pending: &mut Vec<_>| match function[from].op {
        Op::Param(_) => pending.push((to, Space::Generic)),
        _ => users.entry(from).or_default().push(to),
    };
    for &block in &cfg.order {
        for &value in function[block].insts.iter().filter(|&&value| function.ty(value) == GENERIC) {
            let inst = &function[value];
            match inst.op {
                Op::PointerAdd { .. } => flow(inst.args[0], value, &mut pending),
                Op::Select => inst.args[1..].iter().for_each(|&arg| flow(arg, value, &mut pending)),
                Op::Cast(Cast::Space) => pending.extend(function.ty(inst.args[0]).space().map(|space| (value, space))),
                _ => pending.push((value, Space::Generic)),
            }
        }
        for edge in function[block].terminator.edges() {
            let pairs = edge.args.iter().zip(&function[edge.block].params);
            for (&arg, &param) in pairs.filter(|&(&arg, _)| function.ty(arg) == GENERIC) {
                flow(arg, param, &mut pending);
            }
        }
    }

    let mut spaces = FxHashMap::default();
    while let Some((value, space)) = pending.pop() {
        let known = spaces.get(&value).copied();
        let merged = if known.is_none_or(|known| known == space) { space } else { Space::Generic };
        if spaces.insert(value, merged) != Some(merged) {
            pending.extend(users.get(&value).into_iter().flatten().map(|&user| (user, merged)));
        }
    }
    spaces
}

fn convert(builder: &mut Builder, pointer: Value, wanted: Type) -> Value {
    let inst = &builder.function[pointer];
    if inst.op == Op::Cast(Cast::Space) && builder.ty(inst.args[0]) == wanted {
        return inst.args[0];
    }
    builder.cast(Cast::Space, wanted, pointer)
}

fn convert_terminator(builder: &mut Builder, spaces: &FxHashMap<Value, Space>) {
    let mut terminator = std::mem::take(&mut builder.function.blocks[builder.block].terminator);
    for edge in terminator.edges_mut() {
        for (position, arg) in edge.args.iter_mut().enumerate() {
            let wanted = builder.ty(builder.function[edge.block].params[position]);
            *arg = convert(builder, *arg, wanted);
        }
    }
    if let clvk_ir::Terminator::Return(Some(result)) = &mut terminator
        && spaces.contains_key(result)
    {
        *result = convert(builder, *result, GENERIC);
    }
    builder.terminate(terminator);
}
