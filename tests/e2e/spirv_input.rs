//! Kernel SPIR-V, and C++ for OpenCL, which becomes it.

use clvk_tests::sys::*;
use clvk_tests::{Arg, Cl, Program, tests};
use spirv_tools::assembler::{self, Assembler, AssemblerOptions};

tests!(
    aggregates_swap_in_a_loop,
    arithmetic_that_c_cannot_spell,
    packed_members_need_no_alignment,
    standard_instructions_are_the_built_ins,
    mangled_imports_are_the_built_ins,
    group_operations_of_sycl_need_no_listing,
    cxx_templates_and_classes,
    cxx_axes_past_the_third,
    a_cxx_error_has_its_place,
);

/// The kernel `k` has `body`, and takes a buffer of words, `%data`. `%at0` to `%at7` point into it, and `%in0` to
/// `%in3` are loaded. The module is 64-bit on every device.
fn build(cl: &Cl, annotations: &str, types: &str, body: &str) -> Program {
    let each = |count, line: fn(u32) -> String| (0..count).map(line).collect::<Vec<_>>().join("\n");
    let constants = each(8, |n| format!("%c{n} = OpConstant %int {n}"));
    let pointers = each(8, |n| format!("%at{n} = OpPtrAccessChain %pointer %data %c{n}"));
    let loads = each(4, |n| format!("%in{n} = OpLoad %int %at{n}"));
    let text = format!(
        "OpCapability Addresses\nOpCapability Kernel\nOpCapability Int8\nOpCapability Linkage
         OpMemoryModel Physical64 OpenCL
         OpEntryPoint Kernel %k \"k\"
         {annotations}
         %void = OpTypeVoid\n%bool = OpTypeBool\n%int = OpTypeInt 32 0\n%float = OpTypeFloat 32
         %pointer = OpTypePointer CrossWorkgroup %int
         %signature = OpTypeFunction %void %pointer
         {constants}\n{types}
         %k = OpFunction %void None %signature
         %data = OpFunctionParameter %pointer
         %entry = OpLabel
         {pointers}\n{loads}\n{body}
         OpReturn\nOpFunctionEnd"
    );
    let module = assembler::create(None).assemble(&text, AssemblerOptions::default()).unwrap();
    let program = cl.try_program_from_il(module.as_bytes()).unwrap();
    assert_eq!(program.try_build(""), Ok(()), "{}", program.log());
    program
}

fn run(cl: &Cl, program: &Program, input: [i32; 4]) -> Vec<i32> {
    let data = cl.buffer(&[input, [0; 4]].concat());
    cl.run(program, "k", 1, &[Arg::Buffer(&data)]);
    cl.read(&data)
}

fn aggregates_swap_in_a_loop() {
    let cl = Cl::open();
    let types = "%row = OpTypeArray %int %c2\n%record = OpTypeStruct %bool %row\n%nothing = OpConstantNull %record";
    let body = "%first = OpCompositeInsert %record %in0 %nothing 1 1
                %second = OpCompositeInsert %record %in1 %first 1 0
                OpBranch %loop
                %loop = OpLabel
                %a = OpPhi %record %first %entry %b %loop
                %b = OpPhi %record %second %entry %a %loop
                %turn = OpPhi %int %c0 %entry %next %loop
                %next = OpIAdd %int %turn %c1
                %again = OpULessThan %bool %turn %in2
                OpBranchConditional %again %loop %done
                %done = OpLabel
                %a0 = OpCompositeExtract %int %a 1 0
                %a1 = OpCompositeExtract %int %a 1 1
                %b0 = OpCompositeExtract %int %b 1 0
                OpStore %at4 %a0\nOpStore %at5 %a1\nOpStore %at6 %b0";
    let program = build(&cl, "", types, body);
    assert_eq!(run(&cl, &program, [5, 9, 2, 0])[4..7], [0, 5, 9]);
    assert_eq!(run(&cl, &program, [5, 9, 3, 0])[4..7], [9, 5, 0]);
}

/// A lone work-item finds its `next` value a whole sub-group further on, and its `previous` one as far back.
fn group_operations_of_sycl_need_no_listing() {
    let cl = Cl::open();
    let annotations = "OpCapability SubgroupShuffleINTEL\nOpCapability GroupUniformArithmeticKHR
                       OpDecorate %lanes BuiltIn SubgroupMaxSize";
    let types = "%input = OpTypePointer Input %int\n%lanes = OpVariable %input Input";
    let body = "%size = OpLoad %int %lanes
                %own = OpSubgroupShuffleDownINTEL %int %in0 %in1 %c0
                %next = OpSubgroupShuffleDownINTEL %int %in0 %in1 %size
                %previous = OpSubgroupShuffleUpINTEL %int %in2 %in3 %size
                %product = OpGroupIMulKHR %int %c2 ExclusiveScan %in3
                OpStore %at4 %own\nOpStore %at5 %next\nOpStore %at6 %previous\nOpStore %at7 %product";
    assert_eq!(run(&cl, &build(&cl, annotations, types, body), [5, 6, 7, 8])[4..], [5, 6, 7, 1]);
}

