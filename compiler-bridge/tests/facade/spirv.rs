use std::collections::BTreeMap;

use clvk_compiler_bridge::{Error, ErrorKind, Input, Program, Spirv};
use spirv_tools::assembler::{self, Assembler, AssemblerOptions};

use crate::{compiler, source, uses_constant};

const VALUE: &str = include_str!("../fixtures/value.spvasm");

fn assemble(text: &str) -> Vec<u8> {
    assembler::create(None).assemble(text, AssemblerOptions::default()).unwrap().as_bytes().to_vec()
}

fn compile(bytes: &[u8], constants: &[(u32, u64)]) -> Result<Program, Error> {
    let constants = BTreeMap::from_iter(constants.iter().copied());
    compiler().compile(Input::Spirv { module: &Spirv::parse(bytes)?, constants: &constants }, "")
}

/// The caller is compiled for 32-bit pointers, and the module has 64-bit ones.
fn link_with_caller(module: &Program) -> Program {
    let caller = compiler().compile(source("int value(void); kernel void k(global int *out) { *out = value(); }"), "");
    compiler().link(&[&caller.unwrap(), module], "").unwrap()
}

#[test]
fn specialisation_reaches_initialisers() {
    let bytes = assemble(VALUE);
    let module = Spirv::parse(&bytes).unwrap();
    assert_eq!([module.constant_size(7), module.constant_size(0)], [Some(4), None]);
    assert!(uses_constant(&link_with_caller(&compile(&bytes, &[]).unwrap()), 70004));
    assert!(uses_constant(&link_with_caller(&compile(&bytes, &[(7, 80000)]).unwrap()), 80004));
}

#[test]
fn either_byte_order_is_read() {
    let swapped: Vec<_> = assemble(VALUE).chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    assert!(uses_constant(&link_with_caller(&compile(&swapped, &[]).unwrap()), 70004));
}

#[test]
fn faults_are_named() {
    for (old, new, reason) in [
        ("Physical64 OpenCL", "Logical GLSL450", "not an OpenCL kernel"),
        ("Capability Linkage", "Capability Pipes", "lacks the capability Pipes"),
        ("IAdd %given %four", "IAdd %sum %four", "nesting"),
        ("ReturnValue %result", "ReturnValue %lost", "is not a value"),
        ("ReturnValue %result", "ReturnValue %place", "wrong type"),
        ("OpFunctionEnd", "", "truncated"),
    ] {
        let error = compile(&assemble(&VALUE.replace(old, new)), &[]).unwrap_err();
        assert!(error.log.contains(reason), "{new}: {error}");
    }
    assert_eq!(Spirv::parse(b"kernel void k() {}").unwrap_err().kind, ErrorKind::InvalidInput);
}

#[test]
fn modes_and_decorations_are_honoured_or_refused() {
    let build = |annotation: &str| {
        let text = format!(
            "OpCapability Addresses OpCapability Kernel OpMemoryModel Physical64 OpenCL OpEntryPoint Kernel %k \"k\"
            {annotation} %void = OpTypeVoid %float = OpTypeFloat 32 %word = OpTypeInt 32 0 %zero = OpConstant %word 0
            %record = OpTypeStruct %float %whole = OpTypePointer CrossWorkgroup %record
            %part = OpTypePointer CrossWorkgroup %float %type = OpTypeFunction %void %whole
            %k = OpFunction %void None %type %p = OpFunctionParameter %whole %entry = OpLabel
            %at = OpAccessChain %part %p %zero %old = OpLoad %float %at %new = OpFAdd %float %old %old
            OpStore %at %new OpReturn OpFunctionEnd"
        );
        compile(&assemble(&text), &[]).map_or_else(|error| error.log, |program| program.ir_text(&compiler()).unwrap())
    };
    assert!(!build("").contains("volatile"));
    for (annotation, outcome) in [
        ("OpDecorate %p Volatile", "store.4.volatile"),
        ("OpMemberDecorate %record 0 Coherent", "store.4.volatile"),
        ("OpExecutionMode %k LocalSize 4 1 1 OpExecutionMode %k SubgroupsPerWorkgroup 4", "store.4 "),
        ("OpExecutionMode %k LocalSize 4 1 1 OpExecutionMode %k SubgroupsPerWorkgroup 2", "requires 2 sub-groups"),
        ("OpExecutionMode %k RoundingModeRTZ 32", "RoundingModeRTZ is not supported"),
        ("OpDecorate %new FPRoundingMode RTZ", "only a conversion"),
        ("OpMemberDecorate %record 0 Offset 4", "decoration Offset"),
    ] {
        assert!(build(annotation).contains(outcome), "{annotation}: {}", build(annotation));
    }
}

