//! In each source, `@` stands just before the place that the diagnostic must name.

use clvk_interface::Target;

use crate::{compile, desktop};

fn expect(severity: &str, options: &str, target: &Target, cases: &[(&str, &str)]) {
    let mut failures = String::new();
    for (marked, message) in cases {
        let column = marked.find('@').expect("a marked place") + 1;
        let (module, log) = compile(&marked.replace('@', ""), options, target, true);
        let reports: Vec<_> =
            log.lines().filter(|line| line.contains(": error: ") || line.contains(": warning: ")).collect();
        let is_right = |line: &str| line.contains(&format!(":1:{column}: {severity}: ")) && line.contains(message);
        if !matches!(reports[..], [only] if is_right(only)) || module.is_some() != (severity == "warning") {
            failures += &format!("{marked}\nexpected one {severity}: {message}\n{log}\n");
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

fn errors(cases: &[(&str, &str)]) {
    expect("error", "", &desktop(), cases);
}

#[test]
fn syntax() {
    errors(&[
        ("void f() { int a = 1@ int b; }", "expected ';'"),
        ("void f() { int a = (1 + 2@; }", "expected ')'"),
        ("void f() { int a = 1 + @; }", "expected expression"),
        ("void f() { for (int i = @; i < 3; i++) { } }", "expected expression"),
        ("void f() { @real a = 1; a++; }", "unknown type name 'real'"),
        ("void f() { } @}", "extraneous closing brace"),
        ("void f() { @__asm__(\"nop\"); }", "inline assembly"),
        ("void f(int a) { @asm(\"mov %0, 1\" : \"=r\"(a)); }", "inline assembly"),
        ("void f(int a) { a = (@__auto_type)1; }", "can only declare a variable"),
        ("struct s { int a @: 3; };", "bit-fields"),
        ("void f(int a, @...);", "variadic"),
        ("int @float a(void);", "cannot combine 'float'"),
    ]);
}

#[test]
fn names() {
    errors(&[
        ("void f() { int a = @b + 1; }", "undeclared identifier 'b'"),
        ("void f() { @g(1); }", "undeclared identifier 'g'"),
        ("void f() { @__local_index(); }", "undeclared identifier"),
        ("void f(int a) { int @a; }", "redefinition of 'a'"),
        ("void f() { } void @f() { }", "redefinition of 'f'"),
        ("void f(a) int @b; { }", "no parameter of this name"),
        ("void f(int); void @f(float);", "conflicting types"),
        ("typedef int t; typedef float @t;", "typedef redefinition"),
        ("struct s { int a; }; void f(struct s v) { v.@b = 1; }", "no member named 'b' in 'struct s'"),
        ("void f() { goto @end; }", "undeclared label"),
        ("void f() { goto @in; ({ in: 1; }); }", "cannot jump into"),
        ("extern constant int @a; kernel void f(global int *p) { *p = a; }", "undefined reference to variable"),
    ]);
}

#[test]
fn address_spaces() {
    errors(&[
        ("void f(global int *g) { local int *l = @g; }", "changes address space"),
        ("void f(global int *g) { int *p = @(int *)g; }", "changes address space"),
        ("void f(global int *g, local int *l) { g @== l; }", "non-overlapping"),
        ("void f(constant int *c) { *c @= 1; }", "read-only"),
        ("int @a = 1;", "must reside in constant address space"),
        ("constant int @a;", "must be initialized"),
        ("void f() { local int @a; }", "non-kernel function"),
        ("kernel void f() { { local int @a; } }", "outermost scope"),
        ("kernel void f() { local int @a = 1; }", "cannot have an initializer"),
        ("kernel void f(int n) { constant int a = @n; }", "not a compile-time constant"),
        ("kernel void f() { global int @a; }", "function scope variable"),
        ("void f(global int @a);", "may not be qualified"),
        ("void f(@generic int *p);", "requires OpenCL C 2.0"),
    ]);
    expect(
        "error",
        "-cl-std=CL3.0",
        &desktop(),
        &[
            ("void f(constant int *c) { const int *p = @c; }", "changes address space"),
            ("void f(int *p) { global int *g = @p; }", "changes address space"),
            ("void f(global int **p) { int **q = @p; }", "changes address space"),
            ("void f(global atomic_int *a) { *a @= 1; }", "cannot be assigned"),
        ],
    );
}

#[test]
fn kernels() {
    errors(&[
        ("kernel int @f() { return 0; }", "void return type"),
        ("kernel void f(int *@p) { }", "must reside in"),
        ("kernel void f(global int *global *@p) { }", "pointer to a pointer"),
        ("kernel __attribute__((reqd_work_group_size(1, @0, 1))) void f() { }", "greater than 0"),
        ("kernel __attribute__((intel_reqd_sub_group_size(24))) void @f() { }", "sub-groups of 24 work-items"),
        ("kernel __attribute__((intel_reqd_sub_group_size(256))) void @f() { }", "sub-groups of 256 work-items"),
        ("kernel __attribute__((qcom_reqd_sub_group_size(@\"most\"))) void f() { }", "expected \"half\" or"),
        ("kernel void f(write_only image2d_t i) { @read_imagef(i, (int2)0); }", "no matching function"),
        ("kernel void f(image2d_t i) { image2d_t @j = i; }", "only be used as a function parameter"),
    ]);
}

#[test]
fn types() {
    errors(&[
        ("void f(float2 v) { v.@z; }", "exceeds"),
        ("void f(float4 v) { v.@xg; }", "illegal name"),
        ("void f(float8 v) { v.@s01234; }", "invalid length"),
        ("void f(float4 v) { v.xx @= 1; }", "duplicate components"),
        ("void f(float4 v) { @&v.x; }", "address of vector element"),
        ("void f(float4 v, float2 w) { v @+ w; }", "invalid operands"),
        ("void f(int4 v) { v @* 0.5f; }", "greater rank"),
        ("void f(int4 v) { uint4 w = @v; }", "incompatible type"),
        ("void f(int4 v) { @(float4)v; }", "between vector types"),
        ("void f(int4 v) { if (@v) { } }", "scalar type is required"),
        ("void f() { @(int4)(1, 2, 3); }", "too few elements"),
        ("void f(short s) { @as_int(s); }", "sizes of"),
        ("void f(float x) { x @% 2; }", "invalid operands"),
        ("void f(int n) { int a[@n]; }", "variable length"),
        ("void f() { int a[2], b[2]; a @= b; }", "not assignable"),
        ("void f() { 1 @= 2; }", "not assignable"),
        ("void f(int a) { f(1, @2); }", "too many arguments"),
        ("int f() { @return; }", "should return a value"),
        ("void f() { int (@*p)(void); }", "pointers to functions"),
        ("struct s; void f() { struct s @v; }", "incomplete type"),
        ("void f(int a) { switch (a) { case 1 ... 3: @case 2: ; } }", "duplicate case"),
        ("enum e : uchar { last = 255, @over };", "not representable in 'uchar'"),
        ("void f() { @break; }", "not in loop"),
        ("_Static_assert(@sizeof(int) == 2, \"narrow\");", "narrow"),
    ]);
}

#[test]
fn missing_features() {
    expect("warning", "", &Target::default(), &[("float f(float x) { return x * @0.5; }", "casting to single")]);
}

#[test]
fn what_clang_lets_pass_only_warns() {
    expect(
        "warning",
        "",
        &desktop(),
        &[
            ("void f(global int *p) { global float *q = @p; }", "incompatible pointer types"),
            ("void f(global int *p) { global uint *q = @p; }", "different sign"),
            ("void f(const global int *p) { global int *q = @p; }", "discards qualifiers"),
            ("void f(const global int *p) { atomic_inc(@p); }", "discards qualifiers"),
            ("void f(local int *p) { vstore2((float2)0, 0, @p); }", "incompatible pointer types"),
            ("void f() { int a[2]; @a[3] = 0; }", "outside the array"),
            ("void f() { int a[1] = {1, @2}; }", "excess elements"),
            ("void __attribute__((@made_up(1, (2)))) f() { }", "unknown attribute"),
            ("void g(); kernel void f() { @g(); }", "undefined reference to function 'g'"),
            ("void a(); void b() { @a(); } void a() { b(); } kernel void f() { a(); }", "recursive call to 'a'"),
            ("int f(int a) { return a @/ 0; }", "division by zero"),
        ],
    );
}

#[test]
fn illegal_forms_with_a_plain_meaning_only_warn() {
    expect(
        "warning",
        "",
        &desktop(),
        &[
            ("void f(int a) { if (a) @int b; }", "a declaration here needs braces"),
            ("void f(int a, int @a);", "redefinition of parameter 'a'"),
            ("void f() { static void @g(); }", "block scope cannot have 'static'"),
            ("kernel void f(bool @b) { }", "'bool' cannot be used"),
            ("kernel void f(size_t @n) { }", "'size_t' cannot be used"),
            ("typedef size_t count; kernel void f(count @n) { }", "depends on the device"),
            ("struct s { union { bool b[2]; }; }; kernel void f(struct s @v) { }", "depends on the device"),
            ("typedef struct { int a; intptr_t b; } s; kernel void f(s @v) { }", "depends on the device"),
            ("void f(); static void @f() { }", "follows non-static"),
            ("int @main() { return 0; }", "cannot be called 'main'"),
            (
                "typedef write_only image2d_t output; kernel void f(@read_only output i) { }",
                "multiple access qualifiers",
            ),
            ("union u { int @a[]; };", "flexible array member"),
            ("void f(@restrict int a) { }", "restrict requires a pointer"),
            ("void f(float4 v) { v@++; }", "cannot increment"),
            ("int f() { return _Generic(1, int: 1, @int: 2); }", "two generic associations"),
            ("void f(float x) { x @? 1 : 2; }", "floating point type is not allowed"),
            ("struct s { const int a[1]; }; void f(struct s v) { v @= v; }", "const-qualified member"),
            ("constant struct { int n, a[]; } v = {1, @{2}};", "flexible array member"),
        ],
    );
}

#[test]
fn what_would_change_a_result_is_never_ignored() {
    const SHIFT: &str = "cannot be shifted by 64";
    expect(
        "error",
        "-w",
        &desktop(),
        &[
            ("ulong f(ulong a, ulong b) { return (unsigned long long)a * b @>> 64; }", SHIFT),
            ("ulong f(ulong a) { return (a + 1ULL) @>> 64; }", SHIFT),
            ("typedef long long wide; struct s { wide a[2]; }; void f(struct s *p) { p->a[1] @<<= 64; }", SHIFT),
            ("long g(void); long long h(void); long f(int c) { return (c ? g() : -h()) @>> 32 + 32; }", SHIFT),
            ("typedef int __attribute__((@neon_vector_type(4))) v;", "not supported"),
            ("__attribute__((@constructor)) void f() { }", "not supported"),
            ("enum __attribute__((aligned(8))) e { a }@;", "only 'packed'"),
            ("char4 f(uchar4 v) { return v @< 256; }", "greater rank"),
            ("@_Pragma(\"OPENCL SELECT_ROUNDING_MODE rtz\")", "not supported"),
            ("@_Pragma(\"STDC FENV_ROUND FE_UPWARD\")", "not supported"),
            ("@_Pragma(\"clang fp eval_method(double)\")", "not supported"),
            ("@_Pragma(\"options align=packed\")", "not supported"),
            ("@_Pragma(\"clang attribute push(__attribute__((weak)), apply_to=function)\")", "not supported"),
        ],
    );
    let legal = "long f(long long *p, long *q) { return (*q >> 64) + ((long)*p << 64) + (*p >> 63); }";
    assert_eq!(compile(legal, "", &desktop(), true).1, "");
}

#[test]
fn options_and_pragmas_switch_groups_of_warnings() {
    let quiet = "_Pragma(\"clang diagnostic push\") _Pragma(\"clang diagnostic ignored \\\"-Wdivision-by-zero\\\"\") \
        int f(int a) { return a / 0; } _Pragma(\"GCC diagnostic pop\") int g(int a) { return a @% 0; }";
    expect("error", "-Werror", &desktop(), &[(quiet, "division by zero")]);
    expect("error", "-w -Werror=division-by-zero", &desktop(), &[(quiet, "division by zero")]);
    expect("warning", "-Werror -Wno-error=division-by-zero", &desktop(), &[(quiet, "division by zero")]);
    assert_eq!(compile(&quiet.replace('@', ""), "-Werror -Wno-division-by-zero", &desktop(), true).1, "");
}

#[test]
fn programs_for_devices_without_doubles_build_on_those_with() {
    expect(
        "warning",
        "",
        &desktop(),
        &[
            ("float4 f(float4 v) { return v @* 0.5; }", "greater rank"),
            ("float f(int n) { return @sign(n); }", "the overload for (float) is taken"),
            ("float f(float x) { return @max(x, 0.0); }", "the overload for (double, double) is taken"),
        ],
    );
}

#[test]
fn several_errors_are_reported_at_once() {
    let source = "void f() {\n a = 1;\n int b = ;\n if (1 +) { } else { }\n c();\n}\nint g( { }\nvoid h() { d; }\n";
    let (_, log) = compile(source, "", &desktop(), true);
    let lines: Vec<_> =
        log.lines().filter(|line| line.contains("error")).filter_map(|line| line.split(':').nth(1)).collect();
    assert_eq!(lines, ["2", "3", "4", "5", "7", "8"], "{log}");
}

#[test]
fn input_past_a_limit_names_it() {
    let many = |text: &str| text.repeat(100_000);
    for body in [
        format!("int a = {}1{};", many("("), many(")")),
        format!("{}{}", many("{"), many("}")),
        format!("int a = {}1;", many("- ")),
        format!("int a = {}1;", many("(int)")),
        format!("int a = n{};", many(" + n")),
        format!("{}1;", many("n = ")),
        format!("{}1;", many("n ? 1 : ")),
        format!("{};", many("if (n) ")),
        format!("int {}a;", many("*")),
        format!("int {}a{};", many("("), many(")")),
        format!("int a = {}1{};", many("{"), many("}")),
        format!("{}int a;{}", many("struct {"), many("} a;")),
        "int a[1 << 30];".into(),
        "int a[] = {[0 ... 100000000] = 1};".into(),
    ] {
        let (module, log) = compile(&format!("kernel void f(int n) {{ {body} }}"), "", &desktop(), true);
        assert!(module.is_none() && log.contains("limit of"), "{}: {log}", &body[..15]);
    }
}

#[test]
fn long_chains_are_not_nesting() {
    let chain: String = (0..3000).map(|value| format!("if (n == {value}) *p = {value}; else ")).collect();
    let labels: String = (0..3000).map(|value| format!("case {value}: ")).collect();
    let sum = " + n".repeat(10_000);
    let source = format!("kernel void f(global int *p, int n) {{ {chain} switch (n) {{ {labels} *p = n{sum}; }} }}");
    let (module, log) = compile(&source, "", &desktop(), true);
    assert!(module.is_some(), "{log}");
}
