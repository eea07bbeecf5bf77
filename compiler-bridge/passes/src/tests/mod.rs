//! File tests. A file names passes on its first line, then holds a module, `; expect`, and the module's functions as
//! the passes leave them.

mod rules;

use std::fs;
use std::path::Path;

use clvk_interface::{Hoisting, Tuning};
use clvk_ir::text::parse_module;
use clvk_ir::{Function, Module, verify};

use crate::compact::compacted;
use crate::*;

const EXPECT: &str = "; expect\n";

fn run_pass(name: &str, function: &mut Function, module: &Module) {
    match name {
        "switch_hoist" => _ = switch_hoist::run(function),
        "contract" => _ = contract::run(function),
        "simplify_cfg" => _ = simplify_cfg::run(function),
        "dead_code" => _ = dead_code::run(function),
        "inline" => {
            *function = inline_all(module, module.function_named(&function.name).unwrap(), &Tuning::default()).unwrap()
        }
        "licm" => hoist_invariants(function, Tuning::default().hoisting),
        "licm_of_one_value" => hoist_invariants(function, Hoisting { loaded_words: 0, computed_values: Some(1) }),
        "load_store_elim" => _ = load_store_elim::run(function, module),
        "narrow" => _ = narrow::run(function),
        "optimise" => optimise(function, module, &Tuning::default()),
        "params" => _ = params::run(function),
        "mem2reg" => _ = mem2reg::run(function, module),
        "reducible" => make_reducible(function),
        "if_convert" => _ = if_convert::run(function),
        "scalar_promotion" => _ = scalar_promotion::run(function, module, 16),
        "local_promotion" => _ = local_promotion::run(function, module, [64, 1, 1], 4, |_, value| value),
        "early_loads" => _ = early_loads::run(function, module, 4, false),
        "simplify" => _ = simplify::run(function, module),
        "infer_address_spaces" => _ = infer_address_spaces::run(function),
        "tidy" => tidy(function, module),
        _ => panic!("no pass is called '{name}'"),
    }
    assert_eq!(verify(function, module), Ok(()), "after {name}");
}

fn output(input: &str) -> String {
    let passes = input.lines().next().and_then(|line| line.strip_prefix("; run ")).expect("a list of passes");
    let module = parse_module(input).unwrap();
    let transformed = module.functions.values().cloned().map(|mut function| {
        passes.split(' ').for_each(|name| run_pass(name, &mut function, &module));
        compacted(&function).to_string()
    });
    transformed.collect()
}

#[test]
fn files_give_what_they_expect() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/tests/files");
    let mut failures = String::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let text = fs::read_to_string(&path).unwrap();
        let (input, expected) = text.split_once(EXPECT).expect("an expectation");
        let actual = output(input);
        if actual != expected {
            failures += &format!("{} gave:\n{actual}\n", path.display());
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

/// Each function calls the one before it twice.
fn doubling_calls(levels: usize) -> Module {
    let mut text = String::from("f0 = internal \"0\"(global*) void {\nb0:\n store.4.volatile $0, 1:i32\n return\n}\n");
    for level in 1..=levels {
        let call = format!("call.{} $0\n", level - 1);
        text += &format!("f{level} = internal \"{level}\"(global*) void {{\nb0:\n{call}{call}return\n}}\n");
    }
    parse_module(&text).unwrap()
}

#[test]
fn a_doubling_call_tree_is_inlined_while_small_and_then_grows_linearly() {
    let flattened = |levels: usize| {
        let module = doubling_calls(levels);
        let function = inline_all(&module, module.function_named(&levels.to_string()).unwrap(), &Tuning::default());
        function.unwrap().instructions().count()
    };
    assert_eq!(flattened(6), 64);
    let [thirty, sixty] = [30, 60].map(flattened);
    assert!(thirty < 1000 && sixty < 2 * thirty, "{thirty} and {sixty}");
}

#[test]
fn recursion_and_missing_definitions_are_refused() {
    let error = |callee: &str| {
        let module =
            parse_module(&format!("f0 = external \"a\"() void {{\nb0:\ncall.1\nreturn\n}}\nf1 = {callee}")).unwrap();
        inline_all(&module, module.function_named("a").unwrap(), &Tuning::default()).err()
    };
    assert_eq!(error("external \"b\"() void"), Some(InlineError::Undefined("b".into())));
    assert_eq!(error("external \"b\"() void {\nb0:\ncall.0\nreturn\n}"), Some(InlineError::Recursive("a".into())));
}

#[test]
fn a_counter_keeps_its_alignment_around_a_loop() {
    let text = "f0 = external \"f\"(bool) i32 {\nb0:\njump b1(8:i32)\nb1(i i32):\nnext = add i32 i, 4:i32\n\
                branch $0, b1(next), b2\nb2:\nreturn i\n}";
    let module = parse_module(text).unwrap();
    let function = module.functions.values().next().unwrap();
    let counter = function.blocks.values().find_map(|block| block.params.first()).unwrap();
    assert_eq!(KnownBits::new(function).get(function, *counter), Bits { possible: 0xffff_fffc, ones: 0 });
}

#[test]
fn narrowing_settles_on_an_extension_that_must_stay() {
    let text = "f0 = external \"f\"(i32) i64 {\nb0:\nwide = zext i64 $0\nhigh = shl i64 wide, 32:i64\nreturn high\n}";
    let module = parse_module(text).unwrap();
    assert!(!narrow::run(&mut module.functions.values().next().unwrap().clone()));
}
