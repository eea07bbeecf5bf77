//! Mapping and unmapping.

use runtime::{Command, MapAccess, Mapping};

use super::layout::{Layout, boxes_overlap};
use super::{ImageRegion, row_and_slice_pitch};
use crate::api::Request;
use crate::api::prelude::*;

#[derive(Clone)]
pub(super) struct MappedRegion {
    /// Shared, so that one entry can be told from another with the same pointer.
    mapping: Arc<Mapping>,
    /// The origin and region, if the mapping is for writing.
    written: Option<[[usize; 3]; 2]>,
}

/// The mappings whose unmap has not been enqueued. The lock is never held across a command, which may block.
#[derive(Default)]
pub struct Mappings(Mutex<Vec<MappedRegion>>);

impl Mappings {
    pub(super) fn count(&self) -> usize {
        self.0.lock().len()
    }

    pub(super) fn forget(&self, addresses: std::ops::Range<usize>) {
        self.0.lock().retain(|region| !addresses.contains(&region.mapping.pointer().addr()));
    }

    pub(super) fn map(
        &self,
        queue: &Object<Queue>,
        request: Request,
        mapping: Mapping,
        written: Option<[[usize; 3]; 2]>,
        events: &Events,
    ) -> Result<*mut c_void> {
        let entry = Arc::new(mapping.clone());
        {
            let mut regions = self.0.lock();
            let conflicts = |other: &MappedRegion| written.zip(other.written).is_some_and(|(a, b)| boxes_overlap(a, b));
            ensure!(!regions.iter().any(conflicts), CL_INVALID_OPERATION, "the region is already mapped for writing");
            regions.push(MappedRegion { mapping: entry.clone(), written });
        }
        let outcome = queue.submit(request, Command::Map(mapping), events);
        if outcome.is_err() {
            self.0.lock().retain(|region| !Arc::ptr_eq(&region.mapping, &entry));
        }
        outcome.map(|()| entry.pointer().cast())
    }

    pub(super) fn unmap(
        &self,
        queue: &Object<Queue>,
        kind: cl_command_type,
        pointer: *mut c_void,
        events: &Events,
    ) -> Result {
        let region = {
            let mut regions = self.0.lock();
            let index = regions.iter().rposition(|region| region.mapping.pointer() == pointer.cast());
            regions.remove(index.ok_or_else(|| error!(CL_INVALID_VALUE, "{pointer:?} is not a mapped pointer"))?)
        };
        let outcome = queue.enqueue(kind, Command::Unmap(Mapping::clone(&region.mapping)), events);
        outcome.inspect_err(|_| self.0.lock().push(region))
    }
}

pub(super) fn map_access(flags: cl_map_flags) -> Result<MapAccess> {
    const READ_AND_WRITE: cl_map_flags = CL_MAP_READ | CL_MAP_WRITE;
    match flags {
        CL_MAP_READ => Ok(MapAccess::Read),
        0 | CL_MAP_WRITE | READ_AND_WRITE => Ok(MapAccess::Write),
        CL_MAP_WRITE_INVALIDATE_REGION => Ok(MapAccess::Overwrite),
        _ => bail!(CL_INVALID_VALUE, "map_flags {flags:#x} is not valid"),
    }
}

/// The access, and whether the application said that it writes.
fn allowed_access(memory: &Memory, flags: cl_map_flags) -> Result<(MapAccess, bool)> {
    let (access, writes) = (map_access(flags)?, flags & !CL_MAP_READ != 0);
    if flags & CL_MAP_READ != 0 {
        memory.flags.check_host_reads()?;
    }
    if writes {
        memory.flags.check_host_writes()?;
    }
    Ok((access, writes))
}

#[entry_point(clEnqueueMapBuffer)]
fn enqueue_map_buffer(
    command_queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    events: Events,
) -> Result<*mut c_void> {
    let queue = command_queue.get()?;
    let (memory, buffer) = buffer.buffer(&queue.context)?;
    ensure!(size != 0, CL_INVALID_VALUE, "size is zero");
    let layout = Layout::range("buffer", offset, size)?;
    layout.check_fits(buffer)?;
    let (access, writes) = allowed_access(memory, flags)?;
    let (request, written) = (Request::new(CL_COMMAND_MAP_BUFFER), writes.then_some([[offset, 0, 0], layout.extent]));
    memory.mappings.map(queue, request.blocking_if(blocking), buffer.map(layout.span(), access)?, written, &events)
}

#[entry_point(clEnqueueMapImage)]
fn enqueue_map_image(
    command_queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    origin: Triple,
    region: Triple,
    image_row_pitch: Out<usize>,
    image_slice_pitch: Out<usize>,
    events: Events,
) -> Result<*mut c_void> {
    let queue = command_queue.get()?;
    let ImageRegion { memory, image, origin, region } = ImageRegion::new(&queue.context, &image, &origin, &region)?;
    let (access, writes) = allowed_access(memory, flags)?;
    image_row_pitch.require()?;
    let mapping = image.map(origin, region, access)?;
    let [row_pitch, slice_pitch] = row_and_slice_pitch(image.description().shape, mapping.pitches());
    if slice_pitch != 0 {
        image_slice_pitch.require()?;
    }
    let request = Request::new(CL_COMMAND_MAP_IMAGE).blocking_if(blocking);
    let pointer = memory.mappings.map(queue, request, mapping, writes.then_some([origin, region]), &events)?;
    image_row_pitch.write(row_pitch);
    image_slice_pitch.write(slice_pitch);
    Ok(pointer)
}

#[entry_point(clEnqueueUnmapMemObject)]
fn enqueue_unmap(
    command_queue: Handle<Queue>,
    memobj: Handle<Memory>,
    mapped_ptr: *mut c_void,
    events: Events,
) -> Result {
    let queue = command_queue.get()?;
    memobj.in_context(&queue.context)?.mappings.unmap(queue, CL_COMMAND_UNMAP_MEM_OBJECT, mapped_ptr, &events)
}
