//! The shape of the SPIR-V, where speed depends on it.

use clvk_compiler_bridge::{
    Coarsening, Compiler, Grid, Halvings, HostServices, Optimisations, Shader, Target, Tuning, Variant,
};
use rspirv::grammar::INSTRUCTION_TABLE;
use rspirv::spirv::{MemorySemantics, Op, StorageClass};

use crate::{compiler, source, variant};

pub struct Code(rspirv::dr::Module);

impl Code {
    pub fn of(text: &str, local_size: [u32; 3], coarsening: Coarsening) -> Self {
        let program = compiler().build(source(text), "").unwrap();
        let kernel = &program.kernels()[0];
        let variant = Variant { local_size, grid: Grid { coarsening, ..Grid::default() }, ..variant(kernel) };
        Self::new(kernel.shader(&variant).unwrap())
    }

    pub fn new(shader: Shader) -> Self {
        Self(rspirv::dr::load_words(shader.spirv).unwrap())
    }

    fn count(&self, op: Op) -> usize {
        self.0.all_inst_iter().filter(|inst| inst.class.opcode == op).count()
    }

    /// `what` is an instruction, or the storage class of the accesses to count.
    pub fn count_named(&self, what: &str) -> usize {
        let named = |name| INSTRUCTION_TABLE.iter().find(|it| it.opname == name).expect("an instruction's name");
        match what.strip_prefix("Op") {
            Some(name) => self.count(named(name).opcode),
            None => self.accesses(what.parse().expect("a storage class")),
        }
    }

    /// How many element pointers are made into memory of this class.
    fn accesses(&self, class: StorageClass) -> usize {
        let is_of_class =
            |ty| self.0.types_global_values.iter().any(|it| it.result_id == ty && it.operands[0] == class.into());
        self.0
            .all_inst_iter()
            .filter(|inst| inst.class.opcode == Op::AccessChain && is_of_class(inst.result_type))
            .count()
    }
}

/// SPIR-V 1.0 has storage buffers in this class.
const BUFFERS: StorageClass = StorageClass::Uniform;

#[test]
fn only_an_address_that_may_be_misaligned_is_tested() {
    let tests = |offset: &str, known_zeros| {
        let text = format!(
            "kernel void k(global float4 *out, global uchar *in, int pitch, int start) {{
                 int x = get_global_id(0), y = get_global_id(1);
                 *out = *(global float4 *)(in + {offset});
             }}"
        );
        let kernel = &compiler().build(source(&text), "").unwrap().kernels()[0].clone();
        let shader = kernel.shader(&Variant { known_zeros, ..variant(kernel) }).unwrap();
        Code::new(shader).count(Op::BranchConditional)
    };
    assert_eq!([tests("16 * x", 0), tests("(x & ~15)", 0), tests("x", 0)], [0, 0, 1]);
    let row = "y * pitch + 16 * x + start";
    assert_eq!([tests(row, 0b11), tests(row, 0b01)], [0, 1]);
}

#[test]
fn neighbouring_loads_of_a_loop_join_where_an_offset_allows() {
    let text = "kernel void k(global float *out, global char *in, int start, int count) {
        global float *p = (global float *)(in + start);
        float sum = 0;
        _Pragma(\"unroll 1\") for (int i = 0; i < count; i++, p += 8)
            sum += p[0] * p[1] + p[2] * p[3];
        *out = sum;
    }";
    let kernel = &compiler().build(source(text), "").unwrap().kernels()[0].clone();
    let accesses = |start| {
        let known_zeros = kernel.usage().unwrap().known_zeros(|_| start);
        let shader = kernel.shader(&Variant { known_zeros, ..variant(kernel) }).unwrap();
        Code::new(shader).accesses(BUFFERS)
    };
    assert_eq!([accesses(32), accesses(4)], [2, 5]);
}

#[test]
fn an_indexed_struct_argument_is_not_copied() {
    let text = "typedef struct { float at[1024]; } Table;
                float get(Table table, int i) { return table.at[i]; }
                kernel void k(global float *out, Table table) { *out = get(table, out[1]); }";
    let shader = compiler().build(source(text), "").unwrap().kernels()[0].typical_shader().unwrap();
    assert_eq!(Code::new(shader).count(Op::Store), 1);
}

