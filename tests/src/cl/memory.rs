//! Buffers, images and samplers.

use std::ptr::{null, null_mut};

use bytemuck::Pod;
use opencl_sys::*;

use super::{Cl, Status, check, create, handle};
use crate::cl;

handle!(Buffer, cl_mem, clReleaseMemObject, clGetMemObjectInfo);
handle!(Image, cl_mem, clReleaseMemObject, clGetImageInfo);
handle!(Sampler, cl_sampler, clReleaseSampler, clGetSamplerInfo);

const ORIGIN: *const usize = [0; 3].as_ptr();

impl Buffer {
    pub fn size(&self) -> usize {
        self.info(CL_MEM_SIZE)
    }

    /// Offset and size are in bytes.
    #[track_caller]
    pub fn sub_buffer(&self, origin: usize, size: usize) -> Buffer {
        let region = cl_buffer_region { origin, size };
        // SAFETY: the creation type says that the pointer is to a region.
        let made = create(|status| unsafe {
            cl!(clCreateSubBuffer)(self.0, 0, CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast(), status)
        });
        Buffer(made.expect("clCreateSubBuffer"))
    }
}

impl Image {
    /// The descriptor of a packed image that covers this region.
    pub fn shape(image_type: cl_mem_object_type, [width, height, depth]: [usize; 3]) -> cl_image_desc {
        cl_image_desc {
            image_type,
            image_width: width,
            image_height: height,
            image_depth: depth,
            image_array_size: if image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY { height } else { depth },
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: null_mut(),
        }
    }

    /// The region that covers the whole image, with array layers as its last dimension.
    pub fn region(&self) -> [usize; 3] {
        let [width, height, depth, layers] =
            [CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH, CL_IMAGE_ARRAY_SIZE].map(|name| self.info::<usize>(name));
        if height == 0 { [width, layers.max(1), 1] } else { [width, height, depth.max(layers).max(1)] }
    }

    fn size(&self) -> usize {
        self.region().iter().product::<usize>() * self.info::<usize>(CL_IMAGE_ELEMENT_SIZE)
    }
}

impl Cl {
    /// A read-write buffer that holds a copy of `values`.
    #[track_caller]
    pub fn buffer<T: Pod>(&self, values: &[T]) -> Buffer {
        self.try_buffer(values).expect("clCreateBuffer")
    }

    pub fn try_buffer<T: Pod>(&self, values: &[T]) -> Result<Buffer, Status> {
        let host = values.as_ptr().cast_mut().cast();
        // SAFETY: the call only reads the slice, and copies it before it returns.
        create(|status| unsafe {
            cl!(clCreateBuffer)(self.context.raw(), CL_MEM_COPY_HOST_PTR, size_of_val(values), host, status)
        })
        .map(Buffer)
    }

    /// An uninitialised buffer of `size` bytes.
    pub fn try_allocate(&self, flags: cl_mem_flags, size: usize) -> Result<Buffer, Status> {
        // SAFETY: no host pointer is passed.
        create(|status| unsafe { cl!(clCreateBuffer)(self.context.raw(), flags, size, null_mut(), status) }).map(Buffer)
    }

    /// A read-write image of this type, `(order, data type)` and region that holds a copy of `texels`.
    #[track_caller]
    pub fn image<T: Pod>(
        &self,
        kind: cl_mem_object_type,
        format: (u32, u32),
        region: [usize; 3],
        texels: &[T],
    ) -> Image {
        self.try_image(kind, format, region, texels).expect("creating an image")
    }

    pub fn try_image<T: Pod>(
        &self,
        image_type: cl_mem_object_type,
        format: (cl_channel_order, cl_channel_type),
        region: [usize; 3],
        texels: &[T],
    ) -> Result<Image, Status> {
        let image = self.try_blank_image(CL_MEM_READ_WRITE, format, &Image::shape(image_type, region))?;
        assert_eq!(size_of_val(texels), image.size(), "the texels do not fill the image");
        let (queue, write, host) = (self.queue.raw(), cl!(clEnqueueWriteImage), texels.as_ptr().cast());
        // SAFETY: the write blocks, and `texels` is as large as the region.
        check(unsafe {
            write(queue, image.0, CL_TRUE, ORIGIN, image.region().as_ptr(), 0, 0, host, 0, null(), null_mut())
        })?;
        Ok(image)
    }

    /// An image with no host pointer: uninitialised, or over the memory object that `shape` names.
    pub fn try_blank_image(
        &self,
        flags: cl_mem_flags,
        (image_channel_order, image_channel_data_type): (cl_channel_order, cl_channel_type),
        shape: &cl_image_desc,
    ) -> Result<Image, Status> {
        let format = cl_image_format { image_channel_order, image_channel_data_type };
        // SAFETY: format and shape outlive the call, and no host pointer is passed.
        create(|status| unsafe { cl!(clCreateImage)(self.context.raw(), flags, &format, shape, null_mut(), status) })
            .map(Image)
    }

    #[track_caller]
    pub fn read_image<T: Pod>(&self, image: &Image) -> Vec<T> {
        let mut texels = vec![T::zeroed(); image.size().div_ceil(size_of::<T>())];
        let (queue, read, host) = (self.queue.raw(), cl!(clEnqueueReadImage), texels.as_mut_ptr().cast());
        // SAFETY: the read blocks, and `texels` is as large as the region.
        check(unsafe {
            read(queue, image.0, CL_TRUE, ORIGIN, image.region().as_ptr(), 0, 0, host, 0, null(), null_mut())
        })
        .expect("clEnqueueReadImage");
        texels
    }

    #[track_caller]
    pub fn sampler(&self, normalised: bool, addressing: cl_addressing_mode, filter: cl_filter_mode) -> Sampler {
        // SAFETY: the context is live.
        let made = create(|status| unsafe {
            cl!(clCreateSampler)(self.context.raw(), normalised.into(), addressing, filter, status)
        });
        Sampler(made.expect("clCreateSampler"))
    }

    /// Waits for the queue and returns the whole buffer.
    #[track_caller]
    pub fn read<T: Pod>(&self, buffer: &Buffer) -> Vec<T> {
        self.queue.try_read(buffer, 0, buffer.size() / size_of::<T>()).expect("clEnqueueReadBuffer")
    }
}
