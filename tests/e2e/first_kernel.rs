//! The shortest path from source to a result.

use clvk_tests::sys::*;
use clvk_tests::{Arg, Cl, tests};

tests!(scales_and_adds_vectors, an_error_is_shown_at_its_place);

pub fn scales_and_adds_vectors() {
    let cl = Cl::open();
    let program = cl.build(
        "kernel void saxpy(global float *y, global const float *x, float a) {
             y[get_global_id(0)] += a * x[get_global_id(0)];
         }",
        "",
    );
    let (x, y) = (cl.buffer(&[1.0f32, 2.0, 3.0]), cl.buffer(&[10.0f32, 20.0, 30.0]));
    cl.run(&program, "saxpy", 3, &[Arg::Buffer(&y), Arg::Buffer(&x), Arg::value(0.5f32)]);
    assert_eq!(cl.read::<f32>(&y), [10.5, 21.0, 31.5]);
}

fn an_error_is_shown_at_its_place() {
    let cl = Cl::open();
    let program = cl.program("kernel void k(global int *out) {\n    *out = missing;\n}\n");
    assert_eq!(program.try_build(""), Err(CL_BUILD_PROGRAM_FAILURE));
    let log = program.log();
    for part in [":2:12", "*out = missing;", "^"] {
        assert!(log.contains(part), "the log lacks {part:?}:\n{log}");
    }
}