#[test]
fn a_sampler_of_another_type_is_refused() {
    let text = "OpCapability Addresses OpCapability Kernel OpCapability Linkage OpCapability ImageBasic
        OpMemoryModel Physical64 OpenCL OpDecorate %f LinkageAttributes \"f\" Export
        %void = OpTypeVoid %float = OpTypeFloat 32 %pair = OpTypeVector %float 2 %texel = OpTypeVector %float 4
        %image = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly %both = OpTypeSampledImage %image
        %type = OpTypeFunction %texel %image %pair %zero = OpConstant %float 0
        %f = OpFunction %texel None %type %in = OpFunctionParameter %image %at = OpFunctionParameter %pair
        %entry = OpLabel %paired = OpSampledImage %both %in %at
        %read = OpImageSampleExplicitLod %texel %paired %at Lod %zero
        OpReturnValue %read OpFunctionEnd";
    let error = compile(&assemble(text), &[]).unwrap_err();
    assert!(error.log.contains("has the wrong type"), "{error}");
}

#[test]
fn an_image_that_changes_its_type_in_memory_is_refused() {
    let (write, read) = ("OpImageWrite %out %at %colour", "%got = OpImageRead %texel %out %at OpStore %to %got");
    let cases = [
        ("2D 0 0 0 0 Unknown ReadOnly", "2D 0 0 0 0 Unknown WriteOnly", write),
        ("2D 0 0 0 0 Unknown WriteOnly", "2D 0 0 0 0 Unknown ReadOnly", read),
        ("3D 0 0 0 0 Unknown ReadOnly", "2D 0 0 0 0 Unknown ReadOnly", read),
        ("1D 0 0 0 0 Unknown WriteOnly", "2D 0 0 0 0 Unknown WriteOnly", write),
    ];
    for (given, used, access) in cases {
        let text = format!(
            "OpCapability Addresses OpCapability Kernel OpCapability ImageBasic
            OpMemoryModel Physical64 OpenCL OpEntryPoint Kernel %k \"k\"
            %void = OpTypeVoid %given = OpTypeImage %void {given} %used = OpTypeImage %void {used}
            %word = OpTypeInt 32 0 %pair = OpTypeVector %word 2 %float = OpTypeFloat 32 %texel = OpTypeVector %float 4
            %at = OpConstantNull %pair %colour = OpConstantNull %texel %place = OpTypePointer CrossWorkgroup %texel
            %pointer = OpTypePointer Function %used %type = OpTypeFunction %void %given %place
            %k = OpFunction %void None %type %in = OpFunctionParameter %given %to = OpFunctionParameter %place
            %entry = OpLabel %copy = OpVariable %pointer Function OpStore %copy %in %out = OpLoad %used %copy
            {access} OpReturn OpFunctionEnd"
        );
        let program = compiler().link(&[&compile(&assemble(&text), &[]).unwrap()], "").unwrap();
        let error = program.kernels()[0].typical_shader().unwrap_err();
        assert!(error.log.contains("uses argument 0 as an image of another type"), "{error}");
    }
}

#[test]
fn damage_is_never_an_internal_error() {
    let bytes = assemble(VALUE);
    let changed = |position: usize, change: u8| {
        let mut changed = bytes.clone();
        changed[position] ^= change;
        changed
    };
    for position in (0..bytes.len()).step_by(2) {
        for damaged in [bytes[..position].to_vec(), changed(position, 1), changed(position, 6)] {
            let log = compile(&damaged, &[]).err().map(|error| error.log).unwrap_or_default();
            assert!(!log.contains("internal compiler error"), "at {position}: {log}");
        }
    }
}
