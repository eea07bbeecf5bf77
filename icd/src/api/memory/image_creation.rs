//! Creating images: on their own, over other memory objects, or from external handles.

use clvk_compiler_bridge::{ImageAccess, ImageShape};
use runtime::{Buffer, Image, ImageDescription, ImageFormat};

use super::layout::Layout;
use super::{
    Flags, Origin, Storage, byte_extent, check_source, hardware_image, needed_access, parse_properties, pitched,
    shape_of, texel_bytes, whole_bytes,
};
use crate::api::prelude::*;

fn checked_extent(device: &Device, shape: ImageShape, given: &cl_image_desc) -> Result<[usize; 3]> {
    let (width, height, layers) = (given.image_width, given.image_height, given.image_array_size);
    let extent = match shape {
        ImageShape::D1 | ImageShape::D1Buffer => [width, 1, 1],
        ImageShape::D1Array => [width, layers, 1],
        ImageShape::D2 => [width, height, 1],
        ImageShape::D2Array => [width, height, layers],
        ImageShape::D3 => [width, height, given.image_depth],
    };
    device.capabilities().images.check(shape, extent)?;
    Ok(extent)
}

/// Checks a format and a descriptor. Only an image with memory behind it `has_pitches`.
fn describe(
    device: &Device,
    format: ImageFormat,
    given: &cl_image_desc,
    has_pitches: bool,
) -> Result<(ImageDescription, Layout)> {
    const INVALID: cl_int = CL_INVALID_IMAGE_DESCRIPTOR;
    let shape = shape_of(given.image_type, INVALID)?;
    ensure!(
        given.num_mip_levels == 0 && given.num_samples == 0,
        INVALID,
        "mipmaps and multisampling are not supported"
    );
    let mut image = ImageDescription {
        shape,
        format,
        extent: checked_extent(device, shape, given)?,
        pitches: [0; 2],
        is_writable: false,
    };
    let pitches = [given.image_row_pitch, given.image_slice_pitch];
    ensure!(has_pitches || pitches == [0; 2], INVALID, "pitches must be zero when host_ptr is null");
    let layout = pitched("the image", shape, byte_extent(&image, image.extent), pitches);
    let layout = layout.map_err(|error| error.with_code(INVALID))?;
    image.pitches = layout.pitches;
    let is_whole =
        image.pitches[0].is_multiple_of(texel_bytes(&image)) && image.pitches[1].is_multiple_of(image.pitches[0]);
    ensure!(is_whole, INVALID, "the pitches {pitches:?} are not whole texels and rows");
    Ok((image, layout))
}

/// Checks that `image` can be made over a memory object.
fn check_parent(device: &Device, parent: &Memory, image: &ImageDescription, given: &cl_image_desc) -> Result {
    const INVALID: cl_int = CL_INVALID_IMAGE_DESCRIPTOR;
    let original = match (&parent.storage, image.shape) {
        (Storage::Buffer(_), ImageShape::D1Buffer) => return Ok(()),
        // The extension has no arrays, but Qualcomm's driver takes them, and programs for phones rely on that.
        (Storage::Buffer(_), ImageShape::D2 | ImageShape::D2Array) if device.offers("cl_khr_image2d_from_buffer") => {
            return Ok(());
        }
        (Storage::Image(original), ImageShape::D2) => original.description(),
        (_, shape) => bail!(INVALID, "an image of shape {shape:?} cannot be made from this memory object"),
    };
    let is_alike = (original.shape, original.extent) == (image.shape, image.extent)
        && [0, original.pitches[0]].contains(&given.image_row_pitch);
    ensure!(is_alike, INVALID, "an image that is made from another must have its type, size and pitch");
    let (new, old) = (image.format, original.format);
    let is_pair = |a, b| [(CL_RGBA, CL_sRGBA), (CL_BGRA, CL_sBGRA)].contains(&(a, b));
    let agrees =
        new.channel_type == old.channel_type && (is_pair(new.order, old.order) || is_pair(old.order, new.order));
    ensure!(agrees, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "{new:x?} is not {old:x?} in another colour space");
    Ok(())
}