#[test]
fn shared_work_items_store_bytes_as_a_word() {
    let text =
        "kernel void k(global uchar *out, global uchar *in) { out[get_global_id(0)] = in[get_global_id(0)] / 2; }";
    assert_eq!(Code::of(text, [64, 1, 1], Coarsening::None).count(Op::AtomicAnd), 1);
    let shared = Code::of(text, [64, 1, 1], Coarsening::Even);
    assert_eq!((shared.count(Op::AtomicAnd), shared.accesses(BUFFERS)), (0, 2));
}

#[test]
fn work_items_that_share_an_invocation_share_a_loops_loads() {
    let text = "kernel void k(global float *out, global float *in, int n) {
        int x = get_global_id(0), y = get_global_id(1);
        #pragma unroll 1
        for (int i = 0; i < n; i++) out[y * n + x] += in[i * n + x] * (y + i);
    }";
    // Each sum is loaded and stored once, outside the loop.
    assert_eq!(Code::of(text, [8, 8, 1], Coarsening::None).accesses(BUFFERS), 2 + 1);
    assert_eq!(Code::of(text, [8, 8, 1], Coarsening::Even).accesses(BUFFERS), 4 * 2 + 1);
}

#[test]
fn a_coarsened_group_has_fewer_invocations_and_no_more_barriers() {
    let text = "kernel void k(global int *out) {
        local int sums[128];
        int own = get_local_id(0);
        sums[own] = out[get_global_id(0)];
        for (int reach = 64; reach > 0; reach /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (own < reach) sums[own] += sums[own + reach];
        }
        if (own == 0) out[get_global_id(0)] = sums[0];
    }";
    let kernel = &compiler().build(source(text), "").unwrap().kernels()[0].clone();
    let shape = |is_crowded| {
        let tuning = Some(Tuning { least_shared_percent: 25, ..Tuning::default() });
        let variant = Variant {
            local_size: [128, 1, 1],
            grid: Grid { is_crowded, ..Grid::default() },
            tuning,
            ..variant(kernel)
        };
        let code = Code(rspirv::dr::load_words(kernel.shader(&variant).unwrap().spirv).unwrap());
        (code.0.execution_modes[0].operands[2].unwrap_literal_bit32(), code.count(Op::ControlBarrier))
    };
    assert_eq!([shape(false), shape(true)], [(128, 7), (64, 7)]);
}

#[test]
fn a_choice_among_evenly_spaced_shifts_is_one_shift() {
    let selections = |last: &str| {
        let text = format!(
            "kernel void k(global uint *out, uint a, uint b) {{
                 uint n = *out & 3;
                 *out = n == 0 ? b : n == 1 ? a >> 24 | b << 8 : n == 2 ? a >> 16 | b << 16 : {last};
             }}"
        );
        let kernel = &compiler().build(source(&text), "").unwrap().kernels()[0].clone();
        Code(rspirv::dr::load_words(kernel.shader(&variant(kernel)).unwrap().spirv).unwrap()).count(Op::Select)
    };
    assert_eq!([selections("a >> 8 | b << 24"), selections("a >> 9 | b << 23")], [0, 3]);
}

#[test]
fn merged_groups_keep_one_copy_of_a_tile_that_they_share() {
    let merged = |second: &str, along| {
        let text = format!(
            "kernel void k(global float *out, global float *in, int n) {{
                 local float rows[8][8], columns[8][8];
                 int x = get_global_id(0), y = get_global_id(1), u = get_local_id(0), v = get_local_id(1);
                 float sum = 0;
                 for (int i = 0; i < n; i += 8) {{
                     rows[v][u] = in[y * n + i + u];
                     columns[v][u] = in[{second}];
                     barrier(CLK_LOCAL_MEM_FENCE);
                     for (int j = 0; j < 8; j++) sum += rows[v][j] * columns[j][u];
                     barrier(CLK_LOCAL_MEM_FENCE);
                 }}
                 out[y * n + x] = sum;
             }}"
        );
        let kernel = &compiler().build(source(&text), "").unwrap().kernels()[0].clone();
        let tuning = Some(Tuning { least_shared_percent: 25, ..Tuning::default() });
        let grid = Grid { halvings: Halvings { along, in_all: 2 }, ..Grid::default() };
        let shader = kernel.shader(&Variant { local_size: [8, 8, 1], grid, tuning, ..variant(kernel) }).unwrap();
        (shader.halvings, shader.local_bytes / 256)
    };
    assert_eq!(merged("(i + v) * n + x", [2, 2]), ([1, 1, 0], 2 + 2));
    assert_eq!(merged("(i + v) * n + x", [2, 0]), ([2, 0, 0], 1 + 4));
    // Groups in a column then have nothing in common.
    assert_eq!(merged("(i + y) * n + x", [0, 2]), ([0, 0, 0], 1 + 1));
}

