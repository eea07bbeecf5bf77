//! The SPIR-V must not lean on what Vulkan leaves open. The drivers that run the other tests would forgive it.

use clvk_compiler_bridge::{Compiler, Error, FloatSupport, HostServices, Subgroups, Target, Tuning, Variant};
use rspirv::dr::{Instruction, Module};
use rspirv::spirv::{BuiltIn, Op};

use crate::{source, variant};

fn compile(text: &str, target: Target) -> Result<Module, Error> {
    let program = Compiler::new(target, HostServices::default()).build(source(text), "-cl-std=CL3.0")?;
    let kernel = &program.kernels()[0];
    Ok(rspirv::dr::load_words(kernel.shader(&variant(kernel))?.spirv).unwrap())
}

fn instructions<'m>(module: &'m Module, opcodes: &[Op]) -> Vec<&'m Instruction> {
    module.all_inst_iter().filter(|inst| opcodes.contains(&inst.class.opcode)).collect()
}

fn operand<'m>(module: &'m Module, inst: &Instruction, position: usize) -> &'m Instruction {
    module.all_inst_iter().find(|it| it.result_id == inst.operands[position].id_ref_any()).unwrap()
}

fn with_all_types(support: FloatSupport) -> Target {
    Target { int64: true, float16: Some(support), float32: support, float64: Some(support), ..Target::default() }
}

#[test]
fn a_local_array_is_widened_only_for_a_driver_that_joins_no_loads() {
    let text = "kernel void k(global uint *p) {
        local uint tile[16];
        tile[p[0]] = p[1];
        barrier(CLK_LOCAL_MEM_FENCE);
        uint16 all = vload16(0, tile);
        vstore16(all, 1, p);
    }";
    let accesses = |widens_local_arrays| {
        let target = Target { tuning: Tuning { widens_local_arrays, ..Tuning::default() }, ..Target::default() };
        instructions(&compile(text, target).unwrap(), &[Op::Load]).len()
    };
    assert_eq!(accesses(false) - accesses(true), 16 - 4);
}

#[test]
fn a_divisor_is_never_the_programs_own() {
    for ty in ["int", "uint", "long", "ulong", "char2", "ushort2"] {
        for operator in ["/", "%"] {
            let text = format!("kernel void k(global {ty} *p) {{ p[0] = p[1] {operator} p[2]; }}");
            let module = compile(&text, with_all_types(FloatSupport::default())).unwrap();
            let divisions = instructions(&module, &[Op::UDiv, Op::SDiv, Op::UMod]);
            assert!(!divisions.is_empty(), "{text}");
            for division in divisions {
                let guard = if division.class.opcode == Op::SDiv { Op::Select } else { Op::ExtInst };
                assert_eq!(operand(&module, division, 1).class.opcode, guard, "{text}");
            }
        }
    }
}

#[test]
fn a_float_is_compared_with_itself_only_where_nans_are_kept() {
    for ty in ["half", "float", "double"] {
        let text = format!(
            "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
             kernel void k(global int *out, {ty} x) {{ out[0] = x != x; out[1] = x == x; out[2] = x >= x; }}"
        );
        for (preserves_special_values, expected) in [(false, 0), (true, 3)] {
            let target = with_all_types(FloatSupport { preserves_special_values, ..FloatSupport::default() });
            let comparisons = [Op::FUnordNotEqual, Op::FOrdEqual, Op::FOrdLessThanEqual];
            assert_eq!(instructions(&compile(&text, target).unwrap(), &comparisons).len(), expected, "{ty}");
        }
    }
}

#[test]
fn only_a_driver_that_promises_to_round_to_even_makes_halves() {
    for ty in ["short", "uint", "long", "float"] {
        let text = format!(
            "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
             kernel void k(global half *out, {ty} x) {{ *out = convert_half_rte(x); }}"
        );
        for rounds_to_even in [false, true] {
            let module = compile(&text, with_all_types(FloatSupport { rounds_to_even, ..FloatSupport::default() }));
            assert_eq!(instructions(&module.unwrap(), &[Op::FConvert]).len(), rounds_to_even.into(), "{ty}");
        }
    }
}

#[test]
fn vulkan_sees_no_cluster_size_that_it_forbids() {
    let clustered_sums = |size: &str| {
        let text = format!("kernel void k(global int *p) {{ *p = sub_group_clustered_reduce_add(*p, {size}); }}");
        instructions(&compile(&text, with_subgroups(0)).unwrap(), &[Op::GroupNonUniformIAdd]).len()
    };
    assert_eq!(["4", "p[1]", "3", "0"].map(clustered_sums), [1, 0, 0, 0]);
}

