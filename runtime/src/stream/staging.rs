//! Records copies between the device and host memory, through memory that both reach.

use std::sync::Arc;

use super::Recorder;
use super::batch::Download;
use crate::boxes::{reach, volume};
use crate::vulkan::MemoryClass;
use crate::{Buffer, Command, Mapping, Place, Result};

impl Command {
    /// It copies to or from host memory that the device cannot reach.
    pub(super) fn is_staged(&self) -> bool {
        self.touches_host() && !matches!(self, Self::Map(it) | Self::Unmap(it) if it.pinned.is_some())
    }
}

impl Recorder {
    /// Any command. A source in host memory has been copied when this returns.
    #[inline]
    pub(super) fn record_with_host(&mut self, command: &Command) -> Result<()> {
        if let Command::Map(mapping) | Command::Unmap(mapping) = command
            && let Some(pinned) = &mapping.pinned
        {
            return self.copy_pinned(mapping, pinned, matches!(command, Command::Map(_)));
        }
        match command.as_copy() {
            Some((from @ Place::Host { .. }, to, extent)) => {
                let staged = self.stage_upload(extent)?;
                staged.host().copy_from(from.host(), extent);
                self.copy(&staged, to, extent)
            }
            Some((from, to @ Place::Host { memory, pitches }, extent)) => {
                let staged = self.stage_download(extent)?;
                self.copy(from, &staged, extent)?;
                let batch = self.batch()?;
                batch.unwritten.add(memory.view().part(0, reach(*pitches, extent)).addresses());
                batch.downloads.push(Download { from: staged, to: to.clone(), extent });
                Ok(())
            }
            _ => self.record(command),
        }
    }

    fn copy_pinned(&mut self, mapping: &Mapping, pinned: &Place, is_download: bool) -> Result<()> {
        // In either direction, the host keeps off the pages until the batch is done.
        self.batch()?.unwritten.add(mapping.addresses.clone());
        let (from, to) = if is_download { (&mapping.source, pinned) } else { (pinned, &mapping.source) };
        let result = self.copy(from, to, mapping.extent);
        // The batch lets go of this last, so the pages are unpinned before a callback of the source can free them.
        self.hold(Arc::new(mapping.clone())).and(result)
    }

    /// Host memory for a box, which the host fills and the device can read until the batch retires.
    pub(super) fn stage_upload(&mut self, extent: [usize; 3]) -> Result<Place> {
        self.stage(MemoryClass::Staging, extent)
    }

    /// Host memory for a box, which the device fills and the host can read as the batch retires.
    pub(super) fn stage_download(&mut self, extent: [usize; 3]) -> Result<Place> {
        self.stage(self.pool.download_class, extent)
    }

    fn stage(&mut self, class: MemoryClass, extent: [usize; 3]) -> Result<Place> {
        let buffer = Buffer::internal(&self.pool, class, volume(extent))?;
        self.batch()?.staged_bytes += buffer.size();
        self.staged_bytes += buffer.size();
        Ok(Place::linear(&buffer, 0, extent))
    }
}