/// # Safety
/// `host_ptr` is null or holds the image for as long as the flags require, and `given.buffer` is null or a handle.
/// A descriptor in `properties` is handed over.
unsafe fn create(
    context: &Object<Context>,
    properties: Properties<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    given: Result<cl_image_desc>,
    host_ptr: *mut c_void,
) -> Result<Ref<Memory>> {
    let (Origin { properties, shows_address, .. }, handle) = parse_properties(context, &properties)?;
    ensure!(!shows_address, CL_INVALID_PROPERTY, "an image has no device address");
    let own_flags = Flags::new(flags)?;
    own_flags.check_host_pointer(host_ptr)?;
    // SAFETY: the application lends its hardware buffer for the call.
    if let Some(outside) = handle.map(|handle| unsafe { handle.hardware_buffer() }).transpose()?.flatten() {
        ensure!(format.get().is_err(), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "a hardware buffer takes no image_format");
        ensure!(given.is_err(), CL_INVALID_IMAGE_DESCRIPTOR, "a hardware buffer takes no image_desc");
        check_source(own_flags, handle)?;
        return hardware_image(context, &outside, own_flags, Origin { properties, ..Origin::default() });
    }
    let format = format.get().map_err(|error| error.with_code(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR))?;
    let format = ImageFormat { order: format.image_channel_order, channel_type: format.image_channel_data_type };
    ensure!(format.texel_bytes().is_some(), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "{format:#x?} is not valid");
    let given = given.map_err(|error| error.with_code(CL_INVALID_IMAGE_DESCRIPTOR))?;
    // SAFETY: the caller's promise.
    let parent = unsafe { Handle::<Memory>::from_c("image_desc->mem_object", given.buffer) };
    let has_pitches = !host_ptr.is_null() || !parent.is_null() || handle.is_some();
    let (image, layout) = describe(&context.device, format, &given, has_pitches)?;
    ensure!(handle.is_none() || parent.is_null(), CL_INVALID_IMAGE_DESCRIPTOR, "an imported image takes no mem_object");

    let is_derived = image.shape == ImageShape::D1Buffer || !parent.is_null();
    let parent = is_derived.then(|| parent.in_context(context)).transpose();
    let parent = parent.map_err(|error| error.with_code(CL_INVALID_IMAGE_DESCRIPTOR))?;
    parent.map_or(Ok(()), |parent| check_parent(&context.device, parent, &image, &given))?;
    let flags = match parent {
        Some(parent) if parent.flags.has(CL_MEM_IMMUTABLE_EXT) && flags & CL_MEM_IMMUTABLE_EXT == 0 => {
            bail!(CL_INVALID_VALUE, "an image over an immutable object needs CL_MEM_IMMUTABLE_EXT")
        }
        Some(parent) => parent.flags.derive(flags)?,
        None => check_source(own_flags, handle).map(|()| own_flags)?,
    };
    let is_supported = context.device.runtime.has_image_format(format, image.shape, needed_access(flags.bits()));
    ensure!(is_supported, CL_IMAGE_FORMAT_NOT_SUPPORTED, "the device lacks {format:x?} with these flags and this type");

    let image = ImageDescription { is_writable: needed_access(flags.bits()) != ImageAccess::ReadOnly, ..image };
    let (image, origin) = if let Some(parent) = parent {
        let image = match &parent.storage {
            Storage::Buffer(buffer) => {
                layout.check_fits(buffer).map_err(|error| error.with_code(CL_INVALID_IMAGE_SIZE))?;
                Image::over_buffer(&context.runtime, buffer, image)?
            }
            Storage::Image(original) => original.reinterpreted(&context.runtime, format, image.is_writable)?,
        };
        (image, Origin::within(parent, 0))
    } else if let Some(handle) = handle {
        // The memory is taken as linear. Any other layout depends on Vulkan parameters that OpenCL cannot be told.
        let import = |kind, fd| {
            let buffer = Buffer::import(&context.runtime, whole_bytes(&image), kind, fd)?;
            let image = Image::over_buffer(&context.runtime, &buffer, image)?;
            Ok((image, Origin { imported: Some(Storage::Buffer(buffer)), ..Origin::default() }))
        };
        // SAFETY: the caller's promise.
        unsafe { handle.import(import) }?
    } else {
        // SAFETY: the caller's promise.
        let contents = unsafe { flags.contents(host_ptr, layout.span().len()) }?;
        let origin = Origin { host_address: flags.kept_address(host_ptr), ..Origin::default() };
        (Image::new(&context.runtime, image, contents)?, origin)
    };
    Ok(Memory::create(context, Storage::Image(image), flags, Origin { properties, ..origin }))
}

