//! What sub-groups cost where they are not the hardware's.

use clvk_compiler_bridge::{Compiler, HostServices, Subgroups, Target, Variant};
use rspirv::spirv::Op;

use crate::{source, variant};

/// For four sub-groups of 8 on hardware that has 32 lanes, and promises that its own make progress.
fn barriers(body: &str) -> usize {
    let subgroups = Subgroups { size: 32, clustered: true, extended_types: false, selectable_sizes: 0, max_count: 32 };
    let target =
        Target { spirv_minor_version: 3, subgroups: Some(subgroups), independent_subgroups: true, ..Target::default() };
    let text = format!(
        "__attribute__((intel_reqd_sub_group_size(8))) kernel void k(volatile global int *p, int n) {{
             int sum = sub_group_reduce_add(p[get_local_id(0)]), seen, found;
             {body}
         }}"
    );
    let program = Compiler::new(target, HostServices::default()).build(source(&text), "-cl-std=CL3.0").unwrap();
    let kernel = &program.kernels()[0];
    let shader = kernel.shader(&Variant { local_size: [32, 1, 1], ..variant(kernel) }).unwrap();
    let module = rspirv::dr::load_words(shader.spirv).unwrap();
    module.all_inst_iter().filter(|inst| inst.class.opcode == Op::ControlBarrier).count()
}

#[test]
fn sub_groups_take_turns_only_where_one_may_wait_for_another() {
    for body in [
        "for (int i = 0; i < n; i++) p[atomic_inc(p)] = sum;",
        "do seen = *p; while (atomic_cmpxchg(p, seen, seen * sum) != seen);",
        "found = *p; do found = atomic_cmpxchg(p, seen = found, found * sum); while (found != seen);",
        "atomic_fetch_add_explicit((volatile global atomic_float *)p, (float)sum, memory_order_relaxed);",
    ] {
        assert_eq!(barriers(body), 0, "{body}");
    }
    for body in [
        "while (*p != sum);",
        "while (atomic_cmpxchg(p, 0, sum) != 0);",
        "do seen = *p & ~1; while (atomic_cmpxchg(p, seen, sum | 1) != seen);",
        "do seen = *p; while (seen != 0 || atomic_cmpxchg(p, seen, sum) != seen);",
    ] {
        assert_ne!(barriers(body), 0, "{body}");
    }
}
