//! What builds must launch, and a launch within the reported limits must work.

use clvk_tests::sys::*;
use clvk_tests::{Arg, Cl, Image, Range, tests};
use spirv_tools::assembler::{self, Assembler, AssemblerOptions};

tests!(an_image_is_chosen_at_run_time, a_buffer_image_has_zeros_around_it);
tests!(all_of_local_memory_is_usable, a_huge_private_array_launches);
tests!([Physical, Android7]: variables_that_can_never_fit_are_refused_at_the_build);
tests!([Android7]: large_buffers_share_the_bindings);

/// Only SPIR-V can say this. One image is selected, and the other passes through a private array.
fn an_image_is_chosen_at_run_time() {
    let cl = Cl::open();
    let text = "OpCapability Addresses OpCapability Kernel OpCapability ImageBasic OpCapability LiteralSampler
        OpCapability Int64 OpMemoryModel Physical64 OpenCL OpEntryPoint Kernel %k \"k\" %ids
        OpDecorate %ids BuiltIn GlobalInvocationId
        %void = OpTypeVoid %bool = OpTypeBool %int = OpTypeInt 32 0 %long = OpTypeInt 64 0 %float = OpTypeFloat 32
        %int2 = OpTypeVector %int 2 %long3 = OpTypeVector %long 3
        %float2 = OpTypeVector %float 2 %float4 = OpTypeVector %float 4
        %zero = OpConstant %int 0 %one = OpConstant %int 1 %two = OpConstant %int 2
        %level = OpConstant %float 0 %half = OpConstant %float 0.5 %centre = OpConstantComposite %float2 %half %half
        %input = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly %output = OpTypeImage %void 2D 0 0 0 0 Unknown WriteOnly
        %sampler = OpTypeSampler %sampled = OpTypeSampledImage %input
        %linear = OpConstantSampler %sampler ClampToEdge 0 Linear
        %outputs = OpTypeArray %output %two %to_outputs = OpTypePointer Function %outputs
        %to_output = OpTypePointer Function %output %to_ids = OpTypePointer Input %long3
        %ids = OpVariable %to_ids Input %type = OpTypeFunction %void %input %input %output %output
        %k = OpFunction %void None %type %a = OpFunctionParameter %input %b = OpFunctionParameter %input
        %even = OpFunctionParameter %output %odd = OpFunctionParameter %output
        %entry = OpLabel %table = OpVariable %to_outputs Function
        %first = OpAccessChain %to_output %table %zero OpStore %first %even
        %second = OpAccessChain %to_output %table %one OpStore %second %odd
        %id3 = OpLoad %long3 %ids %id = OpCompositeExtract %long %id3 0 %i = OpUConvert %int %id
        %is_early = OpULessThan %bool %i %two %in = OpSelect %input %is_early %a %b
        %both = OpSampledImage %sampled %in %linear %texel = OpImageSampleExplicitLod %float4 %both %centre Lod %level
        %parity = OpUMod %int %i %two %entry_at = OpAccessChain %to_output %table %parity %out = OpLoad %output %entry_at
        %x = OpUDiv %int %i %two %at = OpCompositeConstruct %int2 %x %zero
        OpImageWrite %out %at %texel OpReturn OpFunctionEnd";
    let module = assembler::create(None).assemble(text, AssemblerOptions::default()).unwrap();
    let program = cl.try_program_from_il(module.as_bytes()).unwrap();
    assert_eq!(program.try_build(""), Ok(()), "{}", program.log());
    let image = |texels: &[f32]| cl.image(CL_MEM_OBJECT_IMAGE2D, (CL_R, CL_FLOAT), [texels.len(), 1, 1], texels);
    let images = [image(&[10.0]), image(&[20.0; 3]), image(&[0.0; 2]), image(&[0.0; 2])];
    cl.run(&program, "k", 4, &images.each_ref().map(Arg::Image));
    assert_eq!([&images[2], &images[3]].map(|it| cl.read_image::<f32>(it)), [[10.0, 20.0]; 2]);
}