#[test]
fn only_the_sums_among_much_logic_go_to_the_multiplier() {
    let products = |step: &str| {
        let text = format!(
            "kernel void k(global uint *out, uint a, uint b) {{
                 uint c = out[get_global_id(0)];
                 _Pragma(\"unroll\") for (int i = 1; i <= 24; i++) {{ {step} }}
                 *out = a ^ b ^ c;
             }}"
        );
        let kernel = &compiler().build(source(&text), "").unwrap().kernels()[0].clone();
        let tuning = Some(Tuning { adds_in_multiplier: true, ..Tuning::default() });
        let shader = kernel.shader(&Variant { tuning, ..variant(kernel) }).unwrap();
        Code(rspirv::dr::load_words(shader.spirv).unwrap()).count(Op::IMul)
    };
    // The first sum adds an argument, and stays.
    assert_eq!(products("a += c ^ b >> 3; b ^= a << 5; c ^= b >> i;"), 23);
    assert_eq!(products("a += c ^ b >> 3; b ^= out[a]; c ^= b >> i;"), 0);
}

#[test]
fn a_switch_past_the_limit_of_spirv_becomes_two() {
    let cases: String = (0..17_000).map(|case| format!("case {}:", 3 * case)).collect();
    let text = format!("kernel void k(global int *out, int n) {{ switch (n) {{ {cases} *out = 1; }} }}");
    assert_eq!(Code::of(&text, [1; 3], Coarsening::None).count(Op::Switch), 2);
}

#[test]
fn many_exits_and_tangled_labels_give_code_in_proportion() {
    let exit = |line: usize, _| format!("a += p[a]; if (a == {line}) {{ p[b] = a; b += 3; break; }}");
    let label = |line: usize, count: usize| format!("l{line}: a += p[a]; if (a & 1) goto l{};", line * 37 % count);
    for statement in [exit, label] {
        let words = |count: usize| {
            let body: String = (0..count).map(|line| statement(line, count)).collect();
            let text =
                format!("kernel void k(global uint *p, uint a, uint b) {{ while (a < b) {{ {body} }} *p = b; }}");
            compiler().build(source(&text), "").unwrap().kernels()[0].typical_shader().unwrap().spirv.len()
        };
        let (small, large) = (words(100), words(500));
        assert!(large < 6 * small, "{small} words grew to {large}");
    }
}

/// A driver that caps the iterations of loops gets none that runs once, and so no such break.
#[test]
fn calls_leave_a_subroutine_by_a_break() {
    let call = |n: usize| format!("if (p[{n}]) {{ if (p[v.s0]) v = f(v, p + {n}); v.s{} += p[v.s1]; }}", n % 8);
    let text = format!(
        "uint8 f(uint8 v, global uint *p) {{ return v.s12345670 * *p; }}
         kernel void k(global uint *p, uint8 v) {{ {} vstore8(v, 0, p); }}",
        (0..40).map(call).collect::<String>()
    );
    let [with, without] = [false, true].map(|is_capped| {
        let mut target = Target::default();
        (target.tuning.skipped, target.faults.caps_loop_iterations) = (Optimisations::INLINE, is_capped);
        let program = Compiler::new(target, HostServices::default()).build(source(&text), "").unwrap();
        Code(rspirv::dr::load_words(program.kernels()[0].typical_shader().unwrap().spirv).unwrap()).count(Op::Phi)
    });
    assert!(3 * with < without, "{with} phis, and {without} with no break");
}

