//! Programs that repeat one construct.

type Shape = fn(usize) -> String;

/// Each with the smaller of the two counts that it is measured at.
pub const ALL: &[(&str, usize, Shape)] = &[
    ("statements", 2000, |count| kernel("", &lines(count, |i| format!("a += b ^ {i}; b = rotate(b, 5u) + a;")))),
    ("variables", 2000, variables),
    ("stores", 2000, |count| kernel("", &lines(count, |i| format!("p[{i} + b] = a; a += p[a];")))),
    ("macro uses", 2000, macro_uses),
    ("branches", 2000, |count| kernel("", &lines(count, |i| format!("if (a & {i}) p[b] = a; else b += p[a];")))),
    ("selections", 2000, |count| kernel("", &lines(count, |i| format!("if (a > {i}) b += a; else a ^= b;")))),
    ("returns", 2000, |count| kernel("", &lines(count, |i| format!("a += p[a]; if (a == {i}) return;")))),
    ("jumps to the end", 2000, |count| kernel("", &(exits(count, "goto end") + "b++; end:;"))),
    ("breaks", 2000, |count| kernel("", &format!("while (a < b) {{ {} }}", exits(count, "break")))),
    ("continues", 2000, |count| kernel("", &format!("while (a < b) {{ {} }}", exits(count, "continue")))),
    ("exits with work", 2000, |count| {
        kernel("", &format!("while (a < b) {{ {} }}", exits(count, "{ p[b] = a; b += 3; break; }")))
    }),
    ("cases", 1000, |count| {
        kernel("", &format!("switch (a) {{ {} }}", lines(count, |i| format!("case {i}: b += p[b + {i}]; break;"))))
    }),
    ("open cases", 1000, |count| {
        kernel("", &format!("switch (a) {{ {} }}", lines(count, |i| format!("case {i}: b += p[b + {i}];"))))
    }),
    ("a variable a case", 200, |count| {
        let cases = lines(count, |i| format!("case {i}: v{i} += p[v{i}]; break;"));
        with_variables(count, &format!("for (uint i = 0; i < b; i++) switch (p[i]) {{ {cases} }}"))
    }),
    ("pointer table", 200, |count| {
        let table = format!("uint *t[] = {{ {} }};", lines(count, |i| format!("&v{i},")));
        with_variables(count, &(table + &lines(count, |i| format!("a += *t[(a + {i}) % {count}];"))))
    }),
    ("barriers", 500, |count| {
        let line = |i| format!("t[b & 63] = a + {i}; barrier(CLK_LOCAL_MEM_FENCE); a += t[a & 63];");
        kernel(
            "__attribute__((reqd_work_group_size(2048, 1, 1))) ",
            &format!("local uint t[64]; {}", lines(count, line)),
        )
    }),
    ("loops", 1000, |count| kernel("", &lines(count, |i| format!("for (uint i = {i}; i < b; i++) a += p[i];")))),
    ("unrolled loops", 500, |count| {
        let line = |i| format!("{{ uint t[4]; for (int i = 0; i < 4; i++) t[i] = p[a + i]; a = t[0] * t[3] + {i}; }}");
        kernel("", &lines(count, line))
    }),
    ("tangled labels", 500, tangled_labels),
    ("called functions", 2000, |count| {
        kernel(&functions(count), &lines(count, |i| format!("a = f{i}(b, a); b += a;")))
    }),
    ("unused functions", 2000, |count| kernel(&functions(count), "")),
    ("kernels", 200, |count| lines(count, |i| format!("kernel void k{i}(global uint *p) {{ p[p[0]] = {i}; }}"))),
];

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

fn kernel(before: &str, body: &str) -> String {
    format!("{before}kernel void k(global uint *p) {{ uint a = p[0], b = p[1];\n{body}\n*p = a ^ b; }}")
}

fn functions(count: usize) -> String {
    lines(count, |i| format!("uint f{i}(uint a, uint b) {{ return rotate(a, 7u) + (b ^ {i}); }}"))
}

fn exits(count: usize, exit: &str) -> String {
    lines(count, |i| format!("a += p[a]; if (a == {i}) {exit};"))
}

fn variables(count: usize) -> String {
    let declarations = lines(count, |i| format!("uint v{i} = p[{i}]; if (v{i} > b) p[a] = v{i}++;"));
    kernel("", &(declarations + &lines(count, |i| format!("a = a * 3 + v{i};"))))
}

fn with_variables(count: usize, body: &str) -> String {
    kernel(
        "",
        &(lines(count, |i| format!("uint v{i} = p[{i}];")) + body + &lines(count, |i| format!("a = a * 3 + v{i};"))),
    )
}

fn macro_uses(count: usize) -> String {
    let macros = "#define MIX(x, y) ((x) << 5 ^ (y))\n#define STEP(x, y, k) x += MIX(y, k); y -= MIX(x, y)\n";
    kernel(macros, &lines(count, |i| format!("STEP(a, b, {i});")))
}

/// A graph that is far from reducible: each block may jump to another that is picked by a hash.
fn tangled_labels(count: usize) -> String {
    let target = |i: usize| ((i as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize % count;
    kernel("", &lines(count, |i| format!("l{i}: a += p[a]; b ^= a; if (a & 1) goto l{};", target(i))))
}
