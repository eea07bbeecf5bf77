//! Where a function's pointers come from, and what it does with them.

use clvk_ir::{Cast, Function, FunctionId, Module, Op, SecondaryMap, Space, Type, Value};
use rustc_hash::FxHashMap;

use crate::address::place_in_slot;

/// Whether values of this type lead to an object, so that the back end must know where they came from.
pub fn has_origin(ty: Type) -> bool {
    ty.space().is_some() || ty == Type::IMAGE
}

/// Pointers of one origin may pass through the same register, and the back end loses nothing by it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Origin {
    /// The kernel's argument with this index.
    Argument(u32),
    /// Some private, local or program-scope variable. Those of one space can share an array.
    Variable(Space),
    /// This value of the routine with this number, about which no more is known.
    Own(usize, Value),
}

/// What a function, with all that it calls, may do through a pointer and those derived from it.
#[derive(Clone, Copy, Default)]
pub struct Effects {
    /// The address goes where it cannot be followed.
    pub captures: bool,
    pub writes: bool,
    /// A load or store is at an offset that is not constant.
    pub indexes: bool,
}

/// For each pointer or image, the value that it was derived from. One with several sources is its own root.
pub struct Roots(SecondaryMap<Value, Option<Value>>);

impl Roots {
    pub fn new(function: &Function) -> Self {
        let flows = flows(function);
        let mut roots = SecondaryMap::<Value, Option<Value>>::new();
        for (value, inst) in function.values.iter().filter(|(_, inst)| has_origin(inst.ty)) {
            let is_derived = matches!(
                inst.op,
                Op::Undef | Op::BlockParam | Op::Select | Op::PointerAdd { .. } | Op::Cast(Cast::Space)
            );
            roots[value] = (!is_derived).then_some(value);
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (value, sources) in &flows {
                let mut found = sources.iter().filter_map(|&source| roots[source]).filter(|root| root != value);
                let root = found.next().map(|first| if found.all(|root| root == first) { first } else { *value });
                if roots[*value] != Some(*value) && root != roots[*value] {
                    (roots[*value], changed) = (root, true);
                }
            }
        }
        Self(roots)
    }

    /// `None` for what is no pointer, or is undefined.
    pub fn of(&self, pointer: Value) -> Option<Value> {
        self.0[pointer]
    }

    /// The function's effects on each root. `callees` has the effects on each parameter of the functions that are
    /// called.
    pub fn effects(
        &self,
        function: &Function,
        callees: &FxHashMap<FunctionId, Vec<Effects>>,
    ) -> SecondaryMap<Value, Effects> {
        const UNKNOWN: Effects = Effects { captures: true, writes: true, indexes: false };
        let mut all = SecondaryMap::<Value, Effects>::new();
        let mut add = |pointer: Value, effects: Effects| {
            if let Some(own) = self.of(pointer).map(|root| &mut all[root]) {
                own.captures |= effects.captures;
                own.writes |= effects.writes;
                own.indexes |= effects.indexes;
            }
        };
        for (value, sources) in flows(function) {
            sources
                .into_iter()
                .filter(|&source| self.of(source) != self.of(value))
                .for_each(|source| add(source, UNKNOWN));
        }
        for inst in function.instructions().map(|value| &function[value]) {
            for (position, &pointer) in inst.args.iter().enumerate() {
                let effects = match (inst.op, position) {
                    _ if self.of(pointer).is_none() => continue,
                    (
                        Op::PointerAdd { .. } | Op::Cast(Cast::Space) | Op::Select | Op::Compare(_) | Op::InSpace(_),
                        _,
                    ) => continue,
                    (Op::Load(_) | Op::Store(_) | Op::Zero { .. }, 0) | (Op::Copy { .. }, _) => {
                        let writes = position == 0 && !matches!(inst.op, Op::Load(_));
                        Effects { captures: false, writes, indexes: place_in_slot(function, pointer).is_none() }
                    }
                    (Op::Call(callee), _) => {
                        callees.get(&callee).map_or(UNKNOWN, |all| Effects { indexes: false, ..all[position] })
                    }
                    _ => UNKNOWN,
                };
                add(pointer, effects);
            }
        }
        let results = function.reverse_postorder().into_iter().filter_map(|block| function[block].terminator.operand());
        results.for_each(|result| add(result, UNKNOWN));
        all
    }

    /// `params` has the origins of the parameters of `function`, which is the routine with the number `routine`.
    pub fn origin(
        &self,
        function: &Function,
        value: Value,
        routine: usize,
        params: &[Option<Origin>],
        module: &Module,
    ) -> Option<Origin> {
        let root = self.of(value)?;
        match function[root].op {
            Op::Param(index) => params[index as usize],
            Op::SlotAddress(_) => Some(Origin::Variable(Space::Private)),
            Op::GroupScratch => Some(Origin::Variable(Space::Local)),
            Op::GlobalAddress(global) => Some(Origin::Variable(module.globals[global].space)),
            _ => None,
        }
        .or(Some(Origin::Own(routine, root)))
    }
}

/// Each derived pointer, with those that it is derived from, in reverse postorder.
fn flows(function: &Function) -> Vec<(Value, Vec<Value>)> {
    let cfg = clvk_ir::analysis::Cfg::new(function);
    let mut flows = Vec::new();
    for &block in &cfg.order {
        for (position, value) in
            function.defined_in(block).enumerate().filter(|&(_, value)| has_origin(function.ty(value)))
        {
            let inst = &function[value];
            let sources = match inst.op {
                Op::BlockParam => {
                    cfg.predecessors(block).iter().map(|edge| edge.get(function).args[position]).collect()
                }
                Op::PointerAdd { .. } | Op::Cast(Cast::Space) => vec![inst.args[0]],
                Op::Select => inst.args[1..].to_vec(),
                _ => continue,
            };
            flows.push((value, sources));
        }
    }
    flows
}
