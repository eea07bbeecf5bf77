//! Finds out which poisoned bytes a kernel writes afresh.
//!
//! Nothing but running it tells where a kernel stores. So the bad bytes, which nobody may read, are filled with a mark
//! before the launch, and those that no longer hold it afterwards are good again.

use std::ops::Range;
use std::sync::Arc;

use super::{Recorder, State};
use crate::access::{Access, Memory};
use crate::batch_id::{BatchId, Frontier};
use crate::memory::Tracked;
use crate::{Buffer, Command, Place, Result};

/// As a float it is a NaN. A result that happens to match it stays poisoned, which is safe.
const MARK: u32 = 0x7fd1_b7a5;
/// Past so many separate runs, the rest of a range stays poisoned.
const MAX_RUNS: usize = 1 << 16;

/// Poisoned bytes of a root buffer that a launch may write.
pub(super) struct Marked {
    buffer: Arc<Buffer>,
    range: Range<usize>,
    /// Its whole words, as they are after the launch.
    copy: Option<Place>,
}

/// The buffers that a launch writes and does not read, each with the range in its root.
fn for_each_pure_output<'a>(command: &'a Command, mut visit: impl FnMut(&'a Arc<Buffer>, Range<usize>)) {
    command.as_launch().inspect(|launch| {
        launch.for_each_access(|Access { memory, flow, .. }| {
            if let (Memory::Buffer(buffer), Some(flow)) = (memory, flow)
                && flow.is_pure_output()
            {
                visit(buffer.root(), flow.range);
            }
        });
    });
}

impl Marked {
    fn words(&self) -> Range<usize> {
        self.range.start.next_multiple_of(4)..self.range.end & !3
    }

    /// The key of the buffer's history, and the runs of bytes that were written. Odd bytes go with the word beside them.
    pub fn rewritten(&self) -> Result<(usize, Vec<Range<usize>>)> {
        let key = self.buffer.history().key();
        let Some(copy) = &self.copy else { return Ok((key, vec![self.range.clone()])) };
        let words = copy.downloaded()?.memory.read_words(0, self.words().len() / 4);
        let offset = |index: usize| match index {
            0 => self.range.start,
            _ if index == words.len() => self.range.end,
            _ => self.words().start + 4 * index,
        };
        let (written, mut next): (Vec<_>, _) = ((0..words.len()).map(|index| is_written(&words, index)).collect(), 0);
        let runs = written.chunk_by(PartialEq::eq).filter_map(|run| {
            next += run.len();
            run[0].then(|| offset(next - run.len())..offset(next))
        });
        Ok((key, runs.take(MAX_RUNS).collect()))
    }
}

/// A word that keeps half of the mark had only a narrow store, unless it lies among written words and matches by chance.
fn is_written(words: &[u32], index: usize) -> bool {
    let is_new = |word: &u32| (word ^ MARK) as u16 != 0 && (word ^ MARK) >> 16 != 0;
    let around = &words[index.saturating_sub(1)..words.len().min(index + 2)];
    let is_among_new = around.len() > 1 && around.iter().filter(|word| is_new(word)).count() == around.len() - 1;
    is_new(&words[index]) || (words[index] != MARK && is_among_new)
}

impl State {
    /// Whether any command's data may be bad, or turn out to be.
    #[inline]
    pub(super) fn has_doubtful_data(&self) -> bool {
        !self.poisoned.is_zero() || self.pending(self.fallible).next().is_some()
    }

    /// Marks can only go where the poison is known, so a launch waits for the earlier writers of its outputs.
    pub(super) fn rewrite_blocker(&mut self, command: &Command) -> Option<BatchId> {
        let mut writers = Frontier::default();
        for part in command.parts() {
            for_each_pure_output(part, |buffer, _| writers = writers.union(buffer.history().blockers(false)));
        }
        self.pending(writers).next()?;
        (0..self.lanes.len()).for_each(|lane| self.submit_through(writers.on(lane)));
        self.retire_finished();
        self.pending(writers).next()
    }

    /// Call this before recording a command. A buffer that an unfinished command writes is left as it is.
    pub(super) fn mark_poisoned_outputs(&mut self, lane: usize, command: &Command) -> Result<Vec<Marked>> {
        let mut all = Vec::new();
        for_each_pure_output(command, |buffer, range| {
            if self.pending(buffer.history().blockers(false)).next().is_none() {
                let parts = buffer.history().poison.within(&range).into_iter();
                all.extend(parts.map(|range| Marked { buffer: buffer.clone(), range, copy: None }));
            }
        });
        for marked in all.iter().filter(|marked| !marked.words().is_empty()) {
            let words = marked.words();
            self.lanes[lane].recorder.fill_words(&marked.buffer, words.start, words.len(), MARK.to_le_bytes())?;
        }
        Ok(all)
    }
}

impl Recorder {
    /// Call this after recording the command.
    pub(super) fn fetch_marked(&mut self, all: Vec<Marked>) -> Result<()> {
        for mut marked in all {
            let words = marked.words();
            if !words.is_empty() {
                let extent = [words.len(), 1, 1];
                let copy = marked.copy.insert(self.stage_download(extent)?);
                self.copy(&Place::linear(&marked.buffer, words.start, extent), copy, extent)?;
            }
            let batch = self.batch()?;
            batch.marked.push((batch.ledger.len(), marked));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_store_is_told_from_a_chance_match() {
        let half = MARK & 0xffff;
        let words = [half, 1, half, 2, MARK, MARK ^ 0xff, MARK, half, half, 3];
        let written: Vec<_> = (0..words.len()).filter(|&index| is_written(&words, index)).collect();
        assert_eq!(written, [0, 1, 2, 3, 9]);
    }
}
