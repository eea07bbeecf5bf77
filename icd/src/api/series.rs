//! Several commands and pieces of host work that the application sees as one command.

use runtime::interop::Step;
use runtime::{Command, Submission};

use super::prelude::*;

/// Each part waits for the one before it, on an out-of-order queue too.
pub struct Series<'a> {
    queue: &'a Object<Queue>,
    last: Arc<runtime::Event>,
}

fn enqueue(
    queue: &Queue,
    command: Command,
    wait_for: &[Arc<runtime::Event>],
    blocking: bool,
) -> Result<Arc<runtime::Event>> {
    let event = queue.runtime.enqueue(command, Submission { wait_for, blocking, wants_event: true })?;
    Ok(event.expect("an event was asked for"))
}

impl<'a> Series<'a> {
    pub fn new(queue: &'a Object<Queue>, events: &Events) -> Result<Self> {
        Ok(Self { queue, last: enqueue(queue, Command::Nothing, &events.to_wait_for(&queue.context)?, false)? })
    }

    /// Gives the step's own event.
    pub fn add(&mut self, step: Step) -> Result<Arc<runtime::Event>> {
        self.last = match step {
            Step::Command(command) => enqueue(self.queue, command, std::slice::from_ref(&self.last), false)?,
            Step::Host(work) => {
                let worked = runtime::Event::user(&self.queue.context.runtime);
                let done = enqueue(self.queue, Command::Nothing, std::slice::from_ref(&worked), false)?;
                let run = move |status| {
                    let outcome = if status == CL_COMPLETE { work() } else { Ok(()) };
                    let failure = outcome.inspect_err(|why| log::error!("{why}")).err();
                    worked.set_status(failure.map_or(status, |why| why.code())).expect("nothing else ends this event");
                };
                self.last.on_status(CL_COMPLETE, Box::new(run));
                done
            }
        };
        Ok(self.last.clone())
    }

    pub fn add_all(&mut self, steps: impl IntoIterator<Item = Step>) -> Result {
        steps.into_iter().try_for_each(|step| self.add(step).map(drop))
    }

    /// The event of the whole series. A series that is `blocking` is waited for.
    pub fn finish(self, blocking: bool) -> Result<Arc<runtime::Event>> {
        if blocking { enqueue(self.queue, Command::Nothing, &[self.last], true) } else { Ok(self.last) }
    }
}
