//! Watches a hot kernel's integer arguments and sizes, for those that stay the same. As constants, they give loops
//! known lengths, turn divisions into multiplications, and may remove tests of bounds.

use std::time::Duration;

use clvk_compiler_bridge::LaunchWord;

use super::tiers::FEWEST_HOT_LAUNCHES;
use super::variants::Heat;

#[derive(Default)]
pub(super) struct Folding {
    /// Each word with its last value, and the launches that have had that in a row.
    runs: Vec<((LaunchWord, u32), Heat)>,
    constants: Vec<(LaunchWord, u32)>,
    /// How many sets of constants have been chosen. Each needs twice as long a run, so changing values cost little.
    attempts: u32,
}

impl Folding {
    /// Notes a launch that has these words and takes `time`. Gives the constants that it should be compiled with.
    pub fn observe(
        &mut self,
        words: &[(LaunchWord, u32)],
        time: Duration,
        compiling: Duration,
    ) -> &[(LaunchWord, u32)] {
        self.runs.resize(words.len(), ((LaunchWord::Zero, 0), Heat::default()));
        for (&word, (last, run)) in words.iter().zip(&mut self.runs) {
            if std::mem::replace(last, word) != word {
                *run = Heat::default();
            }
            run.add(time);
        }
        if !self.constants.is_empty() && self.constants.iter().all(|constant| words.contains(constant)) {
            return &self.constants;
        }
        let enough = compiling.saturating_mul(1 << self.attempts.min(30));
        let steady = self.runs.iter().filter(|(_, run)| run.launches >= FEWEST_HOT_LAUNCHES && run.time >= enough);
        let steady: Vec<_> = steady.map(|&(word, _)| word).collect();
        if steady.is_empty() {
            return &[];
        }
        (self.constants, self.attempts) = (steady, self.attempts + 1);
        &self.constants
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_that_changes_now_and_then_is_given_up() {
        let (mut folding, mut sets) = (Folding::default(), Vec::new());
        let [size, step] = [0, 1].map(|index| LaunchWord::Argument { index, word: 0 });
        for launch in 0..10_000 {
            let words = [(size, 640), (step, launch / 100)];
            let constants = folding.observe(&words, Duration::from_millis(1), Duration::from_millis(10));
            assert!(constants.iter().all(|constant| words.contains(constant)));
            sets.extend((!constants.is_empty()).then(|| constants.to_vec()));
        }
        sets.dedup();
        assert_eq!(sets, [vec![(size, 640), (step, 0)], vec![(size, 640)]]);
    }
}
