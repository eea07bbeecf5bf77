//! The types and enumerators that every program sees. Each is made when it is first named.

use clvk_interface::{ImageAccess, ImageShape};
use clvk_ir::memory;

use super::{Binding, Checker};
use crate::options::Version;
use crate::symbol::Symbol;
use crate::types::{Kind, Scalar, Type};

impl Checker<'_> {
    pub(super) fn predeclared(&mut self, name: Symbol) -> Option<Binding> {
        if let Some(&known) = self.predeclared.get(&name) {
            return known;
        }
        let text = self.text(name);
        let has_atomics = self.in_library || self.session.options.library_version() >= Version::V2_0;
        let binding = match text {
            "true" | "false" => Some(Binding::Constant(Scalar::Bool, (text == "true").into())),
            _ => (self.predeclared_type(text).map(Binding::Typedef))
                .or_else(|| self.atomic_name(text).filter(|_| has_atomics || text.starts_with("memory_scope"))),
        };
        self.predeclared.insert(name, binding);
        binding
    }

    pub(super) fn predeclared_type(&self, name: &str) -> Option<Type> {
        if let Some((scalar, lanes)) = Scalar::parse(name) {
            return Some(Type::number(scalar, lanes));
        }
        if let Some((scalar, 1)) = name.strip_suffix("32").and_then(Scalar::parse)
            && crate::features::offers(&self.session.target, "cl_qcom_extra_vector_types")
        {
            return Some(Type::number(scalar, 32));
        }
        Some(match name {
            "size_t" | "uintptr_t" => self.program.types.size_t().into(),
            "ptrdiff_t" | "intptr_t" => self.program.types.ptrdiff_t().into(),
            "__int128_t" | "__uint128_t" => Kind::Int128 { is_signed: name == "__int128_t" }.into(),
            "cl_mem_fence_flags" => Type::UINT,
            "sampler_t" => Kind::Sampler.into(),
            "event_t" => Kind::Event.into(),
            _ => Kind::Image(ImageShape::from_name(name)?, ImageAccess::ReadOnly).into(),
        })
    }

    fn atomic_name(&self, name: &str) -> Option<Binding> {
        let value = match name {
            "memory_order" | "memory_scope" => return Some(Binding::Typedef(Type::INT)),
            "atomic_flag" => return Some(Binding::Typedef(Kind::Atomic(Scalar::Int).into())),
            "memory_order_relaxed" => memory::RELAXED,
            "memory_order_acquire" => memory::ACQUIRE,
            "memory_order_release" => memory::RELEASE,
            "memory_order_acq_rel" => memory::ACQUIRE_RELEASE,
            "memory_order_seq_cst" => memory::SEQUENTIAL,
            "memory_scope_work_item" => memory::WORK_ITEM,
            "memory_scope_sub_group" => memory::SUBGROUP,
            "memory_scope_work_group" => memory::WORK_GROUP,
            "memory_scope_device" => memory::DEVICE,
            "memory_scope_all_svm_devices" | "memory_scope_all_devices" => memory::ALL_DEVICES,
            _ => {
                let scalar = self.predeclared_type(name.strip_prefix("atomic_")?)?.as_scalar()?;
                return (scalar >= Scalar::Int).then_some(Binding::Typedef(Kind::Atomic(scalar).into()));
            }
        };
        Some(Binding::Constant(Scalar::Int, value))
    }
}