#[entry_point(clCreateImageWithProperties)]
unsafe fn create_image_with_properties(
    context: Handle<Context>,
    properties: Properties<cl_mem_properties>,
    flags: cl_mem_flags,
    image_format: In<cl_image_format>,
    image_desc: In<cl_image_desc>,
    host_ptr: *mut c_void,
) -> Result<Ref<Memory>> {
    let context = context.get()?;
    // SAFETY: the application's promises are the ones that `create` needs.
    unsafe { create(context, properties, flags, image_format, image_desc.get(), host_ptr) }
}

#[entry_point(clCreateImage)]
unsafe fn create_image(
    context: Handle<Context>,
    flags: cl_mem_flags,
    image_format: In<cl_image_format>,
    image_desc: In<cl_image_desc>,
    host_ptr: *mut c_void,
) -> Result<Ref<Memory>> {
    // SAFETY: the same promises.
    unsafe { create_image_with_properties(context, Properties::none(), flags, image_format, image_desc, host_ptr) }
}

/// OpenCL 1.1's functions, which have no descriptor and so no error for a bad one.
///
/// # Safety
/// As for [`create`].
unsafe fn create_without_descriptor(
    context: &Object<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    image_type: cl_mem_object_type,
    [image_width, image_height, image_depth]: [usize; 3],
    [image_row_pitch, image_slice_pitch]: [usize; 2],
    host_ptr: *mut c_void,
) -> Result<Ref<Memory>> {
    let given = cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_depth,
        image_array_size: 0,
        image_row_pitch,
        image_slice_pitch,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: std::ptr::null_mut(),
    };
    // SAFETY: the caller's promise.
    unsafe { create(context, Properties::none(), flags, format, Ok(given), host_ptr) }.map_err(|error| {
        if error.code() == CL_INVALID_IMAGE_DESCRIPTOR { error.with_code(CL_INVALID_IMAGE_SIZE) } else { error }
    })
}

#[entry_point(clCreateImage2D)]
unsafe fn create_image_2d(
    context: Handle<Context>,
    flags: cl_mem_flags,
    image_format: In<cl_image_format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host_ptr: *mut c_void,
) -> Result<Ref<Memory>> {
    let (context, size, pitches) = (context.get()?, [width, height, 1], [row_pitch, 0]);
    // SAFETY: the application's promises are the ones that are needed.
    unsafe { create_without_descriptor(context, flags, image_format, CL_MEM_OBJECT_IMAGE2D, size, pitches, host_ptr) }
}

#[entry_point(clCreateImage3D)]
unsafe fn create_image_3d(
    context: Handle<Context>,
    flags: cl_mem_flags,
    image_format: In<cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host_ptr: *mut c_void,
) -> Result<Ref<Memory>> {
    let (context, size, pitches) = (context.get()?, [width, height, depth], [row_pitch, slice_pitch]);
    ensure!(depth > 1, CL_INVALID_IMAGE_SIZE, "image_depth is {depth}, but this function needs more than 1");
    // SAFETY: the application's promises are the ones that are needed.
    unsafe { create_without_descriptor(context, flags, image_format, CL_MEM_OBJECT_IMAGE3D, size, pitches, host_ptr) }
}