#[test]
fn a_function_with_a_dead_call_of_an_undefined_one_is_no_subroutine() {
    let builds = |mode: u32| {
        let text = format!(
            "int missing(int);
             int pick(int x, int mode) {{ return mode == 3 ? missing(x) : x + 1; }}
             kernel void k(global int *p) {{ p[0] = pick(p[1], 1) + pick(p[2], {mode}); }}"
        );
        let mut target = Target::default();
        target.tuning.skipped = Optimisations::INLINE;
        Compiler::new(target, HostServices::default()).build(source(&text), "").is_ok()
    };
    assert_eq!([builds(2), builds(3)], [true, false]);
}

/// The build would otherwise optimise every kernel that has a deep call graph, only to count its variables.
#[test]
fn variables_that_only_many_copies_make_too_large_are_refused_with_the_shader() {
    let text = format!(
        "int f(global int *p) {{ int a[50000]; a[*p] = 1; return a[p[1]]; }}
         kernel void k(global int *p) {{ {} }}",
        "*p = f(p);".repeat(100)
    );
    let program = compiler().build(source(&text), "").unwrap();
    let error = program.kernels()[0].typical_shader().err().unwrap();
    assert!(error.log.contains("needs 20000000 bytes of private memory"), "{}", error.log);
}

#[test]
fn a_loop_of_emulated_doubles_is_not_unrolled() {
    let multiplications = |turns: u32| {
        let text = format!(
            "kernel void k(global double *p) {{ double x = *p; for (int i = 0; i < {turns}; i++) x *= x; *p = x; }}"
        );
        Code::of(&text, [64, 1, 1], Coarsening::None).count(Op::UMulExtended)
    };
    assert!(multiplications(1) > 0 && multiplications(64) == multiplications(1));
}

#[test]
fn a_barrier_fences_buffers_only_between_accesses_to_written_ones() {
    let fences_buffers = |before: &str| {
        let text = format!(
            "kernel void k(global int *out, global int *in) {{
                 local int shared[64];
                 int x = get_local_id(0);
                 {before};
                 barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
                 out[x] = shared[x ^ 1];
             }}"
        );
        let Code(module) = Code::of(&text, [64, 1, 1], Coarsening::None);
        let barrier = module.all_inst_iter().filter(|inst| inst.class.opcode == Op::ControlBarrier).last().unwrap();
        let semantics = module.all_inst_iter().find(|inst| inst.result_id == barrier.operands[2].id_ref_any()).unwrap();
        semantics.operands[0].unwrap_literal_bit32() & MemorySemantics::UNIFORM_MEMORY.bits() != 0
    };
    assert!(!fences_buffers("shared[x] = in[x]"));
    assert!(fences_buffers("shared[x] = out[x ^ 2]"));
    assert!(!fences_buffers("out[x ^ 2] = 2; barrier(CLK_GLOBAL_MEM_FENCE); shared[x] = 1"));
    assert!(fences_buffers("out[x ^ 2] = 2; if (in[0]) barrier(CLK_GLOBAL_MEM_FENCE); shared[x] = 1"));
    assert!(fences_buffers("shared[x] = 1; if (in[0]) out[x ^ 2] = 2"));
}

#[test]
fn in_a_sparse_range_a_loop_with_much_arithmetic_loads_ahead() {
    let loads = |term: &str, is_sparse| {
        let text = format!(
            "kernel void k(global float *out, global float *in, int count) {{
                 float sum = 0;
                 _Pragma(\"unroll 1\") for (int i = 0; i < count; i++) {{ float x = in[i]; sum += {term}; }}
                 *out = sum;
             }}"
        );
        let kernel = &compiler().build(source(&text), "").unwrap().kernels()[0].clone();
        let shader = kernel.shader(&Variant { grid: Grid { is_sparse, ..Grid::default() }, ..variant(kernel) });
        Code(rspirv::dr::load_words(shader.unwrap().spirv).unwrap()).accesses(BUFFERS) - 1
    };
    let polynomial = "(((x + 2) * x + 3) * x + 4) * x + 5";
    assert_eq!([loads(polynomial, true), loads(polynomial, false), loads("x", true)], [2, 1, 1]);
}
