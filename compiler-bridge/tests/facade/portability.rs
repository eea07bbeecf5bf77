//! The SPIR-V must not lean on what Vulkan leaves open. The drivers that run the other tests would forgive it.

use clvk_compiler_bridge::{Compiler, Error, FloatSupport, HostServices, Subgroups, Target};
use rspirv::dr::{Instruction, Module};
use rspirv::spirv::Op;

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
fn a_cluster_size_that_vulkan_forbids_is_refused() {
    let reduce = |size: &str| {
        let subgroups = Some(Subgroups { size: 32, clustered: true, extended_types: false });
        let text = format!("kernel void k(global int *p) {{ *p = sub_group_clustered_reduce_add(*p, {size}); }}");
        compile(&text, Target { subgroups, spirv_minor_version: 3, ..Target::default() })
    };
    assert!(reduce("4").is_ok());
    for size in ["p[1]", "3", "0"] {
        assert!(reduce(size).unwrap_err().log.contains("must be a constant power of two"), "{size}");
    }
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
