//! Takes and gives semaphores' signals as their commands enter the stream.

use super::State;
use crate::Command;
use crate::batch_id::BatchId;

impl State {
    /// The command ends with `batch`, which is open if any of the semaphores is shared.
    #[inline]
    pub(super) fn pass_semaphores(&mut self, command: &Command, batch: BatchId) {
        let (waits, signals): (Vec<_>, Vec<_>) = match command {
            Command::WaitSemaphores(all) => (all.iter().filter_map(|it| it.take_signal()).collect(), Vec::new()),
            Command::SignalSemaphores(all) => (Vec::new(), all.iter().filter_map(|it| it.give_signal(batch)).collect()),
            _ => return,
        };
        self.has_changed = true;
        let Some(open) = self.batch_mut(batch).filter(|_| waits.len() + signals.len() > 0) else { return };
        (open.waits, open.signals) = (waits, signals);
        // What the other side did may be in any buffer, so the host too must wait before it reaches one.
        self.anything.note(batch, true);
        self.submit(batch.lane());
    }
}
