//! Takes and gives semaphores' signals as their commands enter the stream.

use super::State;
use crate::Command;

impl State {
    /// The command ends with the batch `serial`, which is open if any of the semaphores is shared.
    pub(super) fn pass_semaphores(&mut self, command: &Command, serial: u64) {
        let (waits, signals): (Vec<_>, Vec<_>) = match command {
            Command::WaitSemaphores(all) => (all.iter().filter_map(|it| it.take_signal()).collect(), Vec::new()),
            Command::SignalSemaphores(all) => {
                (Vec::new(), all.iter().filter_map(|it| it.give_signal(serial)).collect())
            }
            _ => return,
        };
        self.has_changed = true;
        let Some(batch) = self.recorder.open.as_mut().filter(|_| waits.len() + signals.len() > 0) else { return };
        (batch.waits, batch.signals) = (waits, signals);
        // What the other side did may be in any buffer, so the host too must wait before it reaches one.
        self.recorder.anything.note(serial, true);
        self.submit();
    }
}
