//! The table through which an ICD loader calls us, and entry points by name. Both hold unexported functions: behind
//! a loader, an exported name could resolve to the loader's own function, which would call back here without end.

use std::ffi::c_void;
use std::mem::transmute;
use std::sync::LazyLock;

use opencl_sys::cl_function_types::{clGetPlatformIDs_t, clUnloadCompiler_t};
use opencl_sys::cl_icd::cl_icd_dispatch as Table;

use crate::api;

/// Tells a loader that our objects have a `dispatch_data` field.
#[cfg(target_pointer_width = "64")]
const ICD2_TAG: usize = usize::from_be_bytes(*b"OPENCL31");
#[cfg(target_pointer_width = "32")]
const ICD2_TAG: usize = usize::from_be_bytes(*b"CL31");

macro_rules! entry_points {
    (in_table { $($slot:ident)* } by_name_only { $($other:ident)* }) => {
        pub fn table() -> &'static Table {
            // SAFETY: each field is an optional function pointer, for which zero is `None` and any other value is
            // allowed until it is called. A loader answers the two tagged calls itself, and has no Direct3D calls here.
            static TABLE: LazyLock<Table> = LazyLock::new(|| unsafe {
                Table {
                    clGetPlatformIDs: transmute::<usize, clGetPlatformIDs_t>(ICD2_TAG),
                    clUnloadCompiler: transmute::<usize, clUnloadCompiler_t>(ICD2_TAG),
                    $($slot: Some(api::$slot),)*
                    ..std::mem::zeroed()
                }
            });
            &TABLE
        }

        pub fn function_named(name: &str) -> *mut c_void {
            match name {
                $(stringify!($slot) => api::$slot as *mut c_void,)*
                $(stringify!($other) => api::$other as *mut c_void,)*
                _ => std::ptr::null_mut(),
            }
        }
    };
}

entry_points! {
    in_table {
        clGetPlatformInfo clGetDeviceIDs clGetDeviceInfo clCreateContext clCreateContextFromType clRetainContext
        clReleaseContext clGetContextInfo clCreateCommandQueue clRetainCommandQueue clReleaseCommandQueue
        clGetCommandQueueInfo clSetCommandQueueProperty clCreateBuffer clCreateImage2D clCreateImage3D clRetainMemObject
        clReleaseMemObject clGetSupportedImageFormats clGetMemObjectInfo clGetImageInfo clCreateSampler clRetainSampler
        clReleaseSampler clGetSamplerInfo clCreateProgramWithSource clCreateProgramWithBinary clRetainProgram
        clReleaseProgram clBuildProgram clGetProgramInfo clGetProgramBuildInfo clCreateKernel clCreateKernelsInProgram
        clRetainKernel clReleaseKernel clSetKernelArg clGetKernelInfo clGetKernelWorkGroupInfo clWaitForEvents
        clGetEventInfo clRetainEvent clReleaseEvent clGetEventProfilingInfo clFlush clFinish clEnqueueReadBuffer
        clEnqueueWriteBuffer clEnqueueCopyBuffer clEnqueueReadImage clEnqueueWriteImage clEnqueueCopyImage
        clEnqueueCopyImageToBuffer clEnqueueCopyBufferToImage clEnqueueMapBuffer clEnqueueMapImage
        clEnqueueUnmapMemObject clEnqueueNDRangeKernel clEnqueueTask clEnqueueNativeKernel clEnqueueMarker
        clEnqueueWaitForEvents clEnqueueBarrier clGetExtensionFunctionAddress clCreateFromGLBuffer
        clCreateFromGLTexture2D clCreateFromGLTexture3D clCreateFromGLRenderbuffer clGetGLObjectInfo clGetGLTextureInfo
        clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects clGetGLContextInfoKHR clSetEventCallback clCreateSubBuffer
        clSetMemObjectDestructorCallback clCreateUserEvent clSetUserEventStatus clEnqueueReadBufferRect
        clEnqueueWriteBufferRect clEnqueueCopyBufferRect clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT
        clCreateEventFromGLsyncKHR clCreateSubDevices clRetainDevice clReleaseDevice clCreateImage
        clCreateProgramWithBuiltInKernels clCompileProgram clLinkProgram clUnloadPlatformCompiler clGetKernelArgInfo
        clEnqueueFillBuffer clEnqueueFillImage clEnqueueMigrateMemObjects clEnqueueMarkerWithWaitList
        clEnqueueBarrierWithWaitList clGetExtensionFunctionAddressForPlatform clCreateFromGLTexture
        clCreateFromEGLImageKHR clEnqueueAcquireEGLObjectsKHR clEnqueueReleaseEGLObjectsKHR clCreateEventFromEGLSyncKHR
        clCreateCommandQueueWithProperties clCreatePipe clGetPipeInfo clSVMAlloc clSVMFree clEnqueueSVMFree
        clEnqueueSVMMemcpy clEnqueueSVMMemFill clEnqueueSVMMap clEnqueueSVMUnmap clCreateSamplerWithProperties
        clSetKernelArgSVMPointer clSetKernelExecInfo clGetKernelSubGroupInfoKHR clCloneKernel clCreateProgramWithIL
        clEnqueueSVMMigrateMem clGetDeviceAndHostTimer clGetHostTimer clGetKernelSubGroupInfo
        clSetDefaultDeviceCommandQueue clSetProgramReleaseCallback clSetProgramSpecializationConstant
        clCreateBufferWithProperties clCreateImageWithProperties clSetContextDestructorCallback
        clGetKernelSuggestedLocalWorkSize
    }
    by_name_only {
        clCommandBarrierWithWaitListKHR clCommandCopyBufferKHR clCommandCopyBufferRectKHR clCommandCopyBufferToImageKHR
        clCommandCopyImageKHR clCommandCopyImageToBufferKHR clCommandFillBufferKHR clCommandFillImageKHR
        clCommandNDRangeKernelKHR clCommandSVMMemFillKHR clCommandSVMMemcpyKHR clCreateCommandBufferKHR
        clCreateCommandQueueWithPropertiesKHR clCreateProgramWithILKHR clCreateSemaphoreWithPropertiesKHR
        clEnqueueAcquireExternalMemObjectsKHR clEnqueueCommandBufferKHR clEnqueueReleaseExternalMemObjectsKHR
        clEnqueueSignalSemaphoresKHR clEnqueueWaitSemaphoresKHR clFinalizeCommandBufferKHR clGetCommandBufferInfoKHR
        clGetKernelSuggestedLocalWorkSizeKHR clGetMutableCommandInfoKHR clGetPlatformIDs clGetSemaphoreHandleForTypeKHR
        clGetSemaphoreInfoKHR clIcdGetFunctionAddressForPlatformKHR clIcdGetPlatformIDsKHR
        clIcdSetPlatformDispatchDataKHR clImportMemoryARM
        clReImportSemaphoreSyncFdKHR clReleaseCommandBufferKHR clReleaseSemaphoreKHR
        clRetainCommandBufferKHR clRetainSemaphoreKHR clSetKernelArgDevicePointerEXT clUnloadCompiler
        clUpdateMutableCommandsKHR
        clDeviceMemAllocINTEL clEnqueueMemAdviseINTEL clEnqueueMemFillINTEL clEnqueueMemcpyINTEL clEnqueueMemsetINTEL
        clEnqueueMigrateMemINTEL clGetMemAllocInfoINTEL clHostMemAllocINTEL clMemBlockingFreeINTEL clMemFreeINTEL
        clSetKernelArgMemPointerINTEL clSharedMemAllocINTEL
    }
}
