//! Mapping and unmapping.

use std::collections::{BTreeMap, BTreeSet};

use runtime::{Command, MapAccess, Mapping};

use super::layout::{Layout, boxes_overlap};
use super::{ImageRegion, row_and_slice_pitch};
use crate::api::Request;
use crate::api::prelude::*;

/// An origin and a region.
type Area = [[usize; 3]; 2];

struct MappedRegion {
    mapping: Mapping,
    /// Set if the mapping is for writing.
    written: Option<Area>,
}

/// A pointer, then a number that tells apart the mappings that have it.
type Key = (usize, u64);

#[derive(Default)]
struct Regions {
    all: BTreeMap<Key, MappedRegion>,
    /// They never overlap.
    written: BTreeSet<Area>,
    made: u64,
}

impl Regions {
    fn insert(&mut self, key: Key, region: MappedRegion) {
        self.written.extend(region.written);
        self.all.insert(key, region);
    }

    fn remove(&mut self, key: Key) -> Option<MappedRegion> {
        self.all.remove(&key).inspect(|region| _ = region.written.map(|area| self.written.remove(&area)))
    }

    /// In an object of one row, only the last area that starts before this one ends can reach it.
    fn is_written(&self, area @ [[x, ..], [width, ..]]: Area, is_one_row: bool) -> bool {
        let candidates = self.written.range(..[[x + width, 0, 0], [0; 3]]).rev();
        candidates.take(if is_one_row { 1 } else { usize::MAX }).any(|&other| boxes_overlap(area, other))
    }
}

/// The mappings whose unmap has not been enqueued. The lock is never held across a command, which may block.
#[derive(Default)]
pub struct Mappings(Mutex<Regions>);

impl Mappings {
    pub(super) fn count(&self) -> usize {
        self.0.lock().all.len()
    }

    /// For shared memory, whose mappings are not checked against each other.
    pub(super) fn forget(&self, addresses: std::ops::Range<usize>) {
        self.0.lock().all.extract_if((addresses.start, 0)..(addresses.end, 0), |_, _| true).for_each(drop);
    }

    pub(super) fn map(
        &self,
        queue: &Object<Queue>,
        request: Request,
        mapping: Mapping,
        written: Option<Area>,
        events: &Events,
    ) -> Result<*mut c_void> {
        let pointer = mapping.pointer();
        let key = {
            let mut regions = self.0.lock();
            let conflicts = written.is_some_and(|area| regions.is_written(area, request.kind == CL_COMMAND_MAP_BUFFER));
            ensure!(!conflicts, CL_INVALID_OPERATION, "the region is already mapped for writing");
            regions.made += 1;
            let key = (pointer.addr(), regions.made);
            regions.insert(key, MappedRegion { mapping: mapping.clone(), written });
            key
        };
        queue.submit(request, Command::Map(mapping), events).inspect_err(|_| _ = self.0.lock().remove(key))?;
        Ok(pointer.cast())
    }

    pub(super) fn unmap(
        &self,
        queue: &Object<Queue>,
        kind: cl_command_type,
        pointer: *mut c_void,
        events: &Events,
    ) -> Result {
        let (key, region) = {
            let mut regions = self.0.lock();
            let latest = regions.all.range((pointer.addr(), 0)..(pointer.addr(), u64::MAX)).next_back();
            let found = latest.map(|(&key, _)| key).and_then(|key| Some((key, regions.remove(key)?)));
            found.ok_or_else(|| error!(CL_INVALID_VALUE, "{pointer:?} is not a mapped pointer"))?
        };
        let outcome = queue.enqueue(kind, Command::Unmap(region.mapping.clone()), events);
        outcome.inspect_err(|_| self.0.lock().insert(key, region))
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
    let mapping = buffer.map(layout.span(), access)?;
    memory.mappings.map(queue, request.blocking_if(blocking), mapping, written, &events)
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