pub fn with_subgroups(selectable_sizes: u32) -> Target {
    let subgroups = Subgroups { size: 32, clustered: true, extended_types: false, selectable_sizes, max_count: 8 };
    Target { subgroups: Some(subgroups), spirv_minor_version: 3, max_invocations: 256, ..Target::default() }
}

#[test]
fn a_required_size_comes_from_the_driver_where_it_has_it() {
    let shader = |required: u32, local_size| {
        let text = format!(
            "__attribute__((intel_reqd_sub_group_size({required})))
             kernel void k(global int *p) {{ p[get_local_id(1)] = sub_group_scan_inclusive_add(*p); }}"
        );
        let program = Compiler::new(with_subgroups(16 + 32), HostServices::default()).build(source(&text), "").unwrap();
        let kernel = &program.kernels()[0];
        kernel.shader(&Variant { local_size, ..variant(kernel) }).unwrap()
    };
    let sizes =
        [(16, 16), (16, 32), (8, 16), (64, 16)].map(|(required, rows)| shader(required, [8, rows, 1]).subgroup_size);
    assert_eq!(sizes, [16, 32, 32, 32].map(Some));

    // Lanes need not be in the order of Vulkan's own ids, so those must go unused.
    let tiled = shader(16, [8, 8, 1]);
    let module = rspirv::dr::load_words(&tiled.spirv).unwrap();
    let is_used = |input: BuiltIn| module.annotations.iter().any(|inst| inst.operands.contains(&input.into()));
    assert!(tiled.has_full_subgroups && is_used(BuiltIn::SubgroupId) && !is_used(BuiltIn::LocalInvocationId));
}

#[test]
fn ordinary_arithmetic_pays_nothing_for_special_values() {
    let text = "kernel void k(global float *p, int n) {
        float sum = 0, largest = p[0];
        for (int i = 0; i < n; i++) {
            float step = p[i + 1] - p[i];
            sum += step * step * (float)i - 0.5f * p[n - i];
            largest = fmax(largest, sum > 0 ? sum : 2 * step);
        }
        p[0] = sum - largest;
    }";
    let module = compile(text, Target::default()).unwrap();
    assert!(instructions(&module, &[Op::BitwiseXor]).is_empty());
}

#[test]
fn sequentially_consistent_accesses_and_fences_each_change_a_word() {
    let text = "kernel void k(global atomic_int *p) {
        atomic_store(p, atomic_load(p + 1));
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);
    }";
    let module = compile(text, Target::default()).unwrap();
    assert!(instructions(&module, &[Op::AtomicLoad, Op::AtomicStore]).is_empty());
    assert_eq!(instructions(&module, &[Op::AtomicOr, Op::AtomicExchange, Op::AtomicIAdd]).len(), 3);
}

#[test]
fn wide_sub_groups_take_turns_only_where_paths_may_part() {
    let takes_turns = |condition: &str| {
        let text = format!(
            "__attribute__((intel_reqd_sub_group_size(64))) kernel void k(global int *p, int n) {{
                 int sum = 0;
                 for (int i = get_local_id(0); i < n; i += 128) sum += p[i];
                 if ({condition}) return;
                 p[get_local_id(0)] = sub_group_reduce_add(sum);
             }}"
        );
        let program = Compiler::new(with_subgroups(0), HostServices::default()).build(source(&text), "").unwrap();
        let kernel = &program.kernels()[0];
        let shader = kernel.shader(&Variant { local_size: [128, 1, 1], ..variant(kernel) }).unwrap();
        !instructions(&rspirv::dr::load_words(shader.spirv).unwrap(), &[Op::AtomicUMin]).is_empty()
    };
    let conditions = ["p[get_group_id(0)] > n", "get_global_id(1) > n", "get_sub_group_id() > n", "sum > n"];
    assert_eq!(conditions.map(takes_turns), [false, false, true, true]);
}

#[test]
fn no_driver_sees_a_bound_of_zero_that_could_lose_a_nan() {
    let target = with_all_types(FloatSupport { preserves_special_values: true, ..FloatSupport::default() });
    for (expression, op, position) in
        [("fabs(*p) >= 0", Op::FOrdLessThanEqual, 0), ("fmax(fmin(*p, 1), 0)", Op::ExtInst, 3)]
    {
        let module =
            compile(&format!("kernel void k(global float *p) {{ *p = {expression}; }}"), target.clone()).unwrap();
        let bound = operand(&module, instructions(&module, &[op]).last().unwrap(), position);
        assert_eq!(bound.class.opcode, Op::Bitcast, "{expression}");
    }
}
