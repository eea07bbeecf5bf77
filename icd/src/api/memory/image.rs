//! Images' shapes, pitches and queries.

use clvk_compiler_bridge::{ImageAccess, ImageShape};
use runtime::{ImageDescription, ImageFormat};

use super::layout::Layout;
use super::{Flags, Storage};
use crate::api::prelude::*;

const SHAPES: [(cl_mem_object_type, ImageShape); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, ImageShape::D1),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageShape::D1Buffer),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageShape::D1Array),
    (CL_MEM_OBJECT_IMAGE2D, ImageShape::D2),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageShape::D2Array),
    (CL_MEM_OBJECT_IMAGE3D, ImageShape::D3),
];

pub(super) fn shape_of(image_type: cl_mem_object_type, invalid: cl_int) -> Result<ImageShape> {
    let shape = SHAPES.iter().find(|(known, _)| *known == image_type).map(|&(_, shape)| shape);
    shape.ok_or_else(|| error!(invalid, "image_type {image_type:#x} is not a type of image"))
}

pub(super) fn object_type(shape: ImageShape) -> cl_mem_object_type {
    SHAPES.iter().find(|(_, known)| *known == shape).map_or(0, |&(image_type, _)| image_type)
}

pub(super) fn texel_bytes(image: &ImageDescription) -> usize {
    image.format.texel_bytes().expect("an image's format was checked when it was created")
}

/// The image's size in linear memory, with the padding of its last row.
pub(super) fn whole_bytes(image: &ImageDescription) -> usize {
    image.pitches[1].saturating_mul(image.extent[2])
}

/// The bytes of a region of texels.
pub(super) fn byte_extent(image: &ImageDescription, [width, height, depth]: [usize; 3]) -> [usize; 3] {
    [width * texel_bytes(image), height, depth]
}

/// An image's region in linear memory, from OpenCL's row and slice pitch.
pub(super) fn pitched(
    name: &'static str,
    shape: ImageShape,
    extent: [usize; 3],
    [row, slice]: [usize; 2],
) -> Result<Layout> {
    let pitches = match shape {
        // Layers are the second axis.
        ImageShape::D1Array if slice != 0 => {
            ensure!(
                slice >= row,
                CL_INVALID_VALUE,
                "the slice pitch {slice} of {name} is less than its row pitch {row}"
            );
            [slice, 0]
        }
        ImageShape::D2Array | ImageShape::D3 => [row, slice],
        _ => [row, 0],
    };
    Layout::new(name, [0; 3], extent, pitches)
}

/// OpenCL's row and slice pitch, from the runtime's.
pub(super) fn row_and_slice_pitch(shape: ImageShape, pitches: [usize; 2]) -> [usize; 2] {
    match shape {
        ImageShape::D1Array => [pitches[0]; 2],
        ImageShape::D2Array | ImageShape::D3 => pitches,
        ImageShape::D1 | ImageShape::D1Buffer | ImageShape::D2 => [pitches[0], 0],
    }
}

/// What a format must allow for an image with these flags. An image that kernels write can always be read too.
pub(super) fn needed_access(flags: cl_mem_flags) -> ImageAccess {
    match flags {
        _ if flags & CL_MEM_KERNEL_READ_AND_WRITE != 0 => ImageAccess::ReadWrite,
        _ if flags & (CL_MEM_READ_ONLY | CL_MEM_IMMUTABLE_EXT) != 0 => ImageAccess::ReadOnly,
        _ => ImageAccess::WriteOnly,
    }
}

#[entry_point(clGetSupportedImageFormats)]
fn get_supported_image_formats(
    context: Handle<Context>,
    flags: cl_mem_flags,
    image_type: cl_mem_object_type,
    image_formats: OutList<cl_image_format>,
) -> Result {
    let device = &context.get()?.device;
    Flags::new(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    image_formats.require_room(1)?;
    let formats = device.runtime.image_formats(shape_of(image_type, CL_INVALID_VALUE)?, needed_access(flags));
    image_formats.write(formats.into_iter().map(to_c));
    Ok(())
}

fn to_c(format: ImageFormat) -> cl_image_format {
    cl_image_format { image_channel_order: format.order, image_channel_data_type: format.channel_type }
}

#[entry_point(clGetImageInfo)]
fn get_image_info(image: Handle<Memory>, name: cl_image_info, info: Info) -> Result {
    let (memory, image) = image.image(&image.get()?.context)?;
    let image = image.description();
    let ([width, second, third], [row_pitch, slice_pitch]) =
        (image.extent, row_and_slice_pitch(image.shape, image.pitches));
    let (height, depth, layers) = match image.shape {
        ImageShape::D1 | ImageShape::D1Buffer => (0, 0, 0),
        ImageShape::D1Array => (0, 0, second),
        ImageShape::D2 => (second, 0, 0),
        ImageShape::D2Array => (second, 0, third),
        ImageShape::D3 => (second, third, 0),
    };
    match name {
        CL_IMAGE_FORMAT => info.list(&[to_c(image.format)]),
        CL_IMAGE_ELEMENT_SIZE => info.size(texel_bytes(image)),
        CL_IMAGE_ROW_PITCH => info.size(row_pitch),
        CL_IMAGE_SLICE_PITCH => info.size(slice_pitch),
        CL_IMAGE_WIDTH => info.size(width),
        CL_IMAGE_HEIGHT => info.size(height),
        CL_IMAGE_DEPTH => info.size(depth),
        CL_IMAGE_ARRAY_SIZE => info.size(layers),
        CL_IMAGE_BUFFER => {
            info.optional_handle(memory.origin.parent.as_deref().filter(|it| matches!(it.storage, Storage::Buffer(_))))
        }
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => info.uint(0),
        _ => info.unknown(name),
    }
}
