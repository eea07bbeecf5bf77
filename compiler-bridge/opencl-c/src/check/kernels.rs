//! What only kernels must obey, and the signature that the runtime sees.

use clvk_interface::{Argument, ArgumentKind};
use clvk_ir::{Linkage, Space};

use super::{Checker, Declaration, Parameter, TypeName};
use crate::options::Version;
use crate::tree::FunctionId;
use crate::types::{Kind, Qualifiers, Scalar, Type};
use crate::warnings::Group;

#[derive(Clone, Default)]
pub struct KernelAttributes {
    pub required_work_group_size: Option<[u32; 3]>,
    pub work_group_size_hint: Option<[u32; 3]>,
    pub required_subgroup_size: Option<u32>,
    /// Each attribute as `CL_KERNEL_ATTRIBUTES` spells it.
    pub spellings: Vec<String>,
}

impl Checker<'_> {
    pub(super) fn declare_kernel(&mut self, id: FunctionId, declaration: &Declaration, defines: bool) {
        let (name, result) = (declaration.name, self.result_type(id));
        if !result.is_void() && !result.is_error() {
            self.error(name.span, "kernel must have void return type");
        }
        if self.program.functions[id].linkage == Linkage::Internal {
            self.error(name.span, "kernel functions cannot be declared static");
        }
        let overloads = self.user_functions.get(&name.symbol).into_iter().flatten();
        if overloads.copied().any(|other| other != id && self.program.functions[other].kernel.is_some()) {
            self.error(name.span, format!("two kernels are named '{}'", self.text(name.symbol)));
        }
        let mut signature = self.program.functions[id].kernel.take().unwrap_or_default();
        signature.name = self.text(name.symbol).into();
        signature.uniform_work_groups = self.session.options.uniform_work_groups;
        if defines {
            signature.arguments = declaration.parameters.iter().map(|parameter| self.argument(parameter)).collect();
        }
        if let Some(attributes) = &declaration.attributes.kernel {
            signature.required_work_group_size =
                attributes.required_work_group_size.or(signature.required_work_group_size);
            signature.work_group_size_hint = attributes.work_group_size_hint.or(signature.work_group_size_hint);
            signature.required_subgroup_size = attributes.required_subgroup_size.or(signature.required_subgroup_size);
            if let Some(problem) =
                attributes.required_subgroup_size.and_then(|size| self.session.target.subgroup_size_problem(size))
            {
                self.warning(Group::IgnoredMeaning, name.span, format!("kernel '{}' {problem}", signature.name));
            }
            for spelling in &attributes.spellings {
                if !signature.attributes.split(' ').any(|known| known == spelling) {
                    signature.attributes = format!("{} {spelling}", signature.attributes).trim_start().into();
                }
            }
        }
        self.program.functions[id].kernel = Some(signature);
    }

    fn argument(&mut self, parameter: &Parameter) -> Argument {
        let (types, ty) = (&self.program.types, parameter.ty);
        let pointee = types.pointee(ty);
        let type_name = parameter.written.map_or_else(
            || types.plain_name(ty),
            |TypeName { keyword, name }| {
                let prefix = keyword.map(|keyword| format!("{} ", self.text(keyword))).unwrap_or_default();
                format!("{prefix}{}{}", self.text(name), if pointee.is_some() { "*" } else { "" })
            },
        );
        let kind = match (ty.kind, pointee.and_then(|pointee| pointee.space)) {
            (_, Some(Space::Constant)) => ArgumentKind::Constant,
            (_, Some(Space::Local)) => ArgumentKind::Local { align: pointee.map_or(1, |pointee| types.align(pointee)) },
            (_, Some(_)) => ArgumentKind::Global,
            (Kind::Image(shape, access), _) => ArgumentKind::Image { shape, access },
            (Kind::Sampler, _) => ArgumentKind::Sampler,
            _ => ArgumentKind::Value { size: types.bytes(ty), align: types.align(ty) },
        };
        if let Some(problem) = self.argument_problem(ty, &type_name) {
            self.error(parameter.span, problem);
        } else if self.is_device_sized(ty, parameter.written) {
            let reason = "the size of a 'bool' or a 'size_t' depends on the device";
            self.warning(
                Group::Pedantic,
                parameter.span,
                format!("'{type_name}' cannot be used as the type of a kernel parameter: {reason}"),
            );
        }
        Argument {
            name: parameter.name.map(|name| self.text(name.symbol).into()).unwrap_or_default(),
            type_name,
            kind,
            is_const: pointee.is_some_and(Type::is_read_only),
            is_volatile: pointee.is_some_and(Type::is_volatile),
            is_restrict: pointee.is_some() && ty.qualifiers.contains(Qualifiers::RESTRICT),
        }
    }

    /// Whether the host cannot know the size of a type that the specifiers named as `written`.
    pub fn is_device_sized(&self, ty: Type, written: Option<TypeName>) -> bool {
        let element = self.program.types.innermost(ty);
        let names_a_size = |TypeName { keyword, name }| {
            keyword.is_none()
                && (matches!(self.text(name), "size_t" | "ptrdiff_t" | "intptr_t" | "uintptr_t")
                    || self.device_sized_typedefs.contains(&name))
        };
        match element.kind {
            Kind::Number(scalar, _) => scalar == Scalar::Bool || written.is_some_and(names_a_size),
            _ => self.program.types.record(element).is_some_and(|record| record.holds_device_sized),
        }
    }

    fn argument_problem(&self, ty: Type, type_name: &str) -> Option<String> {
        let types = &self.program.types;
        let shares_pointers = self.session.options.version >= Version::V2_0;
        Some(match types.pointee(ty) {
            Some(pointee) if matches!(pointee.space, Some(Space::Private | Space::Generic)) => {
                "pointer arguments to kernel functions must reside in '__global', '__constant' or '__local' address space".into()
            }
            Some(pointee) if pointee.is_pointer() && !shares_pointers => {
                "kernel parameter cannot be declared as a pointer to a pointer".into()
            }
            None if ty.kind == Kind::Event => {
                format!("'{type_name}' cannot be used as the type of a kernel parameter")
            }
            None if types.holds_pointer(ty) && !shares_pointers => "struct kernel parameters may not contain pointers".into(),
            _ => return None,
        })
    }
}
