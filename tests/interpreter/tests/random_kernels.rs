//! Forms of random kernels that the end-to-end tests do not reach, or that a driver takes too long over.

use clvk_interpreter::{Mode, interpret};
use clvk_tests::random::{Case, on_host};

fn match_the_host_compiler(mode: Mode, has_deep_calls: bool, count: usize) {
    let cases: Vec<Case> =
        (0..).map(Case::new).filter(|it| it.has_deep_calls() == has_deep_calls).take(count).collect();
    let results: Result<Vec<_>, _> = cases.iter().map(|case| interpret(mode, case)).collect();
    assert_eq!(results, Ok(on_host(&cases).unwrap()));
}

#[test]
fn subroutines_in_physical_mode() {
    match_the_host_compiler(Mode::Physical, true, 4);
}

#[test]
fn subroutines_in_bound_mode() {
    match_the_host_compiler(Mode::Bound, true, 4);
}

/// About one kernel in six chooses among buffers.
#[test]
fn page_table() {
    match_the_host_compiler(Mode::Paged, false, 16);
}