fn a_buffer_image_has_zeros_around_it() {
    let cl = Cl::open();
    let program = cl.build(
        "kernel void run(read_only image1d_buffer_t in, write_only image1d_buffer_t out, global int4 *seen) {
             int at = (int)get_global_id(0) - 1;
             seen[at + 1] = read_imagei(in, at);
             write_imagei(out, at, (int4)(7));
         }",
        "",
    );
    let (source, target, seen) = (cl.buffer(&[9i32; 16]), cl.buffer(&[1i32; 16]), cl.buffer(&[-1i32; 16]));
    let [input, output] = [&source, &target].map(|buffer| {
        let shape = cl_image_desc { buffer: buffer.raw(), ..Image::shape(CL_MEM_OBJECT_IMAGE1D_BUFFER, [2, 1, 1]) };
        cl.try_blank_image(CL_MEM_READ_WRITE, (CL_RGBA, CL_SIGNED_INT32), &shape).unwrap()
    });
    cl.run(&program, "run", 4, &[Arg::Image(&input), Arg::Image(&output), Arg::Buffer(&seen)]);
    assert_eq!(cl.read::<[i32; 4]>(&seen), [[0; 4], [9; 4], [9; 4], [0; 4]]);
    assert_eq!(cl.read::<[i32; 4]>(&target), [[7; 4], [7; 4], [1; 4], [1; 4]]);
}

/// A variable and three arguments take exactly the device's size, over more groups than one dispatch has room for.
fn all_of_local_memory_is_usable() {
    const GROUPS: usize = 1500;
    let cl = Cl::open();
    let program = cl.build(
        "kernel void run(global uint *out, local uint *a, local uchar *b, local uchar *c, uint last) {
             local uint count;
             uint i = get_local_id(0), group = get_group_id(0);
             count = 0, a[i] = group, b[i] = i + 1, c[last - i] = i + 5;
             barrier(CLK_LOCAL_MEM_FENCE);
             atomic_inc(&count);
             barrier(CLK_LOCAL_MEM_FENCE);
             out[get_global_id(0)] = a[2 - i] << 16 | count << 8 | (i ? b[2 - i] : (group & 1 ? b + 1 : c + last)[0]);
         }",
        "",
    );
    let offered = cl.device_info::<u64>(CL_DEVICE_LOCAL_MEM_SIZE) as usize;
    assert!(offered >= 32 << 10);
    // The smaller total is all that some phones really have.
    for total in [offered, 16 << 10] {
        let (out, rest, mut kernel) = (cl.buffer(&[0u32; 3 * GROUPS]), total - 4 - 12 - 3, program.kernel("run"));
        let locals = [12, 3, rest].map(Arg::Local);
        kernel.set_args(
            &[Arg::Buffer(&out)].into_iter().chain(locals).chain([Arg::value(rest as u32 - 1)]).collect::<Vec<_>>(),
        );
        assert_eq!(kernel.work_group_info::<u64>(CL_KERNEL_LOCAL_MEM_SIZE), total as u64);
        cl.queue.try_launch(&kernel, Range::grouped([3 * GROUPS], [3]), &[]).unwrap();
        let expected = |group: u32| [if group & 1 == 1 { 2 } else { 5 }, 2, 1].map(|byte| group << 16 | 3 << 8 | byte);
        assert_eq!(cl.read::<[u32; 3]>(&out), Vec::from_iter((0..GROUPS as u32).map(expected)));
    }
}

