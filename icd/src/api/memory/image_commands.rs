//! Reading, writing, copying and filling images.

use clvk_compiler_bridge::ImageShape;
use runtime::{Command, Image, Place};

use super::layout::{Layout, boxes_overlap};
use super::{Direction, Ends, byte_extent, pitched};
use crate::api::Request;
use crate::api::prelude::*;

/// A box of texels that lies inside its image.
pub(super) struct ImageRegion<'a> {
    pub memory: &'a Object<Memory>,
    pub image: &'a Arc<Image>,
    pub origin: [usize; 3],
    pub region: [usize; 3],
}

impl<'a> ImageRegion<'a> {
    pub fn new(context: &Context, handle: &'a Handle<Memory>, origin: &Triple, region: &Triple) -> Result<Self> {
        let (memory, image) = handle.image(context)?;
        let (origin, region, extent) = (origin.get()?, region.region()?, image.description().extent);
        let fits = (0..3).all(|axis| origin[axis] < extent[axis] && region[axis] <= extent[axis] - origin[axis]);
        ensure!(fits, CL_INVALID_VALUE, "{region:?} texels at {origin:?} are outside {}'s {extent:?}", handle.name());
        Ok(Self { memory, image, origin, region })
    }

    fn place(&self) -> Place {
        Place::Image { image: self.image.clone(), origin: self.origin }
    }

    fn bytes(&self) -> [usize; 3] {
        byte_extent(self.image.description(), self.region)
    }

    /// The same texels, packed in a buffer.
    fn in_buffer(&self, context: &Context, handle: &Handle<Memory>, offset: usize) -> Result<Place> {
        let (memory, buffer) = handle.buffer(context)?;
        let is_under_image = self.memory.origin.parent.as_ref().is_some_and(|parent| parent.is(memory));
        ensure!(!is_under_image, CL_INVALID_MEM_OBJECT, "the image was created from {}", handle.name());
        Layout::new(handle.name(), [offset, 0, 0], self.bytes(), [0, 0])?.in_buffer(buffer)
    }

    /// # Safety
    /// As for [`Layout::in_host`].
    unsafe fn transfer(&self, direction: Direction, pitches: [usize; 2], ptr: *const c_void) -> Result<Command> {
        let shape = self.image.description().shape;
        let has_slices = matches!(shape, ImageShape::D1Array | ImageShape::D2Array | ImageShape::D3);
        ensure!(has_slices || pitches[1] == 0, CL_INVALID_VALUE, "the slice pitch must be zero for a 1D or 2D image");
        // SAFETY: the caller's promise.
        let host = unsafe { pitched("ptr", shape, self.bytes(), pitches)?.in_host(ptr) }?;
        direction.transfer(self.memory, self.place(), host, self.bytes())
    }
}

#[entry_point(clEnqueueReadImage)]
unsafe fn enqueue_read_image(
    command_queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    ptr: *mut c_void,
    events: Events,
) -> Result {
    let queue = command_queue.get()?;
    let texels = ImageRegion::new(&queue.context, &image, &origin, &region)?;
    // SAFETY: the application keeps its memory valid until the command is done.
    let command = unsafe { texels.transfer(Direction::Read, [row_pitch, slice_pitch], ptr) }?;
    queue.submit(Request::new(CL_COMMAND_READ_IMAGE).blocking_if(blocking), command, &events)
}

#[entry_point(clEnqueueWriteImage)]
unsafe fn enqueue_write_image(
    command_queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    ptr: *const c_void,
    events: Events,
) -> Result {
    let queue = command_queue.get()?;
    let texels = ImageRegion::new(&queue.context, &image, &origin, &region)?;
    // SAFETY: the application keeps its memory valid until the command is done.
    let command = unsafe { texels.transfer(Direction::Write, [row_pitch, slice_pitch], ptr) }?;
    queue.submit(Request::new(CL_COMMAND_WRITE_IMAGE).blocking_if(blocking), command, &events)
}

