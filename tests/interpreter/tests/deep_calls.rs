//! Random kernels with subroutines, which a driver takes too long over for the end-to-end tests.

use clvk_compiler_bridge::Addressing;
use clvk_interpreter::{compiler, interpret};
use clvk_tests::random::{Case, on_host};

fn match_the_host_compiler(addressing: Addressing) {
    let cases: Vec<Case> = (0..).map(Case::new).filter(Case::has_deep_calls).take(4).collect();
    let compiler = compiler(addressing);
    let results: Result<Vec<_>, _> = cases.iter().map(|case| interpret(&compiler, case)).collect();
    assert_eq!(results, Ok(on_host(&cases).unwrap()));
}

#[test]
fn physical() {
    match_the_host_compiler(Addressing::Physical);
}

#[test]
fn bound() {
    match_the_host_compiler(Addressing::Bound);
}
