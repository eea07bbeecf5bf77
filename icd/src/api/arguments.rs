//! Setting a kernel's arguments.

use clvk_compiler_bridge::{Argument, ArgumentKind, ImageAccess};
use runtime::settings::OpenClVersion;
use runtime::{ArgumentValue, Buffer, PointerList};

use super::prelude::*;
use super::{Kernel, Sampler, USM};

/// Those of a kernel object, or of a launch in a command buffer.
pub struct Arguments<'a> {
    pub kernel: &'a runtime::Kernel,
    pub context: &'a Context,
}

impl<'a> Arguments<'a> {
    #[inline]
    pub fn of(kernel: &'a Kernel) -> Self {
        Self { kernel: &kernel.runtime, context: &kernel.context }
    }

    #[inline]
    pub fn declaration(&self, index: cl_uint) -> Result<&'a Argument> {
        let signature = self.kernel.signature();
        let (name, count) = (&signature.name, signature.arguments.len());
        let argument = signature.arguments.get(index as usize);
        argument.ok_or_else(|| error!(CL_INVALID_ARG_INDEX, "arg_index is {index}, but '{name}' has {count} arguments"))
    }

    /// # Safety
    /// For a buffer, an image or a sampler, `value` is null or holds a handle.
    #[inline]
    pub unsafe fn set(&self, index: cl_uint, value: &Bytes) -> Result {
        let argument = self.declaration(index)?;
        let Argument { name, type_name, .. } = argument;
        let set = |value: ArgumentValue| self.kernel.set_argument(index as usize, value);
        match argument.kind {
            ArgumentKind::Value { size, .. } => {
                ensure!(!value.is_null(), CL_INVALID_ARG_VALUE, "arg_value is null for the value '{name}'");
                check_size(argument, value, size as usize)?;
                set(ArgumentValue::Bytes(value.get()?));
            }
            // SAFETY: the caller's promise.
            ArgumentKind::Global | ArgumentKind::Constant => match unsafe { handle_in::<Memory>(argument, value) }? {
                null if null.is_null() => set(ArgumentValue::Null),
                handle => {
                    let (memory, buffer) = handle.buffer(self.context)?;
                    let is_allowed = !memory.flags.has(CL_MEM_IMMUTABLE_EXT)
                        || argument.is_const
                        || argument.kind == ArgumentKind::Constant;
                    ensure!(
                        is_allowed,
                        CL_INVALID_ARG_VALUE,
                        "the buffer is immutable, but '{name}' is not a pointer to const"
                    );
                    set(ArgumentValue::Buffer(buffer, 0));
                }
            },
            ArgumentKind::Local { .. } => {
                ensure!(value.is_null(), CL_INVALID_ARG_VALUE, "arg_value must be null for the local pointer '{name}'");
                let is_valid = value.size != 0 || self.context.device.version >= OpenClVersion::new(3, 1);
                ensure!(is_valid, CL_INVALID_ARG_SIZE, "arg_size is zero for the local pointer '{name}'");
                set(ArgumentValue::Local(value.size));
            }
            ArgumentKind::Image { shape, access } => {
                // SAFETY: the caller's promise.
                let handle = unsafe { handle_in::<Memory>(argument, value) }?;
                let (memory, image) = handle.image(self.context)?;
                let given = image.description().shape;
                ensure!(
                    given == shape,
                    CL_INVALID_MEM_OBJECT,
                    "'{name}' is an {type_name}, but the image is {given:?}"
                );
                let forbidden = match access {
                    ImageAccess::ReadOnly => CL_MEM_WRITE_ONLY,
                    ImageAccess::WriteOnly => CL_MEM_READ_ONLY | CL_MEM_IMMUTABLE_EXT,
                    ImageAccess::ReadWrite => CL_MEM_READ_ONLY | CL_MEM_IMMUTABLE_EXT | CL_MEM_WRITE_ONLY,
                };
                let is_allowed = !memory.flags.has(forbidden);
                ensure!(is_allowed, CL_INVALID_ARG_VALUE, "'{name}' is {access:?}, which the image's flags forbid");
                set(ArgumentValue::Image(image));
            }
            ArgumentKind::Sampler => {
                // SAFETY: the caller's promise.
                let handle = unsafe { handle_in::<Sampler>(argument, value) }?;
                let sampler = handle.get()?;
                self.context.check_owns("the sampler", &sampler.context)?;
                set(ArgumentValue::Sampler(sampler.state));
            }
        }
        Ok(())
    }

    pub fn set_shared(&self, index: cl_uint, pointer: *const c_void) -> Result {
        self.context.require_svm()?;
        self.set_allocation(index, pointer)
    }

    /// For a pointer into shared virtual memory or unified shared memory.
    fn set_allocation(&self, index: cl_uint, pointer: *const c_void) -> Result {
        let place = self.context.runtime.find_shared(pointer.addr());
        self.set_pointer(index, pointer.addr() as u64, place, CL_INVALID_ARG_VALUE)
    }

    /// `place` is the buffer that holds `address`, with the offset in it.
    fn set_pointer(
        &self,
        index: cl_uint,
        address: u64,
        place: Option<(Arc<Buffer>, usize)>,
        not_pointer: cl_int,
    ) -> Result {
        let Argument { name, kind, .. } = self.declaration(index)?;
        let is_pointer = matches!(kind, ArgumentKind::Global | ArgumentKind::Constant);
        ensure!(is_pointer, not_pointer, "'{name}' is not a global or constant pointer");
        let value = match &place {
            Some((buffer, offset)) => ArgumentValue::Buffer(buffer, *offset),
            None if address == 0 => ArgumentValue::Null,
            None => ArgumentValue::Address(address),
        };
        self.kernel.set_argument(index as usize, value);
        Ok(())
    }

    /// Lists of pointers order nothing: a kernel that follows a stored pointer is ordered against all memory anyway.
    pub fn set_exec_info(&self, name: cl_kernel_exec_info, value: &Bytes) -> Result {
        match name {
            CL_KERNEL_EXEC_INFO_SVM_PTRS => {
                self.context.require_svm()?;
                self.set_reachable_allocations(PointerList::Shared, value)?;
            }
            CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => {
                self.context.device.require(USM)?;
                self.set_reachable_allocations(PointerList::Unified, value)?;
            }
            CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL
            | CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL
            | CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => {
                self.context.device.require(USM)?;
                // SYCL asks for all three on every kernel, whichever kinds of allocation the device has.
                flag(value)?;
            }
            CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => {
                self.context.device.require("cl_ext_buffer_device_address")?;
                let addresses = if value.size == 0 { &[] } else { value.integers()? };
                let find = |&address| self.context.addressed.find(cl_mem_device_address_ext::from_ne_bytes(address));
                let found = addresses.iter().filter_map(find).map(|it| Arc::downgrade(&it.0));
                self.kernel.set_reachable(PointerList::Device, found.collect());
            }
            CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
                ensure!(!flag(value)?, CL_INVALID_OPERATION, "fine-grained system memory is not supported");
            }
            _ => bail!(CL_INVALID_VALUE, "param_name {name:#x} is not supported"),
        }
        Ok(())
    }

    fn set_reachable_allocations(&self, list: PointerList, value: &Bytes) -> Result {
        let addresses = if value.size == 0 { &[] } else { value.integers()? };
        let find = |&address| self.context.runtime.find_shared(usize::from_ne_bytes(address));
        self.kernel.set_reachable(list, addresses.iter().filter_map(find).map(|it| Arc::downgrade(&it.0)).collect());
        Ok(())
    }
}