fn variables_that_can_never_fit_are_refused_at_the_build() {
    let cl = Cl::open();
    let helper = "int f(global int *p) { int a[2 << 20]; a[*p] = 1; return a[p[1]]; }";
    let source = |body: &str| format!("{helper} kernel void run(global int *p) {{ {body}; }}");
    for (body, space) in
        [("local int a[1 << 20]; a[*p] = 1; *p = a[p[1]]", "local"), ("*p = f(p) + f(p + 1)", "private")]
    {
        let (program, reason) = (cl.program(source(body)), format!("bytes of {space} memory, and the limit is"));
        assert_eq!(program.try_build(""), Err(CL_BUILD_PROGRAM_FAILURE));
        assert!(program.log().contains(&reason), "{}", program.log());

        // The program's other kernels are still of use.
        let (program, out) = (cl.build(source(body) + "kernel void other() {}", ""), cl.buffer(&[0; 3]));
        assert!(program.log().contains(&reason), "{}", program.log());
        let mut kernel = program.kernel("run");
        kernel.set_args(&[Arg::Buffer(&out)]);
        assert_eq!(cl.queue.try_launch(&kernel, 1, &[]).err(), Some(CL_OUT_OF_RESOURCES));
    }
    assert_eq!(
        cl.build(source("local int a[1 << 20]; if (sizeof *p > 4) *p = a[*p]"), "").log().matches("limit").count(),
        0
    );
    let grouped = cl.program(format!(
        "{helper} kernel __attribute__((reqd_work_group_size(128, 1, 1))) void run(global int *p) {{ *p = f(p); }}"
    ));
    assert_eq!(grouped.try_build(""), Err(CL_BUILD_PROGRAM_FAILURE));
    assert!(grouped.log().contains("requires work-groups of [128, 1, 1]"), "{}", grouped.log());
}

fn a_huge_private_array_launches() {
    let cl = Cl::open();
    let source = "kernel void run(global uint *values) {
        uint i = get_global_id(0), at = values[i];
        uint words[WORDS];
        for (uint k = 0; k < 4; k++) words[(at + k * (WORDS / 4)) % WORDS] = i + k;
        ((uchar *)words)[4 * at + 3] = 1;
        values[i] = words[at] + words[values[i] + WORDS / 2];
    }";
    for (words, count) in [(64 << 10, 512), (3 << 20, 5)] {
        let (values, mut kernel) =
            (cl.buffer(&vec![9u32; count]), cl.build(source, &format!("-DWORDS={words}")).kernel("run"));
        kernel.set_args(&[Arg::Buffer(&values)]);
        let group = kernel.work_group_info::<usize>(CL_KERNEL_WORK_GROUP_SIZE);
        let range = if count % group == 0 { Range::grouped([count], [group]) } else { count.into() };
        cl.queue.try_launch(&kernel, range, &[]).unwrap();
        assert_eq!(cl.read::<u32>(&values), Vec::from_iter((0..count as u32).map(|i| (1 << 24) + 2 * i + 2)));
    }
}

/// Apart, either set needs more than the device's four bindings of 128 MiB.
fn large_buffers_share_the_bindings() {
    let cl = Cl::open();
    for (count, bytes) in [(3u32, 129usize << 20), (5, 65 << 20)] {
        assert!(u64::from(count) * bytes as u64 <= cl.device_info(CL_DEVICE_GLOBAL_MEM_SIZE));
        let parameters: String = (0..count).map(|n| format!(", global uint *b{n}")).collect();
        let sum: String = (1..count).map(|n| format!("b0[at] += b{n}[at];")).collect();
        let program = cl.build(format!("kernel void run(uint at{parameters}) {{ {sum} }}"), "");
        let buffers: Vec<_> = (0..count).map(|_| cl.try_allocate(0, bytes).unwrap()).collect();
        (0..).zip(&buffers).for_each(|(n, buffer)| cl.queue.try_write(buffer, bytes - 4, &[1u32 << n]).unwrap());
        let args = [Arg::value(bytes as u32 / 4 - 1)].into_iter().chain(buffers.iter().map(Arg::Buffer));
        cl.run(&program, "run", 1, &args.collect::<Vec<_>>());
        assert_eq!(cl.queue.try_read::<u32>(&buffers[0], bytes - 4, 1).unwrap(), [(1 << count) - 1]);
    }
}
