//! `__builtin_trap`.

use clvk_tests::{Arg, Cl, tests};

tests!(a_trap_fails_only_the_launch_that_reaches_it);

fn a_trap_fails_only_the_launch_that_reaches_it() {
    let cl = Cl::open();
    let program = cl.build("kernel void k(global int *p, int i) { if (i > 0) __builtin_trap(); p[i] = 5; }", "");
    let (mut kernel, buffer) = (program.kernel("k"), cl.buffer(&[0]));
    let mut launch = |index: i32| {
        kernel.set_args(&[Arg::Buffer(&buffer), Arg::value(index)]);
        cl.queue.try_launch(&kernel, 1, &[]).and_then(|event| event.try_wait())
    };
    assert_eq!(launch(0), Ok(()));
    assert_eq!(cl.read::<i32>(&buffer), [5]);
    assert!(launch(1 << 28).is_err());
}
