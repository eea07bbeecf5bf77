//! A shader for a faulty driver lacks what that driver gets wrong. The kernel tests check the results of such shaders.

use clvk_compiler_bridge::{Compiler, Error, HostServices, Target, Variant};
use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{GlslStd450Op, Op};

use crate::{source, variant};

fn code(text: &str, fault: Option<&str>, work_items: u32) -> Result<Module, Error> {
    let mut target = Target { max_invocations: 1024, ..Target::default() };
    fault.into_iter().for_each(|name| *target.faults.named(name).unwrap() = true);
    let program = Compiler::new(target, HostServices::default()).build(source(text), "-cl-std=CL3.0")?;
    let kernel = &program.kernels()[0];
    let shader = kernel.shader(&Variant { local_size: [work_items, 1, 1], ..variant(kernel) })?;
    Ok(rspirv::dr::load_words(shader.spirv).unwrap())
}

#[track_caller]
fn assert_avoided(fault: &str, body: &str, is_faulty: impl Fn(&Instruction) -> bool) {
    let text = format!("kernel void k(global int *i, global float *f) {{ {body} }}");
    let has_it = [None, Some(fault)].map(|fault| code(&text, fault, 64).unwrap().all_inst_iter().any(&is_faulty));
    assert_eq!(has_it, [true, false]);
}

#[test]
fn faulty_operations_are_replaced() {
    let is = |op| move |inst: &Instruction| inst.class.opcode == op;
    let has = |operand: Operand| move |inst: &Instruction| inst.operands.contains(&operand);
    assert_avoided("mishandles_float_signs", "f[0] = -f[1];", is(Op::FNegate));
    let absolute = Operand::LiteralExtInstInteger(GlslStd450Op::FAbs as u32);
    assert_avoided("mishandles_float_signs", "f[0] = fabs(f[1]);", has(absolute));
    assert_avoided("miscompares_with_zero", "f[0] = (i[0] & i[1]) == 0 ? f[1] : 2;", is(Op::IEqual));
    let store = "local atomic_int a; atomic_store_explicit(&a, i[0], memory_order_relaxed); i[1] = atomic_load(&a);";
    assert_avoided("loses_local_atomic_stores", store, is(Op::AtomicStore));
    let switch = "switch (i[0]) { case 1: f[1] = 1; break; case 5: i[2] = 2; break; case INT_MAX: f[3] = 3; }";
    assert_avoided("miscompiles_wide_switches", switch, |inst| {
        is(Op::Switch)(inst) && has(0x7fff_ffff_u32.into())(inst)
    });
}

fn nesting(module: &Module) -> usize {
    let (mut open, mut deepest) = (Vec::new(), 0);
    for inst in module.all_inst_iter() {
        match inst.class.opcode {
            Op::Label => _ = open.pop_if(|merge| Some(*merge) == inst.result_id),
            Op::SelectionMerge | Op::LoopMerge => open.push(inst.operands[0].unwrap_id_ref()),
            _ => {}
        }
        deepest = deepest.max(open.len());
    }
    deepest
}

#[test]
fn a_large_group_with_a_barrier_nests_only_as_deeply_as_an_adreno_can() {
    const FAULT: Option<&str> = Some("overflows_branch_stack");
    let nested = |opening: &str, depth| {
        let (opening, closing) = (opening.repeat(depth), "} atomic_inc(p);".repeat(depth));
        format!("kernel void k(global int *p) {{ barrier(CLK_GLOBAL_MEM_FENCE); {opening} {closing} }}")
    };
    let branches = nested("if (atomic_dec(p)) {", 40);
    assert!(nesting(&code(&branches, FAULT, 64).unwrap()) > 32);
    assert!(nesting(&code(&branches, FAULT, 1024).unwrap()) < 16);

    let loops = nested("while (atomic_dec(p)) {", 20);
    assert!(code(&loops, FAULT, 512).is_ok());
    assert!(code(&loops, FAULT, 1024).unwrap_err().log.contains("use a smaller group"));
}

#[test]
fn lanes_that_pass_values_with_no_barrier_are_kept_in_step() {
    let barriers = |qualifier: &str, lets_lanes_drift| {
        let text = format!(
            "kernel void k(global int *p) {{
                local int tile[32]; {qualifier} local int *t = tile; int i = get_local_id(0);
                t[i] = p[i]; if (i < 16) t[i] += t[i + 16]; if (i < 8) p[i] = t[i] + t[i + 8];
            }}"
        );
        let mut target = crate::portability::with_subgroups(0);
        target.faults.lets_lanes_drift = lets_lanes_drift;
        let program = Compiler::new(target, HostServices::default()).build(source(&text), "").unwrap();
        let module = rspirv::dr::load_words(program.kernels()[0].typical_shader().unwrap().spirv).unwrap();
        module.all_inst_iter().filter(|inst| inst.class.opcode == Op::ControlBarrier).count()
    };
    assert_eq!([barriers("volatile", true), barriers("", true), barriers("volatile", false)], [6, 0, 0]);
}
