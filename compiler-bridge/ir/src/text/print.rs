//! Writes functions and modules. Only reachable blocks appear.

use std::fmt::{self, Display, Formatter};

use crate::{Block, Edge, Function, GlobalData, Module, Op, Scalar, Terminator, Type, Unroll, Value};

fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn constant_text(ty: Type, bits: u64) -> String {
    match ty.scalar {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::F32 if f32::from_bits(bits as u32).is_finite() => format!("{:?}:{ty}", f32::from_bits(bits as u32)),
        Scalar::F64 if f64::from_bits(bits).is_finite() => format!("{:?}:{ty}", f64::from_bits(bits)),
        _ if !ty.is_float() && ty.signed(bits).unsigned_abs() < 0x10000 => format!("{}:{ty}", ty.signed(bits)),
        _ => format!("{bits:#x}:{ty}"),
    }
}

impl Function {
    fn operand_text(&self, value: Value) -> String {
        let Some(inst) = self.values.get(value) else { return value.to_string() };
        match inst.op {
            Op::Const(bits) => constant_text(inst.ty, bits),
            Op::Param(index) => format!("${index}"),
            Op::SlotAddress(slot) => slot.to_string(),
            Op::GlobalAddress(global) => format!("{global}:{}", inst.ty),
            op if op.is_floating() => format!("{op}:{}", inst.ty),
            _ => value.to_string(),
        }
    }

    fn operands_text(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| self.operand_text(value)))
    }

    /// One instruction's line.
    pub fn inst_text(&self, value: Value) -> String {
        let inst = &self[value];
        let mut words = vec![match inst.ty {
            Type::VOID => inst.op.to_string(),
            ty => format!("{value} = {} {ty}", inst.op),
        }];
        words.extend(inst.flags.iter_names().map(|(name, _)| name.to_lowercase()));
        words.extend((!inst.args.is_empty()).then(|| self.operands_text(&inst.args)));
        words.join(" ")
    }

    fn edge_text(&self, edge: &Edge) -> String {
        match edge.args[..] {
            [] => edge.block.to_string(),
            _ => format!("{}({})", edge.block, self.operands_text(&edge.args)),
        }
    }

    fn terminator_text(&self, terminator: &Terminator) -> String {
        let edges = terminator.edges().iter().map(|edge| self.edge_text(edge));
        match terminator {
            Terminator::Jump(_) => format!("jump {}", list(edges)),
            Terminator::Branch(condition, _) => format!("branch {}, {}", self.operand_text(*condition), list(edges)),
            Terminator::Switch { value, cases, .. } => {
                let labels = cases.iter().map(u64::to_string).chain(["default".into()]);
                let arms = labels.zip(edges).map(|(label, edge)| format!("{label} {edge}"));
                format!("switch {}, {}", self.operand_text(*value), list(arms))
            }
            Terminator::Return(Some(value)) => format!("return {}", self.operand_text(*value)),
            Terminator::Return(None) => "return".into(),
            Terminator::Unreachable => "unreachable".into(),
        }
    }

    fn write_block(&self, f: &mut Formatter<'_>, block: Block) -> fmt::Result {
        let data = &self[block];
        write!(f, "{block}")?;
        if !data.params.is_empty() {
            write!(f, "({})", list(data.params.iter().map(|&param| format!("{param} {}", self.ty(param)))))?;
        }
        match data.unroll {
            Some(Unroll::Full) => f.write_str(": unroll\n")?,
            Some(Unroll::By(factor)) => writeln!(f, ": unroll {factor}")?,
            Some(Unroll::Dispatch) => f.write_str(": dispatch\n")?,
            None => f.write_str(":\n")?,
        }
        for &value in &data.insts {
            writeln!(f, "  {}", self.inst_text(value))?;
        }
        writeln!(f, "  {}", self.terminator_text(&data.terminator))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} \"{}\"({}) {}", self.linkage.name(), self.name, list(&self.params), self.result)?;
        if self.is_declaration() {
            return writeln!(f);
        }
        f.write_str(" {\n")?;
        for (slot, data) in &self.slots {
            writeln!(f, "  {slot} = slot {} align {}", data.bytes, data.align)?;
        }
        for block in self.reverse_postorder() {
            self.write_block(f, block)?;
        }
        f.write_str("}\n")
    }
}

impl Display for GlobalData {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { name, linkage, space, bytes, align, initialiser } = self;
        write!(f, "{} {} \"{name}\" {bytes} align {align}", linkage.name(), space.name())?;
        let Some(initialiser) = initialiser else { return Ok(()) };
        f.write_str(" [")?;
        initialiser.bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
        f.write_str("]")?;
        (initialiser.pointers.iter())
            .try_for_each(|pointer| write!(f, " pointer {} {} {}", pointer.offset, pointer.target, pointer.addend))
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "pointer_bits {}", self.pointer_bits)?;
        self.globals.iter().try_for_each(|(id, global)| writeln!(f, "{id} = {global}"))?;
        self.functions.iter().try_for_each(|(id, function)| write!(f, "\n{id} = {function}"))
    }
}