pub fn copy_image(
    context: &Context,
    images: Ends<Handle<Memory>>,
    origins: Ends<Triple>,
    region: Triple,
) -> Result<Command> {
    let format = |handle: &Handle<Memory>| handle.image(context).map(|(_, image)| image.description().format);
    let formats_agree = format(&images.source)? == format(&images.destination)?;
    ensure!(formats_agree, CL_IMAGE_FORMAT_MISMATCH, "src_image and dst_image have different formats");
    let from = ImageRegion::new(context, &images.source, &origins.source, &region)?;
    let to = ImageRegion::new(context, &images.destination, &origins.destination, &region)?;
    to.memory.flags.check_mutable()?;
    let overlaps = from.memory.is(to.memory) && boxes_overlap([from.origin, from.region], [to.origin, to.region]);
    ensure!(!overlaps, CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
    Ok(Command::Copy { from: from.place(), to: to.place(), extent: from.bytes() })
}

#[entry_point(clEnqueueCopyImage)]
fn enqueue_copy_image(
    command_queue: Handle<Queue>,
    src_image: Handle<Memory>,
    dst_image: Handle<Memory>,
    src_origin: Triple,
    dst_origin: Triple,
    region: Triple,
    events: Events,
) -> Result {
    let queue = command_queue.get()?;
    let command =
        copy_image(&queue.context, Ends::new(src_image, dst_image), Ends::new(src_origin, dst_origin), region)?;
    queue.enqueue(CL_COMMAND_COPY_IMAGE, command, &events)
}

pub fn copy_image_to_buffer(
    context: &Context,
    objects: Ends<Handle<Memory>>,
    origin: Triple,
    region: Triple,
    offset: usize,
) -> Result<Command> {
    let from = ImageRegion::new(context, &objects.source, &origin, &region)?;
    objects.destination.buffer(context)?.0.flags.check_mutable()?;
    let to = from.in_buffer(context, &objects.destination, offset)?;
    Ok(Command::Copy { from: from.place(), to, extent: from.bytes() })
}

#[entry_point(clEnqueueCopyImageToBuffer)]
fn enqueue_copy_image_to_buffer(
    command_queue: Handle<Queue>,
    src_image: Handle<Memory>,
    dst_buffer: Handle<Memory>,
    src_origin: Triple,
    region: Triple,
    dst_offset: usize,
    events: Events,
) -> Result {
    let queue = command_queue.get()?;
    let command =
        copy_image_to_buffer(&queue.context, Ends::new(src_image, dst_buffer), src_origin, region, dst_offset)?;
    queue.enqueue(CL_COMMAND_COPY_IMAGE_TO_BUFFER, command, &events)
}

pub fn copy_buffer_to_image(
    context: &Context,
    objects: Ends<Handle<Memory>>,
    offset: usize,
    origin: Triple,
    region: Triple,
) -> Result<Command> {
    let to = ImageRegion::new(context, &objects.destination, &origin, &region)?;
    to.memory.flags.check_mutable()?;
    let from = to.in_buffer(context, &objects.source, offset)?;
    Ok(Command::Copy { from, to: to.place(), extent: to.bytes() })
}

#[entry_point(clEnqueueCopyBufferToImage)]
fn enqueue_copy_buffer_to_image(
    command_queue: Handle<Queue>,
    src_buffer: Handle<Memory>,
    dst_image: Handle<Memory>,
    src_offset: usize,
    dst_origin: Triple,
    region: Triple,
    events: Events,
) -> Result {
    let queue = command_queue.get()?;
    let command =
        copy_buffer_to_image(&queue.context, Ends::new(src_buffer, dst_image), src_offset, dst_origin, region)?;
    queue.enqueue(CL_COMMAND_COPY_BUFFER_TO_IMAGE, command, &events)
}

/// # Safety
/// `fill_color` is null or has four 32-bit components.
pub unsafe fn fill_image(
    context: &Context,
    image: Handle<Memory>,
    fill_color: *const c_void,
    origin: Triple,
    region: Triple,
) -> Result<Command> {
    let texels = ImageRegion::new(context, &image, &origin, &region)?;
    texels.memory.flags.check_mutable()?;
    // SAFETY: the caller's promise.
    let colour = unsafe { In::<[u32; 4]>::from_c("fill_color", fill_color.cast()) }.get()?;
    let pattern = texels.image.description().format.encode(colour);
    Ok(Command::Fill { to: texels.place(), extent: texels.bytes(), pattern })
}

#[entry_point(clEnqueueFillImage)]
unsafe fn enqueue_fill_image(
    command_queue: Handle<Queue>,
    image: Handle<Memory>,
    fill_color: *const c_void,
    origin: Triple,
    region: Triple,
    events: Events,
) -> Result {
    let queue = command_queue.get()?;
    // SAFETY: the application's colour has four components.
    let command = unsafe { fill_image(&queue.context, image, fill_color, origin, region) }?;
    queue.enqueue(CL_COMMAND_FILL_IMAGE, command, &events)
}
