//! Common ways of writing something that the device or the library can do better.

use clvk_compiler_bridge::{Compiler, FloatSupport, HostServices, KernelUsage, Target};

use crate::code_quality::Code;
use crate::{compiler, shader, source};

fn usage(body: &str, options: &str) -> KernelUsage {
    let text = format!("kernel void k(global uint *out, global uint *in, int n) {{ {body} }}");
    let program = compiler().build(source(&text), options).unwrap();
    program.kernels()[0].usage().unwrap().clone()
}

#[test]
fn a_global_id_that_is_computed_does_not_observe_groups() {
    let observes = |index: &str, options| usage(&format!("out[{index}] = 1;"), options).observes_work_groups;
    assert!(!observes("get_group_id(0) * get_local_size(0) + get_local_id(0)", ""));
    assert!(!observes("get_local_id(1) + n + (int)get_local_size(1) * (int)get_group_id(1)", ""));
    assert!(!observes("get_global_id(0) + get_num_groups(0) * get_local_size(0)", ""));
    assert!(observes("get_group_id(0) * get_local_size(0) + get_local_id(1)", ""));
    assert!(observes("get_group_id(0) * get_local_size(1) + get_local_id(0)", ""));
    // The last group may be smaller.
    assert!(observes("get_group_id(0) * get_local_size(0) + get_local_id(0)", "-cl-std=CL3.0"));
    assert!(!observes("get_group_id(0) * get_enqueued_local_size(0) + get_local_id(0)", "-cl-std=CL3.0"));
}

#[test]
fn only_a_buffer_that_is_just_added_to_holds_counters() {
    let counters = |body: &str| usage(&format!("uint x = in[get_global_id(0)]; {body}"), "").counter_arguments;
    assert_eq!(counters("atomic_inc(out + x); atomic_sub(out + 1, n);"), [0]);
    assert_eq!(counters("in[atomic_inc(out)] = x;"), []);
    assert_eq!(counters("atomic_inc(out + x); atomic_max(out, x);"), []);
    assert_eq!(counters("atomic_add(out + x, out[n]);"), []);
    assert_eq!(counters("atomic_inc(out + get_local_id(0));"), []);
}

#[test]
fn loops_that_add_to_a_float_become_one_atomic() {
    let text = include_str!("../../../tests/kernels/synchronisation/float-sums.cl").replace("(CHECKS)", "()");
    let counts = |name: &str, preserves_denormals| {
        let float32 = FloatSupport { atomic_add: true, preserves_denormals, ..FloatSupport::default() };
        let compiler = Compiler::new(Target { float32, ..Target::default() }, HostServices::default());
        let program = compiler.build(source(&text), "-cl-std=CL3.0 -DCHECK=(void) -DOPAQUE=").unwrap();
        let code = Code::new(shader(program.kernels().iter().find(|it| it.signature().name == name).unwrap()));
        ["OpAtomicFAddEXT", "OpLoopMerge"].map(|what| code.count_named(what))
    };
    assert_eq!([counts("sums", false), counts("other_updates", false), counts("sums", true)], [[6, 0], [0, 4], [0, 6]]);
}
