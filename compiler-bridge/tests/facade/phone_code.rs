//! What the choices in a phone's tuning do to the SPIR-V. The kernel tests check the results of such shaders.

use clvk_compiler_bridge::{Compiler, HostServices, Target, Variant};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, Decoration, LoopControl, Op};

use crate::{source, variant};

/// How many instructions count, without the change to the target and with it.
fn counts(body: &str, change: fn(&mut Target), counts: impl Fn(&Instruction) -> bool) -> [usize; 2] {
    let text = format!(
        "kernel void k(global int *out, global const int *in, int n) {{
             int x = get_global_id(0), y = get_global_id(1); {body}
         }}"
    );
    [|_: &mut Target| {}, change].map(|change| {
        let mut target = Target::default();
        change(&mut target);
        let program = Compiler::new(target, HostServices::default()).build(source(&text), "").unwrap();
        let kernel = &program.kernels()[0];
        let shader = kernel.shader(&Variant { local_size: [16, 8, 1], ..variant(kernel) }).unwrap();
        rspirv::dr::load_words(shader.spirv).unwrap().all_inst_iter().filter(|inst| counts(inst)).count()
    })
}

fn is(op: Op) -> impl Fn(&Instruction) -> bool {
    move |inst| inst.class.opcode == op
}

fn has(operand: impl Into<Operand>) -> impl Fn(&Instruction) -> bool {
    let operand = operand.into();
    move |inst| inst.operands.contains(&operand)
}

#[test]
fn guarded_accesses_share_their_product() {
    let rows = "for (int i = 0; i < 3; i++) if (in[i] > x) out[(y + i) * n + x] = i;";
    assert_eq!(counts(rows, |target| target.tuning.shared_indices = 8, is(Op::IMul)), [3, 1]);
}

#[test]
fn only_a_load_that_differs_among_work_items_is_hidden_from_the_driver() {
    let plain = |target: &mut Target| target.tuning.marks_read_only = false;
    assert_eq!(counts("out[x] = in[x];", plain, has(Decoration::Aliased)), [0, 1]);
    assert_eq!(counts("out[x] = in[n];", plain, has(Decoration::Aliased)), [0, 0]);
}

#[test]
fn a_global_id_can_be_made_of_its_parts() {
    let assembles = |target: &mut Target| target.tuning.assembles_global_ids = true;
    assert_eq!(counts("out[x] = y;", assembles, has(BuiltIn::GlobalInvocationId)), [1, 0]);
}

#[test]
fn a_long_run_of_loads_stays_rolled_whatever_it_asks() {
    let sum = "int sum = 0; _Pragma(\"unroll\") for (int i = 0; i < 64; i++) sum += in[i * n]; out[x] = sum;";
    let limited = |target: &mut Target| target.tuning.unrolling.asked_loads = Some(16);
    assert_eq!(counts(sum, limited, has(LoopControl::DONT_UNROLL)), [0, 1]);
    assert_eq!(counts(&sum.replace("64", "16"), limited, is(Op::LoopMerge)), [0, 0]);
}

#[test]
fn a_switch_can_become_a_search() {
    let switch = "switch (n) { case 1: out[x] = 1; break; case 5: out[y] = in[2]; break; case 6: atomic_inc(out); }";
    assert_eq!(counts(switch, |target| target.faults.chains_switches = true, is(Op::Switch)), [1, 0]);
}

#[test]
fn only_more_values_than_there_are_registers_are_spilled() {
    let held = |count: u32| {
        format!(
            "int held[{count}];
             for (int i = 0; i < {count}; i++) held[i] = atomic_inc(out);
             for (int i = 0; i < {count}; i++) atomic_add(out, held[i]);"
        )
    };
    let spills = |count| counts(&held(count), |target| target.faults.aborts_spilling = true, is(Op::Store));
    assert_eq!(spills(40), [0, 0]);
    assert!(matches!(spills(300), [0, 200..400]));
}