fn arithmetic_that_c_cannot_spell() {
    let cl = Cl::open();
    let body = "%modulo = OpSMod %int %in0 %in1
                %sum = OpIAddCarry %pair %in0 %in0
                %carry = OpCompositeExtract %int %sum 1
                %product = OpSMulExtended %pair %in0 %in1
                %high = OpCompositeExtract %int %product 1
                %x = OpConvertSToF %float %in0
                %y = OpConvertSToF %float %in1
                %real = OpFMod %float %x %y
                %whole = OpConvertFToS %int %real
                %z = OpBitcast %float %in2
                %less = OpFUnordLessThan %bool %x %z
                %flag = OpSelect %int %less %c1 %c0
                OpStore %at3 %flag\nOpStore %at4 %modulo\nOpStore %at5 %carry\nOpStore %at6 %high\nOpStore %at7 %whole";
    let program = build(&cl, "", "%pair = OpTypeStruct %int %int", body);
    let [nan, seven] = [f32::NAN, 7.0].map(|float| float.to_bits() as i32);
    assert_eq!(run(&cl, &program, [-7, 3, nan, 0])[3..], [1, 2, 1, -1, 2]);
    assert_eq!(run(&cl, &program, [7, -3, seven, 0])[3..], [0, -2, 0, -1, -2]);
    assert_eq!(run(&cl, &program, [-6, -3, seven, 0])[3..], [1, 0, 1, 0, 0]);
}

fn packed_members_need_no_alignment() {
    let cl = Cl::open();
    let types =
        "%char = OpTypeInt 8 0\n%packed = OpTypeStruct %char %int\n%records = OpTypePointer CrossWorkgroup %packed";
    let body = "%first = OpBitcast %records %data
                %member = OpPtrAccessChain %pointer %first %in3 %c1
                %value = OpLoad %int %member
                OpStore %at4 %value";
    let program = build(&cl, "OpDecorate %packed CPacked", types, body);
    assert_eq!(run(&cl, &program, [0x0302_0100, 0x0706_0504, 0x0b0a_0908, 1])[4], 0x0908_0706);
}

/// Signs, operand order and rounding modes are where a name could be mapped wrongly.
fn standard_instructions_are_the_built_ins() {
    let calls = "abs(I) abs(U) abs_diff(I,J) abs_diff(U,V) add_sat(I,J) add_sat(U,V) sub_sat(I,J) sub_sat(U,V) hadd(I,J)
        hadd(U,V) rhadd(I,J) rhadd(U,V) clamp(I,-5,5) clamp(U,1u,9u) clz(I) ctz(I) popcount(I) rotate(I,J) min(I,J) min(U,V)
        max(I,J) max(U,V) mul_hi(I,J) mul_hi(U,V) mad_hi(I,J,I) mad_hi(U,V,U) mad_sat(I,J,I) mad_sat(U,V,U) mul24(I>>9,J>>9)
        mad24(U>>9,V>>9,U) upsample(S.lo,as_ushort2(J.x)) upsample(as_ushort2(I.y),as_ushort2(J.x)) bitselect(I,J,I>>3)
        select(F,G,I) select(F,G,U) shuffle(F,V) shuffle2(I,J,V) fmax(F,G) max(F,G) min(F,G) clamp(F,-1.0f,1.0f) mix(F,G,0.5f)
        step(F,G) sign(F) fmod(F,G) copysign(F,G) ldexp(F,J>>29) pown(F,J>>29) ilogb(F) nan(U) floor(F) sqrt(fabs(F))
        (frexp(F,&e),e) (remquo(F,G,&e),e) (modf(F,&f),f) fract(F,&f) isnan(F/G) isless(F,G) islessgreater(F,G) signbit(F)
        (int2)(any(I)) (int2)(all(I)) cross(F.xyxy,G.yxxy).zx convert_int2_rtn(F) convert_int2_rtp(F) convert_uint2_sat(I)
        convert_int2_sat(U) convert_float2_rtz(U) convert_float2_rtn(I) convert_int2(convert_uchar2_sat_rte(F))
        vload2(1,data+1) vload3(1,data).yz vload_half2(3,(global_half)data) vloada_half3(1,(global_half)data).yz
        (vstore_half2_rtp(F/3,1,(half*)&e),e) (vstore2(J,0,(int*)&e),e)";
    let cl = Cl::open();
    cl.require("cl_ext_cxx_for_opencl");
    let calls: Vec<_> = calls.split_whitespace().collect();
    let statements: String = calls.iter().map(|call| format!("*out++ = as_int2(({call}));\n")).collect();
    let source = format!(
        "typedef global half *global_half;
         kernel void k(global int *data, global int2 *out) {{
             int2 I = vload2(0, data), J = vload2(1, data), e = 0;
             uint2 U = as_uint2(I), V = as_uint2(J);
             short4 S = as_short4(I);
             float2 F = as_float2(vload2(2, data)), G = as_float2(vload2(3, data)), f;
             {statements}
         }}"
    );
    let floats = [-2.75f32, 300.5, 1.5, -7.25].map(|float| float.to_bits() as i32);
    let data = cl.buffer(&[[-0x1234_5679, 0x7654_3211, 0x6000_0003, -0x3fff_fffe], floats].concat());
    let [direct, translated] = ["-cl-std=CL3.0", "-cl-std=CLC++"].map(|options| {
        let out = cl.buffer(&vec![[0i32; 2]; calls.len()]);
        cl.run(&cl.build(&source, options), "k", 1, &[Arg::Buffer(&data), Arg::Buffer(&out)]);
        cl.read::<[i32; 2]>(&out)
    });
    assert_eq!(direct[0], [0x1234_5679, 0x7654_3211]);
    for (index, call) in calls.iter().enumerate() {
        assert_eq!(translated[index], direct[index], "{call}");
    }
}

