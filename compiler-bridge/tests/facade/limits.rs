//! Input past each limit of docs/language.md, built from a thread with a small stack.

use std::{fs, thread};

use crate::{compiler, shader, source};

fn on_small_stack<T: Send>(job: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| {
        thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, job).unwrap().join().unwrap()
    })
}

#[track_caller]
fn refuses(text: &str, limit: &str) {
    let error = on_small_stack(|| compiler().build(source(text), "")).unwrap_err();
    assert!(error.log.contains("limit") && error.log.contains(limit), "{error}");
    assert!(error.log.len() < 1 << 16, "the log has {} bytes", error.log.len());
}

fn nested(open: &str, middle: &str, close: &str, depth: usize) -> String {
    [open.repeat(depth), middle.into(), close.repeat(depth)].concat()
}

fn in_kernel(statements: &str) -> String {
    format!("kernel void k(global int *p) {{ {statements}; }}")
}

/// Level `n` is `line(n, n - 1)`.
fn levels(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (1..=count).map(|level| line(level, level - 1) + "\n").collect()
}

#[test]
fn nesting() {
    for (open, middle, close) in [
        ("(", "1", ")"),
        ("{", "", "}"),
        ("!", "1", ""),
        ("if (*p) ", "", ""),
        ("p[", "0", "]"),
        ("*p ? 1 : ", "0", ""),
    ] {
        refuses(&in_kernel(&nested(open, middle, close, 100_000)), "nest");
    }
    refuses(&format!("int {};", nested("(", "x", ")", 100_000)), "nest");
    refuses(&nested("struct {", "int x;", "} x;", 100_000), "nest");
    refuses(&format!("#if {}\n#endif", nested("(", "1", ")", 100_000)), "nest");
    refuses(&format!("#define f(x) x\n{}", nested("f(", "1", ")", 1100)), "nested macro calls");
}

#[test]
fn deep_programs_inside_the_limits_build_on_a_small_stack() {
    let text = in_kernel(&format!("*p = {}", nested("(p[1] + ", "1", ")", 200)));
    on_small_stack(|| assert!(!shader(&compiler().build(source(&text), "").unwrap().kernels()[0]).spirv.is_empty()));
}

#[test]
fn macros_that_double() {
    let chain = |body: &str| {
        levels(40, |level, below| format!("#define m{level}(x) {}", body.replace('@', &format!("m{below}"))))
    };
    refuses(&format!("#define m0(x) {}\n{}m40(1)", "x ".repeat(64), chain("@(x) @(x)")), "tokens after preprocessing");
    refuses(&format!("#define m0(x)\n{}m40(1)", chain("@(x x)")), "tokens");
    refuses(&format!("#define m0(x) x\n{}m40(a)", chain("@(x ## x)")), "text made by macros");
}

#[test]
fn a_file_that_includes_itself() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("self.h");
    fs::write(&path, "#include \"self.h\"").unwrap();
    refuses(&format!("#include \"{}\"", path.display()), "nested #include");
    fs::write(&path, "#if __INCLUDE_LEVEL__ < 40\n#include \"self.h\"\n#include \"self.h\"\n#endif").unwrap();
    refuses(&format!("#include \"{}\"", path.display()), "100000 #include");
}

#[test]
fn source_size() {
    refuses(&" ".repeat((64 << 20) + 1), "bytes of source");
}

#[test]
fn calls_that_go_deep() {
    let first = "void f0(global int *p) { *p += 1; }\n";
    let deep = levels(2000, |level, below| format!("void f{level}(global int *p) {{ f{below}(p); }}"));
    refuses(&format!("{first}{deep}{}", in_kernel("f2000(p)")), "calls");
}

#[test]
fn huge_variables() {
    refuses(&in_kernel("int a[1 << 30]; a[*p] = 1; *p = a[p[1]]"), "array is larger");
    refuses(&format!("constant int a[1 << 29] = {{[500000000] = 1}}; {}", in_kernel("*p = a[*p]")), "array is larger");
}

#[test]
fn variables_that_are_huge_together() {
    refuses(&levels(40, |n, _| format!("constant int a{n}[40 << 20] = {{1}};")), "variables exceed");
    let locals = levels(16, |n, _| format!("local int a{n}[1 << 26]; a{n}[*p] = 1; *p = a{n}[p[1]];"));
    refuses(&in_kernel(&locals), "variables exceed");
    let ranges = "constant char a[] = {[0 ... 1000] = 1}, b[] = {[0 ... (4 << 20) - 500] = 1};";
    refuses(ranges, "designators");
}

#[test]
fn huge_arguments() {
    refuses("typedef struct { int a[5000]; } S; kernel void k(S s, global int *p) { *p = s.a[*p]; }", "arguments");
}
