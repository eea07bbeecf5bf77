//! Commands that are recorded once and run many times.

use std::sync::Arc;

use crate::stream::{Recorder, Recording};
use crate::{Command, Context, Launch, Result};

/// Commands that are recorded once and run many times.
pub struct CommandBuffer {
    /// `None` if some command needs the host each time it runs; the commands are then recorded anew.
    pub(crate) recording: Option<Recording>,
    pub(crate) commands: Vec<Command>,
}

impl CommandBuffer {
    /// The commands run in this order. None may touch host memory.
    pub fn new(context: &Arc<Context>, mut commands: Vec<Command>) -> Result<Arc<Self>> {
        commands.iter_mut().for_each(|command| command.simplify(&context.pool));
        let mut recording = None;
        if !commands.iter().filter_map(Command::as_launch).any(Launch::needs_host) {
            let mut recorder = Recorder::reusable(context);
            commands.iter().try_for_each(|command| recorder.record(command))?;
            recording = Some(recorder.into_recording()?);
        }
        Ok(Arc::new(Self { recording, commands }))
    }
}
