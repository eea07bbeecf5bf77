//! Text in, tokens or diagnostics out.

use std::path::Path;
use std::sync::Arc;

use clvk_interface::Target;
use clvk_opencl_c::options::Options;
use clvk_opencl_c::preprocess::{Host, Input};
use clvk_opencl_c::session::Session;
use clvk_opencl_c::token::{Pragma, Token, TokenKind};

struct Files<'a>(&'a [(&'a str, &'a str)]);

impl Host for Files<'_> {
    fn read(&mut self, path: &Path) -> Result<Option<Arc<[u8]>>, String> {
        Ok(self.0.iter().find(|(name, _)| Path::new(name) == path).map(|(_, text)| text.as_bytes().into()))
    }

    fn now(&mut self) -> i64 {
        1_709_212_029
    }
}

fn spell(session: &Session, tokens: &[Token]) -> String {
    let word = |&token: &Token| match token.kind {
        TokenKind::Pragma => match session.pragma(token) {
            Pragma::Unroll { count } => format!("Unroll({})", spell(session, count.as_deref().unwrap_or_default())),
            Pragma::Extension { name, enable } => format!("Extension({}={enable})", session.symbols.text(*name)),
            other => format!("{other:?}"),
        },
        _ => token.spelling(&session.symbols).into(),
    };
    tokens.iter().map(word).collect::<Vec<_>>().join(" ").trim_end().into()
}

/// Gives the tokens, separated by spaces, and the log. Files named `@...` are embedded headers.
fn run(source: &[u8], options: &str, files: &[(&str, &str)]) -> (String, String) {
    let mut session = Session::new(Options::parse(options).unwrap(), Target::default());
    let embedded = |(name, text): &(&str, &str)| Some((name.strip_prefix('@')?.into(), text.as_bytes().into()));
    let headers: Vec<_> = files.iter().filter_map(embedded).collect();
    let tokens = session.preprocess(Input { text: source.into(), headers: &headers, host: &mut Files(files) });
    (spell(&session, &tokens), session.log())
}

#[track_caller]
fn gives(source: impl AsRef<[u8]>, expected: &str) {
    assert_eq!(run(source.as_ref(), "", &[]), (expected.into(), String::new()));
}

#[track_caller]
fn reports(source: &str, expected: &str) {
    let (_, log) = run(source.as_bytes(), "", &[]);
    assert!(log.contains(expected), "{log}");
}

#[test]
fn a_macro_is_not_expanded_inside_itself() {
    gives("#define a a + b\n#define b a * b\na ; b", "a + a * b ; a + b * b");
    gives("#define id(x) x\n#define n 1 + n\nid(id(n)) id(id)(2)", "1 + n id ( 2 )");
    gives("#define left(x) x - right\n#define right(x) left(x)\nleft(1)(2)(3)", "1 - 2 - right ( 3 )");
}

#[test]
fn calls_span_lines_expansions_and_directives() {
    gives("#define f(a, b) b a\nf\n((1, 2),\n#ifdef f\n3\n#else\n4\n#endif\n) f;", "3 ( 1 , 2 ) f ;");
    gives("#define f(a) [a]\n#define open f(\nopen 1) f()", "[ 1 ] [ ]");
    gives("#define none() 7\n#define object (x) x\nnone() object", "7 ( x ) x");
}

#[test]
fn pasting_takes_unexpanded_operands_and_skips_empty_ones() {
    let prelude = "#define cat(a, b, c) <a ## b ## c>\n#define one 1\n#define x1 found\n";
    gives(
        format!("{prelude}cat(x,1,) cat(,,) cat(one,,one) cat(,p q,r s) cat(+,,=)"),
        "< found > < > < oneone > < p qr s > < += >",
    );
    reports(&format!("{prelude}cat(/,/,)"), "pasting formed '//'");
}

