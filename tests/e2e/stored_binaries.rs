//! Program binaries that an earlier release wrote.

use clvk_tests::sys::CL_INVALID_BINARY;
use clvk_tests::{Arg, Cl, tests};

tests!(format_1_loads_and_runs);
tests!([Physical]: a_damaged_binary_is_invalid);

const FORMAT_1: &[u8] = include_bytes!("../../compiler-bridge/tests/fixtures/format-1.bin");

fn format_1_loads_and_runs() {
    let cl = Cl::open();
    let (program, out) = (cl.try_program_from_binary(FORMAT_1).unwrap(), cl.buffer(&[0]));
    program.try_build("").unwrap();
    cl.run(&program, "stored", 1, &[Arg::Buffer(&out)]);
    assert_eq!(cl.read::<i32>(&out), [71234]);
}

fn a_damaged_binary_is_invalid() {
    let cl = Cl::open();
    for position in 1..FORMAT_1.len() {
        let mut changed = FORMAT_1.to_vec();
        changed[position] ^= 0x10;
        for damaged in [&changed, &FORMAT_1[..position]] {
            assert_eq!(cl.try_program_from_binary(damaged).err(), Some(CL_INVALID_BINARY), "at {position}");
        }
    }
}
