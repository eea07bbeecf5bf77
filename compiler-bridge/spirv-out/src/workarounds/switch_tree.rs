//! Turns each `switch` into a binary search.
//!
//! Mesa makes a row of `if`s of a switch, any number of which might be taken for all that its passes know. What one case
//! reads then stays live through the cases before it, and in a loop each value that the cases set is carried round.

use clvk_ir::{Block, Builder, Compare, Edge, Function, Terminator, Value};

/// The selector's values from `first` to the next span's `first`.
struct Span {
    first: u64,
    edge: Edge,
}

pub fn run(function: &mut Function) {
    for block in function.reverse_postorder() {
        let Terminator::Switch { value, cases, edges } = &function[block].terminator else { continue };
        let (selector, spans) = (*value, spans(cases, edges, function.ty(*value).mask()));
        search(function, block, selector, &spans);
    }
}

/// Covers the values up to `largest`. Neighbouring spans have different edges.
fn spans(cases: &[u64], edges: &[Edge], largest: u64) -> Vec<Span> {
    let mut sorted: Vec<_> = cases.iter().copied().zip(edges).collect();
    tiny_sort::stable::sort_by_key(&mut sorted, |&(case, _)| case);
    let default = &edges[cases.len()];
    let mut spans = vec![Span { first: 0, edge: default.clone() }];
    for (case, edge) in sorted {
        spans.pop_if(|span| span.first == case);
        spans.push(Span { first: case, edge: edge.clone() });
        spans.extend((case < largest).then(|| Span { first: case + 1, edge: default.clone() }));
    }
    spans.dedup_by(|later, earlier| later.edge == earlier.edge);
    spans
}

fn search(function: &mut Function, block: Block, selector: Value, spans: &[Span]) {
    let mut edge_to = |spans: &[Span]| match spans {
        [only] => only.edge.clone(),
        _ => {
            let block = function.add_block();
            search(function, block, selector, spans);
            block.into()
        }
    };
    let (test, bound, if_true, if_false) = match spans {
        [only] => return function[block].terminator = Terminator::Jump(only.edge.clone()),
        [below, case, above] if below.edge == above.edge && above.first == case.first + 1 => {
            (Compare::Eq, case.first, case.edge.clone(), below.edge.clone())
        }
        _ => {
            let (lower, upper) = spans.split_at(spans.len() / 2);
            (Compare::ULt, upper[0].first, edge_to(lower), edge_to(upper))
        }
    };
    let mut builder = Builder::new(function, block);
    let condition = builder.compare_with(test, selector, bound);
    builder.branch(condition, if_true, if_false);
}