#[test]
fn stringifying_keeps_spacing_and_escapes_literals() {
    let prelude = "#define s(x) #x\n#define xs(x) s(x)\n#define dir a/b\n#define empty\n";
    gives(
        format!(r#"{prelude}s(  a+  /**/ "\n" '"' ) s() xs(dir/c.h) xs(1 empty+2)"#),
        r#""a+ \"\\n\" '\"'" "" "a/b/c.h" "1 +2""#,
    );
}

#[test]
fn variadic_macros() {
    gives("#define f(a, ...) a(__VA_ARGS__) #__VA_ARGS__\nf(g) f(g, 1, 2)", r#"g ( ) "" g ( 1 , 2 ) "1, 2""#);
    gives("#define f(a, rest...) g(a, ## rest)\nf(1) f(1, 2, 3)", "g ( 1 ) g ( 1 , 2 , 3 )");
    gives(
        "#define e\n#define f(...) g(0 __VA_OPT__(, (__VA_ARGS__)))\nf() f(e) f(1)",
        "g ( 0 ) g ( 0 ) g ( 0 , ( 1 ) )",
    );
}

#[test]
fn conditions_follow_c() {
    for (condition, holds) in [
        ("1 + 2 * 3 == 7 && 7 / 2 == 3 && -7 % 2 == -1", true),
        ("-1 < 0u", false),
        ("(1 ? -1 : 0u) > 0 && -8 >> 1u == -4", true),
        ("0 && 1 / 0", false),
        ("1 ? 2 : 1 % 0", true),
        ("defined FLT_MAX && defined(NULL) && !defined(FP_FAST_FMA) && !unknown", true),
        ("'a' == 97 && '\\377' < 0 && 0xffffffffffffffff > 0 && true", true),
        ("__OPENCL_C_VERSION__ == CL_VERSION_1_2 && cl_khr_3d_image_writes && !cl_khr_fp64", true),
        ("__has_attribute(__packed__) && !__has_builtin(nothing) && !__has_include(<no/such.h>)", true),
    ] {
        gives(format!("#if {condition}\nyes\n#else\nno\n#endif"), if holds { "yes" } else { "no" });
    }
    reports("#if 1 / 0\n#endif", "1:7: error: division by zero");
    reports("#if defined(\n#endif", "expected a value");
    reports("#if 1 2\n#endif", "not a valid binary operator");
}

#[test]
fn skipped_groups_may_hold_anything() {
    gives(
        "#if 0\ndon't @\n#if (\n#bad\n#else\n#endif\n\"/*\" /*\n#endif */\n#elif 1\na\n#elif 1/0\n#else\nb\n#endif",
        "a",
    );
    reports("#if 1\n", "unterminated conditional");
    reports("#if 0\n#else\n#else\n#endif", "after #else");
    reports("#endif", "without #if");
}

#[test]
fn files_as_editors_save_them_give_the_same_tokens() {
    let clean = "#define sum(a) a + \\\n  1 // note\nsu\\\nm(x) __LINE__\n";
    let utf16: Vec<u8> = "\u{feff}".encode_utf16().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for saved in [
        clean.as_bytes().to_vec(),
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        clean.replace("\\\n", "\\  \n").into(),
        clean.replace(' ', "\u{a0}").into(),
        format!("\u{feff}{clean}\u{feff}\0").into(),
        [b"/* caf\xe9 */", clean.as_bytes(), b"// \xff"].concat(),
        utf16,
    ] {
        gives(saved, "x + 1 4");
    }
    gives(b"\"caf\xe9\"", r#""caf\351""#);
    gives("??( <: größe", "[ [ größe");
}

#[test]
fn computed_macros() {
    gives("#line 40 \"a\\\\b.cl\"\n__LINE__ __FILE__\n#line 7\n\n__LINE__ __FILE__", r#"40 "a\\b.cl" 8 "a\\b.cl""#);
    gives("__COUNTER__ __COUNTER__ __DATE__ __TIME__", r#"0 1 "Feb 29 2024" "13:07:09""#);
}

#[test]
fn includes_are_found_in_order() {
    let files = [
        ("@lib/e.h", "embedded\n#include \"../top.h\""),
        ("@top.h", "top"),
        ("first/a.h", "#pragma once\nfirst\n#include \"b.h\"\n#include_next <a.h>"),
        ("first/b.h", "beside"),
        ("second one/a.h", "second"),
        ("b.h", "current"),
        ("c.h", "current"),
    ];
    let source =
        "#include <lib/e.h>\n#define S(x) #x\n#include S(a.h)\n#include \"./a.h\"\n#define C <c.h>\n#include C";
    let expected = "embedded top first beside second current";
    assert_eq!(run(source.as_bytes(), "-Ifirst -I \"second one\"", &files), (expected.into(), String::new()));
    reports("#include \"lost.h\"", "'lost.h' file not found");
}

#[test]
fn options_define_macros() {
    let options = r#"-D XM2S(x)=#x -DP=f(a,b);g(c); -D ONE -DEMPTY= -D GONE -UGONE -DTWO="1 + 1" -DS=\"s\" -DC=' '"#;
    let expected = r#""q" f ( a , b ) ; g ( c ) ; 1 GONE 1 + 1 "s" ' '"#;
    assert_eq!(run(b"XM2S(q) P ONE EMPTY GONE TWO S C", options, &[]), (expected.into(), String::new()));
    assert_eq!(Options::parse("-D").unwrap_err(), "argument to '-D' is missing");
    assert_eq!(Options::parse("-cl-fast").unwrap_err(), "unknown build option '-cl-fast'");
    assert!(Options::parse("-cl-std=CL1.3").is_err());
    assert!(Options::parse("-cl-fast-relaxed-math").unwrap().mad_enable);
}

#[test]
fn pragmas_become_tokens() {
    gives(
        "#define N 4\n#pragma unroll N\n#pragma unroll\n#pragma nounroll\n#pragma what's this",
        "Unroll(4) Unroll() Unroll(1)",
    );
    gives("#define P(x) _Pragma(#x)\na P(OPENCL FP_CONTRACT OFF) b", "a Float([Allow(FloatFlags(CONTRACT), false)]) b");
    gives(
        "#pragma pack(2)\n#pragma pack(push, 1)\n#pragma pack(pop)\n#pragma pack()",
        "Pack(Some(2)) Pack(Some(1)) Pack(Some(2)) Pack(None)",
    );
    gives("#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA", "A 1");
    gives("#pragma OPENCL EXTENSION cl_khr_subgroups : enable", "Extension(cl_khr_subgroups=true)");
    reports(
        "#pragma OPENCL EXTENSION cl_intel_subgroups : enable",
        "warning: unsupported OpenCL extension 'cl_intel_subgroups'",
    );
}

#[test]
fn the_log_shows_the_place() {
    let (_, log) = run(b"\n#include \"a.h\"", "", &[("a.h", "x \\\n\ty @")]);
    assert_eq!(
        log,
        "In file included from <source>:2:\na.h:2:4: error: unexpected character '@' in program\n\ty @\n\t  ^\n"
    );
    let log = |options| run(b"#warning look", options, &[]).1;
    assert!(log("").contains("warning: look") && log("-Werror").contains("error: look") && log("-w").is_empty());
    reports(&"@ ".repeat(100), "too many errors");
}

#[test]
fn library_pieces_see_neither_the_user_nor_each_other() {
    let mut session = Session::new(Options::default(), Target::default());
    session.preprocess(Input { text: b"#define x 1\n#undef CHAR_BIT"[..].into(), headers: &[], host: &mut Files(&[]) });
    session.define_for_library("WIDE", "1");
    let first = session.preprocess_library("first", "#define y 2\nx y CHAR_BIT WIDE DBL_DIG");
    let second = session.preprocess_library("second", "y WIDE");
    assert_eq!([spell(&session, &first), spell(&session, &second)], ["x 2 8 1 15", "y 1"]);
}
