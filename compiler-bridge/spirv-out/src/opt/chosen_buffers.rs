//! Branches once for a run of loads through a pointer that is chosen among buffers, as in `odd ? first : second`.
//!
//! A binding cannot be chosen by a value. Left as it is, each access would test its address against every buffer.

use clvk_ir::{Builder, Edge, Effect, EntitySet, Function, Inst, Op, Space, Type, Value, Values};

/// Each has its own copy of the accesses.
const MOST_BUFFERS: usize = 4;
/// Each holds registers from the start of its run.
const MOST_LOADS: usize = 12;
/// How many instructions are searched for the rest of a run.
const WINDOW: usize = 256;

/// Says whether it did anything, in which case it leaves dead code behind.
pub fn run(function: &mut Function) -> bool {
    let mut changed = false;
    for block in function.reverse_postorder() {
        if !function[block].insts.iter().any(|&value| choice(function, value).is_some()) {
            continue;
        }
        let (insts, terminator) =
            (std::mem::take(&mut function[block].insts), std::mem::take(&mut function[block].terminator));
        let (builder, mut placed) = (&mut Builder::new(function, block), EntitySet::new());
        for (position, &value) in insts.iter().enumerate() {
            match choice(builder.function, value) {
                _ if placed.contains(value) => {}
                None => builder.function[builder.block].insts.push(value),
                Some(choice) => {
                    let (operands, accesses) = run_from(builder.function, &insts[position..], choice, &placed);
                    placed.extend(operands.iter().chain(&accesses).copied());
                    builder.function[builder.block].insts.extend(operands);
                    branch(builder, choice, &accesses);
                }
            }
        }
        builder.terminate(terminator);
        changed = true;
    }
    changed
}

/// The selection among buffer arguments from which an access's pointer is offset.
fn choice(function: &Function, access: Value) -> Option<Value> {
    let (Op::Load(_) | Op::Store(_)) = function[access].op else { return None };
    let root = root(function, function[access].args[0]);
    let (mut pending, mut buffers) = (vec![root], Vec::new());
    while let Some(pointer) = pending.pop() {
        match function[pointer].op {
            Op::Select if pending.len() + buffers.len() + 2 <= MOST_BUFFERS => {
                pending.extend(&function[pointer].args[1..])
            }
            _ => {
                buffers.push(Some(self::root(function, pointer)).filter(|&it| matches!(function[it].op, Op::Param(_)))?)
            }
        }
    }
    let differ = buffers.iter().any(|&buffer| buffer != buffers[0]);
    (differ && matches!(function.ty(root).space(), Some(Space::Global | Space::Constant))).then_some(root)
}

fn root(function: &Function, mut pointer: Value) -> Value {
    while let Op::PointerAdd { .. } = function[pointer].op {
        pointer = function[pointer].args[0];
    }
    pointer
}

/// The first access, and the loads through the same choice that can be made with it, after the instructions that they need.
fn run_from(
    function: &Function,
    insts: &[Value],
    choice: Value,
    placed: &EntitySet<Value>,
) -> (Vec<Value>, Vec<Value>) {
    let unplaced = insts.iter().copied().filter(|&value| !placed.contains(value)).take(WINDOW);
    let window: Vec<_> = unplaced.take_while(|&value| function[value].op.effect() != Effect::Writes).collect();
    let (mut accesses, mut late) = (Vec::new(), Vec::new());
    for &value in &window {
        let is_ready = !function[value].args.iter().any(|operand| late.contains(operand));
        if is_ready && accesses.len() < MOST_LOADS && self::choice(function, value) == Some(choice) {
            accesses.push(value);
        }
        late.extend((!is_ready || function[value].op.effect() != Effect::Pure).then_some(value));
    }
    let (mut needed, mut operands) = (Vec::<Value>::new(), Vec::new());
    for value in window.into_iter().rev() {
        operands.extend(needed.contains(&value).then_some(value));
        if needed.contains(&value) || accesses.contains(&value) {
            needed.extend(&function[value].args);
        }
    }
    operands.reverse();
    (operands, if accesses.is_empty() { vec![insts[0]] } else { accesses })
}

/// Makes the accesses through each buffer in turn. Each load's value becomes the parameter that receives it.
fn branch(builder: &mut Builder, choice: Value, accesses: &[Value]) {
    let (done, mut pending) = (builder.function.add_block(), vec![(builder.block, choice)]);
    while let Some((block, pointer)) = pending.pop() {
        builder.block = block;
        if let (Op::Select, &[condition, if_true, if_false]) =
            (builder.function[pointer].op, &builder.function[pointer].args[..])
        {
            let arms = [if_true, if_false].map(|pointer| (builder.function.add_block(), pointer));
            builder.branch(condition, Edge::from(arms[0].0), arms[1].0);
            pending.extend(arms);
            continue;
        }
        let mut loaded = Values::new();
        for &access in accesses {
            let copy = rebased(builder, access, choice, pointer);
            loaded.extend((builder.ty(copy) != Type::VOID).then_some(copy));
        }
        builder.jump(done, &loaded);
    }
    for &load in accesses {
        if builder.ty(load) != Type::VOID {
            builder.function[load] = Inst::new(Op::BlockParam, builder.ty(load), &[]);
            builder.function[done].params.push(load);
        }
    }
    builder.block = done;
}

/// A copy of an access, and of the offsets that lead to it from `old`, that starts from `new`.
fn rebased(builder: &mut Builder, access: Value, old: Value, new: Value) -> Value {
    let steps =
        std::iter::successors(Some(access), |&step| Some(builder.function[step].args[0]).filter(|&it| it != old));
    let steps: Vec<_> = steps.collect();
    steps.into_iter().rfold(new, |pointer, step| {
        let mut inst = builder.function[step].clone();
        inst.args[0] = pointer;
        builder.push(inst)
    })
}
