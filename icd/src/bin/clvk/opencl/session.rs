//! A device with a context and a queue. The command's processes are short, so objects are left to their end.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{null, null_mut};

use anyhow::{Context, Result, ensure};
use bytemuck::Pod;
use clvk_kernel_file::Range;
use opencl_sys::*;

use super::{OpenCl, call, text};

pub struct Session {
    library: OpenCl,
    device: cl_device_id,
    context: cl_context,
    queue: cl_command_queue,
}

pub struct Program(OpenCl, cl_program);

pub struct Kernel(OpenCl, cl_kernel);

/// A buffer or an image.
pub struct Memory {
    handle: cl_mem,
    bytes: usize,
}

pub enum Argument<'a> {
    Memory(&'a Memory),
    Value(&'a [u8]),
    Local(usize),
    Null,
}

unsafe extern "C" fn print_reason(message: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
    // SAFETY: a context's callback is given a C string.
    eprintln!("      {}", unsafe { CStr::from_ptr(message) }.to_string_lossy());
}

impl Session {
    /// # Safety
    /// `device` is one of `library`'s.
    pub(super) unsafe fn open(library: OpenCl, device: cl_device_id) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe {
            let context = call!(library, create clCreateContext(null(), 1, &device, Some(print_reason), null_mut()))?;
            let queue = call!(library, create clCreateCommandQueue(context, device, 0))?;
            Ok(Self { library, device, context, queue })
        }
    }

    pub fn device_text(&self, name: cl_device_info) -> Result<String> {
        // SAFETY: `text` passes a place of the size that it names.
        text(|size, to, got| unsafe { call!(self.library, clGetDeviceInfo(self.device, name, size, to, got)) })
    }

    /// Whether OpenCL C 3.0 has this extension or feature on the device.
    pub fn supports(&self, name: &str) -> Result<bool> {
        let source = format!("#ifdef {name}\nkernel void yes() {{}}\n#else\nkernel void no() {{}}\n#endif");
        Ok(self.build(&source, "-cl-std=CL3.0")?.kernel_names()? == ["yes"])
    }

    pub fn build(&self, source: &str, options: &str) -> Result<Program> {
        let (library, source, options) = (self.library, CString::new(source)?, CString::new(options)?);
        // SAFETY: the handles are live, the strings end with a null, and `text` passes a place of the size it names.
        unsafe {
            let program =
                call!(library, create clCreateProgramWithSource(self.context, 1, &mut source.as_ptr(), null()))?;
            let log = |size, to, got| {
                call!(library, clGetProgramBuildInfo(program, self.device, CL_PROGRAM_BUILD_LOG, size, to, got))
            };
            call!(library, clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut()))
                .with_context(|| text(log).unwrap_or_default().trim().to_owned())?;
            Ok(Program(library, program))
        }
    }

    pub fn buffer<T: Pod>(&self, values: &[T]) -> Result<Memory> {
        let (bytes, from) = (size_of_val(values), values.as_ptr().cast_mut().cast());
        // SAFETY: the call only reads the values, and keeps no pointer to them.
        let handle =
            unsafe { call!(self.library, create clCreateBuffer(self.context, CL_MEM_COPY_HOST_PTR, bytes, from)) };
        Ok(Memory { handle: handle?, bytes })
    }

    /// A square image of `CL_RGBA` texels with 8 normalised bits in each channel. It is an array if `texels` has
    /// several layers.
    pub fn image(&self, side: usize, texels: &[[u8; 4]]) -> Result<Memory> {
        let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNORM_INT8 };
        let (layers, from) = (texels.len() / (side * side), texels.as_ptr().cast_mut().cast());
        ensure!(layers > 0, "an image needs its texels");
        // SAFETY: zero is valid for each field. The call reads no more than the texels, and keeps no pointer to them.
        let handle = unsafe {
            let image_type = if layers > 1 { CL_MEM_OBJECT_IMAGE2D_ARRAY } else { CL_MEM_OBJECT_IMAGE2D };
            let shape = cl_image_desc {
                image_type,
                image_width: side,
                image_height: side,
                image_array_size: layers,
                ..std::mem::zeroed()
            };
            call!(self.library, create clCreateImage(self.context, CL_MEM_COPY_HOST_PTR, &format, &shape, from))
        };
        Ok(Memory { handle: handle?, bytes: size_of_val(texels) })
    }

    pub fn read<T: Pod>(&self, buffer: &Memory) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); buffer.bytes / size_of::<T>()];
        self.read_into(buffer, &mut values).map(|()| values)
    }

    pub fn read_into<T: Pod>(&self, buffer: &Memory, values: &mut [T]) -> Result<()> {
        let (bytes, to) = (size_of_val(values), values.as_mut_ptr().cast());
        // SAFETY: the read blocks, and has the size of `values`.
        unsafe {
            call!(
                self.library,
                clEnqueueReadBuffer(self.queue, buffer.handle, CL_TRUE, 0, bytes, to, 0, null(), null_mut())
            )
        }
    }

    pub fn write<T: Pod>(&self, buffer: &Memory, offset: usize, values: &[T]) -> Result<()> {
        let (library, queue, bytes, from) = (self.library, self.queue, size_of_val(values), values.as_ptr().cast());
        // SAFETY: the write blocks, and has the size of `values`.
        unsafe {
            call!(
                library,
                clEnqueueWriteBuffer(queue, buffer.handle, CL_TRUE, offset, bytes, from, 0, null(), null_mut())
            )
        }
    }

    /// Copies within one buffer.
    pub fn copy(&self, buffer: &Memory, from: usize, to: usize, bytes: usize) -> Result<()> {
        let (library, queue, buffer) = (self.library, self.queue, buffer.handle);
        // SAFETY: the handles are live, and the library checks the ranges.
        unsafe { call!(library, clEnqueueCopyBuffer(queue, buffer, buffer, from, to, bytes, 0, null(), null_mut())) }
    }

    pub fn fill(&self, buffer: &Memory, pattern: &[u8], offset: usize, bytes: usize) -> Result<()> {
        let (library, queue, from, size) = (self.library, self.queue, pattern.as_ptr().cast(), pattern.len());
        // SAFETY: the call copies the pattern before it returns.
        unsafe {
            call!(library, clEnqueueFillBuffer(queue, buffer.handle, from, size, offset, bytes, 0, null(), null_mut()))
        }
    }

    /// Sets a kernel's arguments, and enqueues it.
    pub fn run(&self, kernel: &Kernel, range: &Range, arguments: &[Argument]) -> Result<()> {
        for (index, argument) in (0..).zip(arguments) {
            let (size, value) = match argument {
                Argument::Memory(memory) => (size_of::<cl_mem>(), (&raw const memory.handle).cast()),
                Argument::Value(bytes) => (bytes.len(), bytes.as_ptr().cast()),
                Argument::Local(size) => (*size, null()),
                Argument::Null => (size_of::<cl_mem>(), null()),
            };
            // SAFETY: the value is null or has that size.
            unsafe { call!(self.library, clSetKernelArg(kernel.1, index, size, value)) }?;
        }
        let (lists, axes) = ([&range.offset, &range.global, &range.local], range.global.len());
        ensure!(lists.iter().all(|list| list.is_empty() || list.len() == axes), "{range:?} mixes dimensions");
        let [offset, global, local] = lists.map(|list| if list.is_empty() { null() } else { list.as_ptr() });
        let (library, queue, axes) = (self.library, self.queue, axes as cl_uint);
        // SAFETY: each list is null or has a size for each axis.
        unsafe {
            call!(library, clEnqueueNDRangeKernel(queue, kernel.1, axes, offset, global, local, 0, null(), null_mut()))
        }
    }

    pub fn finish(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(self.library, clFinish(self.queue)) }
    }
}

impl Program {
    pub fn kernel_names(&self) -> Result<Vec<String>> {
        let query = |size, to, got| {
            // SAFETY: `text` passes a place of the size that it names.
            unsafe { call!(self.0, clGetProgramInfo(self.1, CL_PROGRAM_KERNEL_NAMES, size, to, got)) }
        };
        Ok(text(query)?.split(';').map(str::to_owned).collect())
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let name = CString::new(name)?;
        // SAFETY: the program is live, and the name ends with a null.
        Ok(Kernel(self.0, unsafe { call!(self.0, create clCreateKernel(self.1, name.as_ptr())) }?))
    }
}

impl Kernel {
    pub fn parameter_count(&self) -> Result<usize> {
        let mut count: cl_uint = 0;
        // SAFETY: the answer is a `cl_uint`.
        unsafe { call!(self.0, clGetKernelInfo(self.1, CL_KERNEL_NUM_ARGS, 4, (&raw mut count).cast(), null_mut())) }?;
        Ok(count as usize)
    }
}