fn mangled_imports_are_the_built_ins() {
    let cl = Cl::open();
    let annotations = r#"OpDecorate %dot LinkageAttributes "_Z20dot_4x8packed_su_intjj" Import
                         OpDecorate %signed LinkageAttributes "_Z3minDv2_iS_" Import
                         OpDecorate %unsigned LinkageAttributes "_Z3minDv2_jS_" Import"#;
    let import = |name, ty| {
        format!(
            "%{name} = OpFunction %{ty} None %of_{ty}s\n%{name}_a = OpFunctionParameter %{ty}
         %{name}_b = OpFunctionParameter %{ty}\nOpFunctionEnd\n"
        )
    };
    let types = "%pair = OpTypeVector %int 2
                 %of_ints = OpTypeFunction %int %int %int
                 %of_pairs = OpTypeFunction %pair %pair %pair\n";
    let types = [types, &import("dot", "int"), &import("signed", "pair"), &import("unsigned", "pair")].concat();
    let body = "%product = OpFunctionCall %int %dot %in0 %in1
                %a = OpCompositeConstruct %pair %in0 %in0
                %b = OpCompositeConstruct %pair %in1 %in1
                %low = OpFunctionCall %pair %signed %a %b
                %small = OpFunctionCall %pair %unsigned %a %b
                %low_y = OpCompositeExtract %int %low 1
                %small_y = OpCompositeExtract %int %small 1
                OpStore %at4 %product\nOpStore %at5 %low_y\nOpStore %at6 %small_y";
    assert_eq!(run(&cl, &build(&cl, annotations, &types, body), [-2, 200, 0, 0])[4..7], [-400, -2, 200]);
}

fn cxx_templates_and_classes() {
    let cl = Cl::open();
    cl.require("cl_ext_cxx_for_opencl");
    let source = "static_assert(__OPENCL_VERSION__ >= 300);
                  template <class T> struct Sum {
                      T total = START;
                      Sum &operator+=(const T &value) { total += value; return *this; }
                  };
                  kernel void k(global int *data) {
                      Sum<int> sum;
                      auto square = [&](int index) { return data[index] * data[index]; };
                      for (int index = 0; index < 4; index++) sum += square(index);
                      data[4] = max(sum.total, 0) + get_global_size(0);
                  }";
    assert_eq!(run(&cl, &cl.build(source, "-cl-std=CLC++ -D START=100"), [1, 2, 3, 4])[4], 131);
}

fn cxx_axes_past_the_third() {
    let cl = Cl::open();
    cl.require("cl_ext_cxx_for_opencl");
    let source = "kernel void k(global int *data) {
                      data[1 + get_global_id(0)] = get_global_size(data[0]) * 10 + get_global_id(data[0]);
                  }";
    let data = cl.buffer(&[3, 0, 0]);
    cl.run(&cl.build(source, "-cl-std=CLC++"), "k", 2, &[Arg::Buffer(&data)]);
    assert_eq!(cl.read::<i32>(&data), [3, 10, 10]);
}

fn a_cxx_error_has_its_place() {
    let cl = Cl::open();
    let program = cl.program("kernel void k() {\n  missing<int>();\n}");
    assert_eq!(program.try_build("-cl-std=CLC++2021"), Err(CL_BUILD_PROGRAM_FAILURE));
    let expected =
        if cl.supports("cl_ext_cxx_for_opencl") { "<source>:2:3: error" } else { "needs clang and llvm-spirv" };
    assert!(program.log().contains(expected), "{}", program.log());
}
