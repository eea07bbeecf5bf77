//! How types are spelled.

use clvk_ir::Space;

use super::{Kind, Qualifiers, Type, Types};

fn space_name(space: Space) -> String {
    format!("__{}", space.name())
}

fn qualifier_words(ty: Type) -> String {
    let names =
        [(Qualifiers::CONST, "const "), (Qualifiers::VOLATILE, "volatile "), (Qualifiers::RESTRICT, "restrict ")];
    let words: String = names.iter().filter(|(flag, _)| ty.qualifiers.contains(*flag)).map(|(_, name)| *name).collect();
    words + &ty.space.map(|space| space_name(space) + " ").unwrap_or_default()
}

impl Types {
    pub fn spell(&self, mut ty: Type) -> String {
        let mut declarator = String::new();
        loop {
            if let Some(pointee) = self.pointee(ty) {
                declarator = format!("*{}{declarator}", qualifier_words(ty)).trim_end().to_owned();
                ty = pointee;
            } else if let Some(array) = self.array(ty) {
                if declarator.starts_with('*') {
                    declarator = format!("({declarator})");
                }
                declarator += &array.length.map_or("[]".into(), |length| format!("[{length}]"));
                ty = array.element;
            } else {
                let access = match ty.kind {
                    Kind::Image(_, access) => format!("__{} ", access.name()),
                    _ => String::new(),
                };
                let gap = if declarator.starts_with(['*', '(']) { " " } else { "" };
                return format!("{}{access}{}{gap}{declarator}", qualifier_words(ty), self.plain_name(ty));
            }
        }
    }

    /// A type's name without qualifiers or address spaces, as `CL_KERNEL_ARG_TYPE_NAME` has it.
    pub fn plain_name(&self, ty: Type) -> String {
        match ty.kind {
            Kind::Error => "<error>".into(),
            Kind::Void => "void".into(),
            Kind::Number(scalar, 1) => scalar.name().into(),
            Kind::Number(scalar, lanes) => format!("{}{lanes}", scalar.name()),
            Kind::Int128 { is_signed } => if is_signed { "__int128" } else { "unsigned __int128" }.into(),
            Kind::Atomic(scalar) => format!("atomic_{}", scalar.name()),
            Kind::Pointer(_) => self.pointee(ty).map(|pointee| self.plain_name(pointee) + "*").unwrap_or_default(),
            Kind::Array(_) => self.spell(ty.unqualified()),
            Kind::Record(id) => {
                let record = &self.records[id];
                let unnamed = if record.is_union { "union (unnamed)" } else { "struct (unnamed)" };
                record.name.as_deref().unwrap_or(unnamed).into()
            }
            Kind::Function(id) => {
                let signature = self.signature(id);
                format!("{} ({})", self.spell(signature.result), self.spell_list(&signature.parameters))
            }
            Kind::Image(shape, _) => shape.name().into(),
            Kind::Sampler => "sampler_t".into(),
            Kind::Event => "event_t".into(),
        }
    }

    pub fn spell_list(&self, types: &[Type]) -> String {
        types.iter().map(|&ty| self.spell(ty)).collect::<Vec<_>>().join(", ")
    }
}
