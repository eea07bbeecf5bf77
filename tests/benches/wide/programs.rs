//! From a program's text or binary to its first result, since an implementation may put work off until then.

use std::env;
use std::fmt::Write;
use std::process::Command;
use std::ptr::{null, null_mut};
use std::time::Duration;

use clvk_tests::cl::{check, create};
use clvk_tests::{Arg, Program, cl};

use crate::bench::{Bench, Workload, expect};

pub fn workloads() -> Vec<Workload> {
    vec![
        Workload::new("program/build/small", |bench| cold_build(bench, 1, 1)),
        Workload::new("program/build/long_kernel", |bench| cold_build(bench, 1000, 1)),
        Workload::new("program/build/many_kernels", |bench| cold_build(bench, 20, 50)),
        Workload::new("program/build_again", build_again),
        Workload::new("program/from_binary", from_binary),
        Workload::new("program/compile_and_link", compile_and_link),
        Workload::new("program/create_kernel", create_kernel),
        Workload::new("program/warm_start", warm_start),
    ]
}

/// A function `stir` of so many statements. A new `salt` defeats every cache.
#[derive(Clone, Copy)]
struct Stir {
    salt: u32,
    statements: u32,
}

impl Stir {
    const FIXED: Self = Self { salt: 12345, statements: 100 };

    fn fresh(statements: u32) -> Self {
        Self { salt: fastrand::u32(..), statements }
    }

    fn definition(self) -> String {
        let mut text = String::from("uint stir(uint x) {\n");
        for index in 0..self.statements {
            writeln!(text, "x = (x ^ x >> {}) * 33 + {}u;", index % 13 + 3, self.salt ^ index).unwrap();
        }
        text + "return x; }\n"
    }

    fn source(self, kernels: u32) -> String {
        self.definition() + &callers(kernels)
    }

    fn run_and_check(self, bench: &Bench, program: &Program) {
        let output = bench.cl.buffer(&[0u32; 64]);
        bench.cl.run(program, "run0", 64, &[Arg::Buffer(&output)]);
        let step = |x: u32, index: u32| (x ^ x >> (index % 13 + 3)).wrapping_mul(33).wrapping_add(self.salt ^ index);
        expect(&bench.cl.read(&output), |i| (0..self.statements).fold(i as u32, step));
    }
}

fn callers(count: u32) -> String {
    let kernel =
        |k| format!("kernel void run{k}(global uint *p) {{ uint i = get_global_id(0); p[i] = stir(i + {k}); }}\n");
    (0..count).map(kernel).collect()
}

fn build_and_run(bench: &Bench, stir: Stir, kernels: u32) {
    stir.run_and_check(bench, &bench.cl.build(stir.source(kernels), ""));
}

fn cold_build(bench: &Bench, statements: u32, kernels: u32) -> Duration {
    bench.time(|| build_and_run(bench, Stir::fresh(statements), kernels))
}

fn build_again(bench: &Bench) -> Duration {
    bench.time(|| build_and_run(bench, Stir::FIXED, 1))
}

fn from_binary(bench: &Bench) -> Duration {
    let binary = bench.cl.build(Stir::FIXED.source(1), "").binary();
    bench.time(|| {
        let program = bench.cl.try_program_from_binary(&binary).expect("loading a binary");
        program.try_build("").expect("building a binary");
        Stir::FIXED.run_and_check(bench, &program);
    })
}

fn compile_and_link(bench: &Bench) -> Duration {
    bench.time(|| {
        let stir = Stir::fresh(20);
        let units = [stir.definition(), format!("uint stir(uint);\n{}", callers(1))].map(|text| bench.cl.program(text));
        let raw = units.each_ref().map(Program::raw);
        // SAFETY: the programs are live, the list has two, and there are no options, headers or callbacks.
        let linked = unsafe {
            for unit in raw {
                check(cl!(clCompileProgram)(unit, 0, null(), null(), 0, null(), null_mut(), None, null_mut()))
                    .expect("compiling");
            }
            let (link, context) = (cl!(clLinkProgram), bench.cl.context.raw());
            let made = create(|status| link(context, 0, null(), null(), 2, raw.as_ptr(), None, null_mut(), status));
            Program::from_raw(made.expect("linking"))
        };
        stir.run_and_check(bench, &linked);
    })
}

fn create_kernel(bench: &Bench) -> Duration {
    let program = bench.cl.build(Stir::FIXED.source(1), "");
    bench.time(|| Stir::FIXED.run_and_check(bench, &program))
}

/// A whole process, whose program is in the implementation's disk cache.
fn warm_start(bench: &Bench) -> Duration {
    bench.time(|| {
        let status = Command::new(env::current_exe().expect("finding this program")).arg("--start-once").status();
        assert!(status.expect("starting a process").success(), "the process failed");
    })
}

pub fn start_once() {
    build_and_run(&Bench::open(), Stir::FIXED, 1);
}
