//! Programs, kernels and their arguments.

use std::ffi::CString;
use std::ptr::{null, null_mut};

use bytemuck::Pod;
use opencl_sys::*;

use super::{Buffer, Cl, Image, Range, Sampler, Status, check, create, handle, query, query_one, query_text};
use crate::cl;

handle!(Program, cl_program, clReleaseProgram, clGetProgramInfo);
handle!(Kernel, cl_kernel, clReleaseKernel, clGetKernelInfo);

pub enum Arg<'a> {
    Buffer(&'a Buffer),
    Image(&'a Image),
    Sampler(&'a Sampler),
    Bytes(Vec<u8>),
    /// Local memory of this many bytes.
    Local(usize),
    Null,
}

impl Arg<'_> {
    pub fn value<T: Pod>(value: T) -> Self {
        Arg::Bytes(bytemuck::bytes_of(&value).to_vec())
    }
}

impl Cl {
    /// A program that is not built yet.
    #[track_caller]
    pub fn program(&self, source: impl AsRef<[u8]>) -> Program {
        let (mut text, length) = (source.as_ref().as_ptr().cast(), source.as_ref().len());
        // SAFETY: there is one string, with its length.
        let made = create(|status| unsafe {
            cl!(clCreateProgramWithSource)(self.context.raw(), 1, &raw mut text, &length, status)
        });
        Program(made.expect("clCreateProgramWithSource"))
    }

    pub fn try_program_from_binary(&self, binary: &[u8]) -> Result<Program, Status> {
        let (mut bytes, length) = (binary.as_ptr(), binary.len());
        // SAFETY: there is one device, and one binary with its length.
        create(|status| unsafe {
            cl!(clCreateProgramWithBinary)(
                self.context.raw(),
                1,
                &self.device,
                &length,
                &raw mut bytes,
                null_mut(),
                status,
            )
        })
        .map(Program)
    }

    pub fn try_program_from_il(&self, il: &[u8]) -> Result<Program, Status> {
        // SAFETY: the pointer comes with its length.
        create(|status| unsafe { cl!(clCreateProgramWithIL)(self.context.raw(), il.as_ptr().cast(), il.len(), status) })
            .map(Program)
    }

    /// Panics with the build log if the build fails.
    #[track_caller]
    pub fn build(&self, source: impl AsRef<[u8]>, options: &str) -> Program {
        let program = self.program(source);
        if let Err(status) = program.try_build(options) {
            panic!("clBuildProgram gave {status}:\n{}", program.log());
        }
        program
    }

    /// Launches a kernel on the queue, without waiting. `range` is a count, an array of counts or a [`Range`].
    #[track_caller]
    pub fn run(&self, program: &Program, kernel: &str, range: impl Into<Range>, args: &[Arg]) {
        let mut kernel = program.kernel(kernel);
        kernel.set_args(args);
        if let Err(status) = self.queue.try_launch(&kernel, range, &[]) {
            panic!("clEnqueueNDRangeKernel gave {status}");
        }
    }
}

impl Program {
    pub fn try_build(&self, options: &str) -> Result<(), Status> {
        let options = CString::new(options).expect("options hold no NUL");
        // SAFETY: the options are a C string, and there is no device list or callback.
        check(unsafe { cl!(clBuildProgram)(self.0, 0, null(), options.as_ptr(), None, null_mut()) })
    }

    pub fn log(&self) -> String {
        let device = self.info::<usize>(CL_PROGRAM_DEVICES) as cl_device_id;
        // SAFETY: `query_text` passes a buffer with its size.
        query_text(|size, value, written| unsafe {
            cl!(clGetProgramBuildInfo)(self.0, device, CL_PROGRAM_BUILD_LOG, size, value, written)
        })
    }

    pub fn binary(&self) -> Vec<u8> {
        let mut binary = vec![0u8; self.info(CL_PROGRAM_BINARY_SIZES)];
        let mut pointers = [binary.as_mut_ptr()];
        // SAFETY: the one pointer leads to a buffer of the size just reported.
        let status = unsafe {
            let size = size_of_val(&pointers);
            cl!(clGetProgramInfo)(self.0, CL_PROGRAM_BINARIES, size, pointers.as_mut_ptr().cast(), null_mut())
        };
        check(status).expect("CL_PROGRAM_BINARIES");
        binary
    }

    pub fn kernel_names(&self) -> Vec<String> {
        // SAFETY: `query_text` passes a buffer with its size.
        let names = query_text(|size, value, written| unsafe {
            cl!(clGetProgramInfo)(self.0, CL_PROGRAM_KERNEL_NAMES, size, value, written)
        });
        names.split_terminator(';').map(str::to_owned).collect()
    }

    #[track_caller]
    pub fn kernel(&self, name: &str) -> Kernel {
        self.try_kernel(name).expect("clCreateKernel")
    }

    pub fn try_kernel(&self, name: &str) -> Result<Kernel, Status> {
        let name = CString::new(name).expect("a name holds no NUL");
        // SAFETY: the name is a C string.
        create(|status| unsafe { cl!(clCreateKernel)(self.0, name.as_ptr(), status) }).map(Kernel)
    }
}

impl Kernel {
    #[track_caller]
    pub fn set_args(&mut self, args: &[Arg]) {
        for (index, arg) in (0..).zip(args) {
            if let Err(status) = self.try_set_arg(index, arg) {
                panic!("clSetKernelArg({index}) gave {status}");
            }
        }
    }

    pub fn try_set_arg(&mut self, index: u32, arg: &Arg) -> Result<(), Status> {
        let handle = |raw: cl_mem| (raw as usize).to_ne_bytes().to_vec();
        let value = match arg {
            Arg::Buffer(buffer) => handle(buffer.raw()),
            Arg::Image(image) => handle(image.raw()),
            Arg::Sampler(sampler) => handle(sampler.raw()),
            Arg::Null => handle(null_mut()),
            Arg::Bytes(bytes) => bytes.clone(),
            // SAFETY: a local argument has a size and no value.
            Arg::Local(size) => return check(unsafe { cl!(clSetKernelArg)(self.0, index, *size, null()) }),
        };
        // SAFETY: the value comes with its size, and is copied before the call returns.
        check(unsafe { cl!(clSetKernelArg)(self.0, index, value.len(), value.as_ptr().cast()) })
    }

    pub fn work_group_info<T: Pod>(&self, name: cl_kernel_work_group_info) -> T {
        // SAFETY: `query_one` passes a buffer with its size; a null device means the only one.
        query_one(|size, value, written| unsafe {
            cl!(clGetKernelWorkGroupInfo)(self.0, null_mut(), name, size, value, written)
        })
    }

    pub fn try_arg_info<T: Pod>(&self, index: u32, name: cl_kernel_arg_info) -> Result<Vec<T>, Status> {
        // SAFETY: `query` passes a buffer with its size.
        query(|size, value, written| unsafe { cl!(clGetKernelArgInfo)(self.0, index, name, size, value, written) })
    }
}
