//! Entry points. Each becomes a kernel that calls its function, which may have other names and callers.

use clvk_interface::{Argument, ArgumentKind, KernelSignature};
use clvk_ir::{Builder, Function, Linkage, Op, Space, Terminator, Type};
use rspirv::spirv::{Decoration, ExecutionMode, FunctionParameterAttribute};
use rustc_hash::FxHashSet;

use crate::declarations::{Callee, Declarations};
use crate::library::{Sign, spell};
use crate::types::{Shape, Ty};
use crate::{Id, Result};

impl Declarations<'_> {
    pub fn add_kernels(&mut self) -> Result<()> {
        let entry_points = std::mem::take(&mut self.entry_points);
        let names: FxHashSet<_> = entry_points.iter().map(|(_, name)| name).collect();
        if names.len() < entry_points.len() {
            refuse!("two entry points have the same name");
        }
        // Other units reach a function that is exported under a kernel's name through that kernel.
        for function in self.module.functions.values_mut().filter(|function| !function.is_declaration()) {
            if names.contains(&function.name) {
                function.linkage = Linkage::Internal;
            }
        }
        for (id, name) in &entry_points {
            self.add_kernel(*id, name).map_err(|fault| format!("entry point '{name}': {fault}"))?;
        }
        Ok(())
    }

    fn add_kernel(&mut self, id: Id, name: &str) -> Result<()> {
        let callee = self.callee(id)?;
        if callee.result.ir()? != Type::VOID {
            refuse!("a kernel must return void");
        }
        let params = self.module.functions[callee.id].params.clone();
        let mut kernel = Function::new(name, Linkage::External, params, Type::VOID);
        kernel.kernel = Some(self.signature(id, name, &callee)?);
        let arguments: Vec<_> = (0..callee.params.len() as u32).map(|index| kernel.param(index)).collect();
        let entry = kernel.add_block();
        let mut builder = Builder::new(&mut kernel, entry);
        builder.emit(Op::Call(callee.id), Type::VOID, &arguments);
        builder.terminate(Terminator::Return(None));
        self.module.functions.push(kernel);
        Ok(())
    }

    fn signature(&mut self, id: Id, name: &str, callee: &Callee) -> Result<KernelSignature> {
        let uniform_work_groups = self.request.uniform_work_groups;
        let mut signature = KernelSignature { name: name.into(), uniform_work_groups, ..Default::default() };
        let mut subgroups = None;
        for mode in self.modes.get(&id).cloned().unwrap_or_default() {
            match (mode.first().and_then(|&mode| ExecutionMode::from_u32(mode)), mode) {
                (Some(ExecutionMode::LocalSize), &[_, x, y, z]) => signature.required_work_group_size = Some([x, y, z]),
                (Some(ExecutionMode::LocalSizeHint), &[_, x, y, z]) => signature.work_group_size_hint = Some([x, y, z]),
                (Some(ExecutionMode::LocalSizeId), &[_, x, y, z]) => {
                    signature.required_work_group_size = Some(self.sizes([x, y, z])?);
                }
                (Some(ExecutionMode::LocalSizeHintId), &[_, x, y, z]) => {
                    signature.work_group_size_hint = Some(self.sizes([x, y, z])?);
                }
                (Some(ExecutionMode::SubgroupSize), &[_, size]) => signature.required_subgroup_size = Some(size),
                (Some(mode @ (ExecutionMode::Initializer | ExecutionMode::Finalizer)), _) => {
                    refuse!("program-scope constructors and destructors are not supported (execution mode {mode:?})");
                }
                (Some(ExecutionMode::SubgroupsPerWorkgroup), &[_, count]) => subgroups = Some(count.into()),
                (Some(ExecutionMode::SubgroupsPerWorkgroupId), &[_, count]) => subgroups = Some(self.integer(count)?),
                (Some(ExecutionMode::ContractionOff | ExecutionMode::VecTypeHint), _) => {}
                _ if !self.request.refuses_lost_meaning => {}
                (Some(known), _) => refuse!("the execution mode {known:?} is not supported"),
                (None, _) => refuse!("the execution mode {} is unknown", mode.first().unwrap_or(&0)),
            }
        }
        if signature.required_work_group_size.is_some_and(|size| size.contains(&0)) {
            refuse!("the required work-group size is zero");
        }
        if let Some(problem) =
            signature.required_subgroup_size.and_then(|size| self.request.target.subgroup_size_problem(size))
        {
            refuse!("it {problem}");
        }
        if let Some(required) = subgroups.filter(|_| self.request.refuses_lost_meaning) {
            let target = self.request.target;
            let row = signature.required_work_group_size.and_then(|size| target.row_subgroup_size(&signature, size));
            let lanes = row.map_or(target.subgroup_size_of(&signature), u32::from).max(1);
            let work_items =
                signature.required_work_group_size.map(|size| size.into_iter().fold(1, u32::saturating_mul));
            if work_items.map(|count| count.div_ceil(lanes).into()) != Some(required) {
                refuse!(
                    "it requires {required} sub-groups of {lanes} work-items, without a LocalSize that makes as many"
                );
            }
        }
        for param in &callee.params {
            signature.arguments.push(self.argument(param)?);
        }
        self.use_recorded_type_names(&mut signature);
        Ok(signature)
    }

    fn sizes(&mut self, ids: [Id; 3]) -> Result<[u32; 3]> {
        let [x, y, z] = ids.map(|id| self.integer(id).map(|size| size.min(u32::MAX.into()) as u32));
        Ok([x?, y?, z?])
    }

    fn argument(&mut self, param @ (id, ty): &(Id, Ty)) -> Result<Argument> {
        let copied = self.copied_type(param)?;
        let kind = match (&copied, &ty.shape) {
            (Some(value), _) if ty.ir()?.space() == Some(Space::Private) => {
                ArgumentKind::Value { size: value.bytes, align: self.alignment(*id, value)? }
            }
            (None, Shape::Plain(plain)) if plain.is_int() || plain.is_float() => {
                ArgumentKind::Value { size: ty.bytes, align: ty.align }
            }
            (None, Shape::Pointer(Space::Global, _)) => ArgumentKind::Global,
            (None, Shape::Pointer(Space::Constant, _)) => ArgumentKind::Constant,
            (None, Shape::Pointer(Space::Local, _)) => {
                ArgumentKind::Local { align: self.alignment(*id, &self.pointee(ty)?)? }
            }
            (None, &Shape::Image(shape, access)) => ArgumentKind::Image { shape, access },
            (None, Shape::Sampler) => ArgumentKind::Sampler,
            _ => refuse!("a kernel cannot take an argument of type %{}", ty.id),
        };
        let has = |attribute| copied.is_none() && self.decorations.has_attribute(*id, attribute);
        Ok(Argument {
            name: self.decorations.name(*id).unwrap_or_default(),
            type_name: match self.pointee(ty) {
                Ok(pointee) => self.type_name(&pointee) + if copied.is_some() { "" } else { "*" },
                Err(_) => self.type_name(ty),
            },
            kind,
            is_const: kind == ArgumentKind::Constant || has(FunctionParameterAttribute::NoWrite),
            is_volatile: self.decorations.has(*id, Decoration::Volatile),
            is_restrict: self.decorations.has(*id, Decoration::Restrict) || has(FunctionParameterAttribute::NoAlias),
        })
    }

    fn type_name(&self, ty: &Ty) -> String {
        match ty.shape {
            Shape::Plain(plain) => spell(plain, Sign::Signed).ok(),
            Shape::Image(shape, _) => Some(shape.name().into()),
            Shape::Sampler => Some("sampler_t".into()),
            _ => self.decorations.name(ty.id).map(|name| name.replacen('.', " ", 1)),
        }
        .unwrap_or_else(|| "void".into())
    }

    /// The Khronos translator keeps the source's type names in a string, as `kernel_arg_type.NAME.uint*,float,`.
    fn use_recorded_type_names(&self, signature: &mut KernelSignature) {
        let prefix = format!("kernel_arg_type.{}.", signature.name);
        let Some(list) = self.strings.iter().find_map(|string| string.strip_prefix(&prefix)) else { return };
        if list.split_terminator(',').count() == signature.arguments.len() {
            signature
                .arguments
                .iter_mut()
                .zip(list.split(','))
                .for_each(|(argument, name)| argument.type_name = name.into());
        }
    }
}
