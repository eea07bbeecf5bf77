//! Shrinks a failing case by taking out statements.

use super::Case;

/// Takes out ever shorter runs of statements for as long as `still_fails` holds.
pub fn reduce(case: &Case, mut still_fails: impl FnMut(&Case) -> bool) -> Case {
    let mut lines: Vec<&str> = case.text.lines().collect();
    let joined = |lines: &[&str]| Case { seed: case.seed, text: lines.join("\n") + "\n" };
    for run in [16, 4, 1, 1] {
        let mut start = 0;
        while start < lines.len() {
            let end = (0..run).fold(start, |at, _| statement_end(&lines, at));
            let shorter = [&lines[..start], &lines[end..]].concat();
            if end > start && still_fails(&joined(&shorter)) {
                lines = shorter;
            } else {
                start += run.min(end - start).max(1);
            }
        }
    }
    joined(&lines)
}

/// The line after the statement at `start`, or `start` if that line has to stay.
fn statement_end(lines: &[&str], start: usize) -> usize {
    let Some(line) = lines.get(start) else { return start };
    let indent = |line: &str| line.len() - line.trim_start().len();
    let text = line.trim_start();
    if indent(line) == 0 || text.starts_with('}') || text.starts_with("return") || text.ends_with("// kept") {
        return start;
    }
    let closes = |later: &&str| indent(later) == indent(line) && !later.ends_with('{');
    start + 1 + lines[start..].iter().position(closes).unwrap_or(0)
}
