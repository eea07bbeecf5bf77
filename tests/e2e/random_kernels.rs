//! A short run of the differential test. docs/testing.md explains long ones.

use clvk_tests::random::{Case, on_device, on_host};
use clvk_tests::{Cl, tests};

tests!(match_the_host_compiler);

/// NVIDIA's driver has given wrong results for these.
const ONCE_WRONG: [u64; 5] = [133, 212, 369, 885, 970];

pub fn sample() -> Vec<Case> {
    (0..16).chain(ONCE_WRONG).map(Case::new).filter(|case| !case.has_deep_calls()).collect()
}

fn match_the_host_compiler() {
    let cases = sample();
    let expected = on_host(&cases).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(expected.len(), cases.len());
    for ((case, result), expected) in cases.iter().zip(on_device(&Cl::open(), &cases)).zip(expected) {
        assert_eq!(result, Ok(expected), "seed {}", case.seed);
    }
}
