//! The text form, the verifier and the analyses.

use clvk_ir::analysis::{Cfg, Dominators, Loops};
use clvk_ir::text::{parse_module, parse_op};
use clvk_ir::{Block, Edge, EntityRef, Function, Linkage, Terminator, Type, verify_module};

#[test]
fn a_module_prints_as_it_was_parsed() {
    let text = r#"pointer_bits 32
g0 = internal constant "table" 8 align 4 [01ff] pointer 4 g0 -1

f0 = weak "declared"(f32x4) void

f1 = external "defined"(global*, f32) f32 {
  s0 = slot 16 align 4
b0:
  v0 = load.4.volatile i32 g0:constant*
  v1 = fmul f32 contract finite $1, -2.5:f32
  store.4 s0, launch.argument.1.0:i32
  switch v0, 3 b1(v1), default b1(0x7fc00000:f32)
b1(v2 f32): unroll 4
  branch true, b1(undef:f32), b2
b2:
  return v2
}
"#;
    let module = parse_module(text).unwrap();
    assert_eq!(verify_module(&module), Ok(()));
    assert_eq!(module.to_string(), text);
}

#[test]
fn operations_read_back() {
    let names = "copy.8.4.volatile subgroup.reduce.add launch.address.data.high launch.image.2.depth \
                 array_atomic.cmpxchg.3.volatile.invariant input.local_id.1 work_item.global_id narrow trunc";
    for name in names.split(' ') {
        assert_eq!(parse_op(name).map(|op| op.to_string()).as_deref(), Some(name));
    }
    assert_eq!(parse_op("load"), None);
}

#[test]
fn the_verifier_names_each_fault() {
    for (body, fault) in [
        ("v = add i32 $0, 1:i64\nreturn", "operands (i32, i64)"),
        ("v = add i32 $0\nreturn", "operands (i32)"),
        ("v = add i32 v, $0\nreturn", "does not dominate"),
        ("branch true, b1, b2\nb1:\nv = not i32 $0\njump b2\nb2:\nw = not i32 v\nreturn", "does not dominate"),
        ("jump b1\nb1(p i32):\nreturn", "do not match"),
        ("jump b0", "leads to the entry"),
        ("switch $0, 1 b1, 1 b1, default b1\nb1:\nreturn", "repeated"),
        ("return $0", "wrong type"),
    ] {
        let module = parse_module(&format!("f0 = external \"f\"(i32) void {{\nb0:\n{body}\n}}")).unwrap();
        let error = verify_module(&module).expect_err(body);
        assert!(error.contains(fault), "{error}");
    }
}

fn random_graph(random: &mut fastrand::Rng) -> Function {
    let mut function = Function::new("graph", Linkage::Internal, vec![Type::BOOL], Type::VOID);
    let (blocks, condition) = (random.usize(2..12), function.param(0));
    for _ in 0..blocks {
        let (block, edges) = (function.add_block(), [(); 2].map(|()| Edge::from(Block::new(random.usize(1..blocks)))));
        function[block].terminator = Terminator::Branch(condition, edges);
    }
    function
}

fn reaches_avoiding(function: &Function, from: Block, to: Block, avoided: Block) -> bool {
    let (mut pending, mut seen) = (vec![from], vec![avoided]);
    while let Some(block) = pending.pop() {
        if !seen.contains(&block) {
            seen.push(block);
            pending.extend(function[block].terminator.edges().iter().map(|edge| edge.block));
        }
    }
    seen[1..].contains(&to)
}

#[test]
fn dominators_and_loops_match_their_definitions() {
    for seed in 0..500 {
        let function = &random_graph(&mut fastrand::Rng::with_seed(seed));
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        for (&header, &block) in cfg.order.iter().flat_map(|first| cfg.order.iter().map(move |second| (first, second)))
        {
            assert_eq!(
                dominators.dominates(header, block),
                !reaches_avoiding(function, function.entry(), block, header)
            );
            let mut latches = cfg.predecessors(header).iter().filter(|edge| dominators.dominates(header, edge.block));
            let is_in_loop =
                latches.any(|latch| block == header || reaches_avoiding(function, block, latch.block, header));
            assert_eq!(loops.headed_by(header).is_some_and(|id| loops.contains(id, block)), is_in_loop, "{function}");
        }
    }
}
