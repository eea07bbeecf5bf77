//! Records launches, with the copies that some need before and after.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::Recorder;
use super::batch::Completion;
use crate::kernel::{Dispatch, Inputs, Report};
use crate::memory::Tracked;
use crate::vulkan::{CommandList, Descriptor, Stages};
use crate::{Image, Launch, Place, Result};

/// So many work-items take about as long as launching does.
const WORK_ITEMS_OF_UNIT_WEIGHT: u64 = 8192;

#[inline]
fn record_dispatches(
    list: &mut CommandList,
    dispatches: &[Dispatch],
    pushed: &[u32],
    descriptors: &[Descriptor],
    is_serial: bool,
) -> Result<()> {
    dispatches.iter().enumerate().try_for_each(|(index, it)| {
        // Parts of a launch may run together, but validation sees only whole bindings and would report a race.
        if index > 0 && is_serial {
            list.barrier(Stages::COMPUTE, Stages::COMPUTE);
        }
        list.dispatch(
            &it.compiled.pipeline,
            &descriptors[it.descriptors.clone()],
            &pushed[it.pushed.clone()],
            [0, 1, 2].map(|axis| it.groups[axis] >> it.compiled.shader.halvings[axis]),
        )
    })
}

impl Recorder {
    pub(super) fn launch(&mut self, launch: &Launch) -> Result<()> {
        if !launch.needs_host() && launch.bindings.staged.is_empty() {
            return self.dispatch(launch);
        }
        self.launch_unreported(launch)?;
        launch.report.as_ref().map_or(Ok(()), |report| self.fetch_report(report))
    }

    /// Nobody hears of what it prints, or of its faults.
    pub(super) fn launch_unreported(&mut self, launch: &Launch) -> Result<()> {
        if let Some(report) = &launch.report {
            self.fill_words(&report.buffer, 0, Report::HEADER_BYTES, [0; 4])?;
        }
        for used in launch.images.iter().filter(|used| used.image.is_shadowed()) {
            if used.image.shadowed_version.load(Relaxed) != self.true_version(&used.image) {
                self.copy_shadow(&used.image, true)?;
            }
        }
        self.copy_staged(launch, true)?;
        self.dispatch(launch)?;
        self.copy_staged(launch, false)?;
        for used in launch.images.iter().filter(|used| used.writes && used.image.is_shadowed()) {
            self.copy_shadow(&used.image, false)?;
        }
        Ok(())
    }

    /// Dispatches no work-groups of the launch's new pipelines, for a driver that only then compiles them.
    pub(super) fn rehearse(&mut self, launch: &Launch) -> Result<()> {
        if launch.dispatches.iter().all(|it| it.compiled.is_rehearsed.load(Relaxed)) {
            return Ok(());
        }
        let mut empty = launch.clone();
        for dispatch in &mut empty.dispatches {
            dispatch.compiled.is_rehearsed.store(true, Relaxed);
            dispatch.groups = [0; 3];
        }
        self.dispatch(&empty)
    }

    pub(super) fn dispatch(&mut self, launch: &Launch) -> Result<()> {
        for pointer in &launch.bindings.pointers {
            // A binding's range is rounded up, and validation takes a shader to use all of it.
            self.touch_buffer(&pointer.buffer, 0, pointer.buffer.size().next_multiple_of(16), pointer.writes)?;
        }
        for staged in &launch.bindings.staged {
            self.touch_buffer(&staged.stand_in, 0, staged.stand_in.size(), true)?;
        }
        for used in &launch.images {
            self.touch_image(&used.image, used.writes)?;
            if let Some(buffer) = used.image.buffer.as_ref().filter(|_| !used.image.is_shadowed()) {
                self.touch_buffer(buffer, 0, buffer.size(), used.writes)?;
            }
        }
        launch.pointees.iter().try_for_each(|buffer| self.note_use(buffer, false))?;
        if launch.is_unbounded {
            self.touch_anything()?;
        }
        let batch = self.batch()?;
        batch.weight = batch.weight.saturating_add(1 + launch.work_items / WORK_ITEMS_OF_UNIT_WEIGHT);
        batch.held.extend_from_slice(&launch.inputs.held);
        for Dispatch { compiled, .. } in &launch.dispatches {
            if batch.held.last().is_none_or(|last| !std::ptr::addr_eq(Arc::as_ptr(last), Arc::as_ptr(compiled))) {
                batch.held.push(compiled.clone());
            }
        }
        let (Inputs { pushed, descriptors, .. }, is_serial) = (&launch.inputs, launch.updates_a_binding);
        if !self.reorders || launch.is_unbounded {
            let list = self.begin_with(Stages::COMPUTE, launch.is_unbounded)?;
            return record_dispatches(list, &launch.dispatches, pushed, descriptors, is_serial);
        }
        let (dispatches, pushed, descriptors) = (launch.dispatches.clone(), pushed.clone(), descriptors.clone());
        let record =
            move |list: &mut CommandList| record_dispatches(list, &dispatches, &pushed, &descriptors, is_serial);
        self.reorder(Stages::COMPUTE, Box::new(record));
        Ok(())
    }

    fn copy_staged(&mut self, launch: &Launch, inwards: bool) -> Result<()> {
        launch.bindings.staged.iter().filter(|staged| inwards || staged.writes).try_for_each(|staged| {
            let extent = [staged.bytes, 1, 1];
            let own = Place::linear(&staged.buffer, staged.offset, extent);
            let stand_in = Place::linear(&staged.stand_in, staged.stand_in_offset, extent);
            if inwards { self.copy(&own, &stand_in, extent) } else { self.copy(&stand_in, &own, extent) }
        })
    }

    /// Changes whenever the image's true contents may have.
    fn true_version(&self, image: &Image) -> u64 {
        let of_buffer = image.buffer.as_ref().map_or(0, |it| it.root_history().version());
        self.anything.version() + of_buffer + image.original.as_ref().map_or(0, |it| it.history().version())
    }

    fn copy_shadow(&mut self, image: &Arc<Image>, inwards: bool) -> Result<()> {
        let own = Place::under(image, [0; 3]).expect("a shadow copy is of something");
        let shadow = Place::Image { image: image.clone(), origin: [0; 3] };
        let extent = image.in_bytes(image.description().extent);
        if inwards { self.copy(&own, &shadow, extent) } else { self.copy(&shadow, &own, extent) }?;
        image.shadowed_version.store(self.true_version(image), Relaxed);
        Ok(())
    }

    fn fetch_report(&mut self, report: &Arc<Report>) -> Result<()> {
        let extent = [report.bytes(), 1, 1];
        let copy = self.stage_download(extent)?;
        self.copy(&Place::linear(&report.buffer, 0, extent), &copy, extent)?;
        let batch = self.batch()?;
        batch.completions.push(Completion::Report { report: report.clone(), copy, entry: batch.ledger.len() });
        Ok(())
    }
}
