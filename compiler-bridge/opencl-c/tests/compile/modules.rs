//! What a module holds besides its results: signatures, linkage, hints and flags.

use clvk_interface::{ArgumentKind, ImageAccess, ImageShape};
use clvk_ir::{Alu, FloatFlags, Inst, Linkage, Module, Op, Unroll};

use crate::{compile, desktop};

fn module(source: &str, options: &str, whole_program: bool) -> Module {
    let (module, log) = compile(source, options, &desktop(), whole_program);
    module.unwrap_or_else(|| panic!("{log}"))
}

fn instructions(module: &Module) -> impl Iterator<Item = &Inst> {
    let functions = module.functions.values();
    functions
        .flat_map(|function| function.blocks.values().flat_map(|block| &block.insts).map(|&value| &function[value]))
}

#[test]
fn a_signature_spells_types_as_they_were_written() {
    let source = "typedef float real; struct pair { char a; long b; };
        __attribute__((reqd_work_group_size(4, 2, 1))) kernel void k(const global real *restrict, constant unsigned int *,
            volatile local short4 *, struct pair, write_only image2d_t, sampler_t);
        kernel __attribute__((vec_type_hint(uint4))) void k(const global real *restrict a, constant unsigned int *b,
            volatile local short4 c[], const struct pair d, write_only image2d_t e, sampler_t f) { }";
    let module = module(source, "", true);
    let signature = module.functions.values().find_map(|function| function.kernel.as_ref()).unwrap();
    assert_eq!(signature.attributes, "reqd_work_group_size(4,2,1) vec_type_hint(uint4)");
    assert_eq!(signature.required_work_group_size, Some([4, 2, 1]));
    let arguments: Vec<_> = (signature.arguments.iter())
        .map(|argument| {
            (&*argument.type_name, argument.kind, [argument.is_const, argument.is_volatile, argument.is_restrict])
        })
        .collect();
    assert_eq!(
        arguments,
        [
            ("real*", ArgumentKind::Global, [true, false, true]),
            ("uint*", ArgumentKind::Constant, [true, false, false]),
            ("short4*", ArgumentKind::Local { align: 8 }, [false, true, false]),
            ("struct pair", ArgumentKind::Value { size: 16, align: 8 }, [false; 3]),
            ("image2d_t", ArgumentKind::Image { shape: ImageShape::D2, access: ImageAccess::WriteOnly }, [false; 3]),
            ("sampler_t", ArgumentKind::Sampler, [false; 3]),
        ]
    );
}

#[test]
fn only_what_can_be_reached_is_lowered() {
    let source = "void elsewhere(); static void hidden() { } inline void shared() { } void unused() { elsewhere(); }
        void used() { } kernel void k() { used(); if (0) unused(); }";
    let names = |whole_program| -> Vec<_> {
        let functions = module(source, "", whole_program).functions.into_iter();
        functions.map(|(_, function)| (function.name, function.linkage == Linkage::Weak)).collect()
    };
    let strong = |name: &str| (name.to_owned(), false);
    assert_eq!(names(true), [strong("k"), strong("used")]);
    assert_eq!(
        names(false),
        [("shared".into(), true), strong("unused"), strong("used"), strong("k"), strong("elsewhere")]
    );
}

#[test]
fn loops_carry_their_hints() {
    let source = "kernel void k(int n) {\n#pragma unroll\nfor (;n--;);\n#pragma unroll 2*2\nwhile (n--);
        __attribute__((opencl_unroll_hint(1))) do ; while (n--); for (;n--;); }";
    let module = module(source, "", true);
    let blocks = module.functions.values().flat_map(|function| function.blocks.values());
    assert_eq!(
        blocks.filter_map(|block| block.unroll).collect::<Vec<_>>(),
        [Unroll::Full, Unroll::By(4), Unroll::By(1)]
    );
}

#[test]
fn contraction_stays_within_an_expression_and_obeys_its_pragma() {
    let fused = |body: &str| {
        let module = module(&format!("kernel void k(global float *p) {{ {body} }}"), "", true);
        instructions(&module).filter(|inst| inst.op == Op::Alu(Alu::MulAdd)).count()
    };
    assert_eq!(fused("p[0] += p[1] * p[2]; p[1] = p[1] * p[2] - p[3];"), 2);
    assert_eq!(fused("float product = p[1] * p[2]; p[0] += product;"), 0);
    assert_eq!(fused("{\n#pragma OPENCL FP_CONTRACT OFF\np[0] += p[1] * p[2]; } p[0] += p[1] * p[2];"), 1);
}

#[test]
fn options_relax_the_program_but_not_the_library() {
    let module =
        module("kernel void k(global float *p) { p[0] = degrees(p[1] / p[2]); }", "-cl-finite-math-only", true);
    let flags = |op| instructions(&module).find(|inst| inst.op == Op::Alu(op)).unwrap().flags;
    assert_eq!((flags(Alu::FDiv), flags(Alu::FMul)), (FloatFlags::FINITE, FloatFlags::empty()));
}

#[test]
fn accesses_claim_the_alignment_that_the_language_promises() {
    let source = "typedef struct { float4 a; float b[4]; } wide; typedef struct __attribute__((packed)) { int a[2]; } tight;
        kernel void k(global wide *w, global tight *t, int n) { w->b[0] = 0; w->b[2] = 0; w->b[n] = 0; w->a.y = 0; t->a[n] = 0; }";
    let module = module(source, "", true);
    let aligns = instructions(&module).filter_map(|inst| match inst.op {
        Op::Store(access) => Some(access.align),
        _ => None,
    });
    assert_eq!(aligns.collect::<Vec<_>>(), [16, 8, 4, 4, 1]);
}

#[test]
fn private_tables_that_are_only_read_move_to_constant_memory() {
    let tables = |uses: &str| {
        let source = format!(
            "void f(const int *p) {{ }} kernel void k(global int *p) {{ int t[2][3] = {{1, 2, 3, 4}}; {uses}; }}"
        );
        module(&source, "", true).globals.len()
    };
    assert_eq!(tables("*p = t[p[1]][t[0][*p]] + *t[1] + sizeof t"), 1);
    for other_use in ["t[1][1] = 2", "t[0][*p]++", "f(t[1])", "f(&t[1][1])", "*(char *)t = 1"] {
        assert_eq!(tables(&format!("{other_use}; *p = t[0][*p]")), 0, "{other_use}");
    }
}