fn flag(value: &Bytes) -> Result<bool> {
    let &[is_on] = value.integers()? else { bail!(CL_INVALID_VALUE, "param_value is not one cl_bool") };
    Ok(cl_bool::from_ne_bytes(is_on) != CL_FALSE)
}

#[inline]
fn check_size(Argument { name, type_name, .. }: &Argument, value: &Bytes, size: usize) -> Result {
    let given = value.size;
    ensure!(given == size, CL_INVALID_ARG_SIZE, "arg_size is {given}, but '{type_name} {name}' takes {size}");
    Ok(())
}

/// # Safety
/// `value` is null, which gives a null handle, or holds a handle.
#[inline]
unsafe fn handle_in<T: Kind>(argument: &Argument, value: &Bytes) -> Result<Handle<T>> {
    check_size(argument, value, size_of::<cl_mem>())?;
    let address = if value.is_null() { 0 } else { usize::from_ne_bytes(value.integers()?[0]) };
    // SAFETY: the caller's promise.
    Ok(unsafe { Handle::from_c("*arg_value", std::ptr::with_exposed_provenance_mut(address)) })
}

#[entry_point(clSetKernelArg)]
unsafe fn set_argument(kernel: Handle<Kernel>, index: cl_uint, arg_value: Bytes) -> Result {
    // SAFETY: the application passes a handle where the kernel takes an object.
    unsafe { Arguments::of(kernel.get()?).set(index, &arg_value) }
}

#[entry_point(clSetKernelArgSVMPointer)]
fn set_svm_argument(kernel: Handle<Kernel>, index: cl_uint, pointer: *const c_void) -> Result {
    Arguments::of(kernel.get()?).set_shared(index, pointer)
}

#[entry_point(clSetKernelArgMemPointerINTEL)]
fn set_usm_argument(kernel: Handle<Kernel>, index: cl_uint, pointer: *const c_void) -> Result {
    let kernel = kernel.get()?;
    kernel.context.device.require(USM)?;
    Arguments::of(kernel).set_allocation(index, pointer)
}

#[entry_point(clSetKernelArgDevicePointerEXT)]
fn set_device_pointer_argument(kernel: Handle<Kernel>, index: cl_uint, address: cl_mem_device_address_ext) -> Result {
    let kernel = kernel.get()?;
    kernel.context.device.require("cl_ext_buffer_device_address")?;
    Arguments::of(kernel).set_pointer(index, address, kernel.context.addressed.find(address), CL_INVALID_ARG_INDEX)
}

#[entry_point(clSetKernelExecInfo)]
fn set_exec_info(kernel: Handle<Kernel>, name: cl_kernel_exec_info, param_value: Bytes) -> Result {
    Arguments::of(kernel.get()?).set_exec_info(name, &param_value)
}
