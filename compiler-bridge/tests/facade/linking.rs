use std::sync::Arc;

use clvk_compiler_bridge::{Error, ErrorKind, Input, Program, ProgramKind};

use crate::{compiler, kernel_names, source, uses_constant};

const CALLER: &str = "int value(void); kernel void k(global int *out) { *out = value(); }";

fn link(sources: &[&str], options: &str) -> Result<Program, Error> {
    let objects: Vec<_> = sources.iter().map(|text| compiler().compile(source(text), "").unwrap()).collect();
    compiler().link(&objects.iter().collect::<Vec<_>>(), options)
}

#[track_caller]
fn refuses(sources: &[&str], reason: &str) {
    let error = link(sources, "").unwrap_err();
    assert!(error.kind == ErrorKind::Failed && error.log.contains(reason), "{error}");
}

#[test]
fn functions_and_variables_are_found_in_other_units() {
    let user = "extern constant int table[2]; static int own(void) { return 70000; } int value(void) { return table[1] + own(); }";
    let table = "static int own(void) { return 1; } constant int table[2] = {0, 707}; kernel void other(global int *p) { *p = own(); }";
    let program = link(&[CALLER, user, table], "").unwrap();
    assert_eq!(kernel_names(&program), ["k", "other"]);
    assert!(uses_constant(&program, 70707));
}

#[test]
fn a_library_may_leave_names_undefined() {
    let library = link(&[CALLER], "-create-library -enable-link-options").unwrap();
    assert_eq!((library.kind(), library.kernels().len()), (ProgramKind::Library, 0));
    let object = compiler().compile(source("int value(void) { return 70707; }"), "").unwrap();
    assert!(uses_constant(&compiler().link(&[&library, &object], "-cl-fast-relaxed-math").unwrap(), 70707));
}

#[test]
fn a_strong_definition_replaces_a_weak_one_in_either_order() {
    let (weak, strong) = ("__attribute__((weak)) int value(void) { return 1; }", "int value(void) { return 70707; }");
    assert!(uses_constant(&link(&[CALLER, weak, strong], "").unwrap(), 70707));
    assert!(uses_constant(&link(&[CALLER, strong, weak], "").unwrap(), 70707));
}

#[test]
fn each_unit_calls_its_own_inline_function() {
    let first = "inline int own(void) { return 700; } int value(void) { return own(); }";
    let second = "inline int own(void) { return 70007; } int value(void); kernel void k(global int *out) { *out = value() + own(); }";
    assert!(uses_constant(&link(&[first, second], "").unwrap(), 70707));
}

#[test]
fn faults_are_named() {
    let value = "int value(void) { return 1; }";
    refuses(&[CALLER], "undefined function 'value', called from 'k'");
    refuses(&[CALLER, value, value], "'value' is defined in more than one");
    refuses(&[CALLER, "float value(void) { return 1; }"], "'k' calls 'value' with other types");
    refuses(
        &[CALLER, "extern constant int n; int value(void) { return n; }"],
        "undefined variable 'n', used by 'value'",
    );
    refuses(
        &[
            CALLER,
            "int back(void); int value(void) { return back() / 3; }",
            "int value(void); int back(void) { return value(); }",
        ],
        "value -> back -> value",
    );
}

#[test]
fn bad_options_are_told_from_bad_programs() {
    assert_eq!(link(&[CALLER], "-enable-link-options").unwrap_err().kind, ErrorKind::InvalidOptions);
    assert_eq!(compiler().build(source(""), "-frobnicate").unwrap_err().kind, ErrorKind::InvalidOptions);
    assert_eq!(compiler().build(source("?"), "").unwrap_err().kind, ErrorKind::Failed);
}

#[test]
fn the_first_embedded_header_of_a_name_is_included() {
    let header = |text: &str| ("inner/value.h".to_owned(), Arc::from(text.as_bytes()));
    let headers = [header("int value(void) { return 70707; }"), header("#error second")];
    let text = format!("#include <inner/value.h>\n{CALLER}");
    let object = compiler().compile(Input::Source { text: text.as_bytes(), headers: &headers }, "").unwrap();
    assert!(uses_constant(&compiler().link(&[&object], "").unwrap(), 70707));
}

#[test]
fn recursion_that_needs_a_stack_is_refused() {
    for body in ["return n < 2 ? n : f(n - 1, p) + f(n - 2, p);", "int own = *p + n; return n ? f(n - 1, &own) : *p;"] {
        let text = format!(
            "int f(int n, int *p) {{ {body} }} kernel void k(global int *out) {{ int a = 0; *out = f(*out, &a); }}"
        );
        refuses(&[&text], "this is not a loop: f -> f");
    }
}
