//! Kernels: creation and queries.

use clvk_compiler_bridge::{ArgumentKind, ImageAccess};
use runtime::program::Attachment;

use super::prelude::*;
use super::{Arguments, Program};

pub struct Kernel {
    pub runtime: runtime::Kernel,
    pub context: Ref<Context>,
    program: Ref<Program>,
    executable: Attachment,
}

impl Kind for Kernel {
    const TAG: Tag = Tag::Kernel;
    const NAME: &str = "kernel";
    const INVALID: cl_int = CL_INVALID_KERNEL;

    fn context(this: &Object<Self>) -> Option<Arc<dyn Listener>> {
        Some(this.context.clone())
    }
}

impl Kernel {
    fn create(program: &Object<Program>, executable: &Attachment, runtime: runtime::Kernel) -> Ref<Self> {
        let context = program.context.clone();
        program.child(Self { runtime, context, program: program.to_ref(), executable: executable.clone() })
    }

    /// A null device stands for the kernel's only one.
    fn device(&self, device: &Handle<Device>) -> Result<&Device> {
        if !device.is_null() {
            self.context.check_device(device.get()?)?;
        }
        Ok(&self.context.device)
    }
}

#[entry_point(clCreateKernel)]
fn create_kernel(program: Handle<Program>, kernel_name: Text) -> Result<Ref<Kernel>> {
    let program = program.get()?;
    let (executable, name) = (program.executable()?, kernel_name.get()?);
    let index = executable.compiled().kernels().iter().position(|kernel| kernel.signature().name == name);
    let index = index.ok_or_else(|| error!(CL_INVALID_KERNEL_NAME, "the program has no kernel '{name}'"))?;
    Ok(Kernel::create(program, &executable, runtime::Kernel::new(executable.loaded(), index)))
}

#[entry_point(clCreateKernelsInProgram)]
fn create_kernels_in_program(program: Handle<Program>, kernels: OutList<cl_kernel>) -> Result {
    let program = program.get()?;
    let executable = program.executable()?;
    let count = executable.compiled().kernels().len();
    kernels.require_room(count)?;
    let create = |index| Kernel::create(program, &executable, runtime::Kernel::new(executable.loaded(), index));
    kernels.write((0..count).map(create).map(Object::hand_over));
    Ok(())
}

#[entry_point(clCloneKernel)]
fn clone_kernel(source_kernel: Handle<Kernel>) -> Result<Ref<Kernel>> {
    let kernel = source_kernel.get()?;
    Ok(Kernel::create(&kernel.program, &kernel.executable, kernel.runtime.clone()))
}

#[entry_point(clRetainKernel)]
fn retain_kernel(kernel: Handle<Kernel>) -> Result {
    kernel.retain()
}

#[entry_point(clReleaseKernel)]
fn release_kernel(kernel: Handle<Kernel>) -> Result {
    kernel.release()
}

#[entry_point(clGetKernelInfo)]
fn get_kernel_info(kernel: Handle<Kernel>, name: cl_kernel_info, info: Info) -> Result {
    let kernel = kernel.get()?;
    let signature = kernel.runtime.signature();
    match name {
        CL_KERNEL_FUNCTION_NAME => info.text(&signature.name),
        CL_KERNEL_NUM_ARGS => info.uint(signature.arguments.len() as cl_uint),
        CL_KERNEL_REFERENCE_COUNT => info.uint(kernel.reference_count()),
        CL_KERNEL_CONTEXT => info.handle(&kernel.context),
        CL_KERNEL_PROGRAM => info.handle(&kernel.program),
        CL_KERNEL_ATTRIBUTES => info.text(&signature.attributes),
        _ => info.unknown(name),
    }
}

#[entry_point(clGetKernelArgInfo)]
fn get_kernel_argument_info(kernel: Handle<Kernel>, index: cl_uint, name: cl_kernel_arg_info, info: Info) -> Result {
    let kernel = kernel.get()?;
    let argument = Arguments::of(kernel).declaration(index)?;
    ensure!(
        kernel.program.gives_argument_info(),
        CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
        "the program was built without -cl-kernel-arg-info"
    );
    match name {
        CL_KERNEL_ARG_NAME => info.text(&argument.name),
        CL_KERNEL_ARG_TYPE_NAME => info.text(&argument.type_name),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => info.uint(match argument.kind {
            ArgumentKind::Global | ArgumentKind::Image { .. } => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            ArgumentKind::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ArgumentKind::Local { .. } => CL_KERNEL_ARG_ADDRESS_LOCAL,
            ArgumentKind::Value { .. } | ArgumentKind::Sampler => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => info.uint(match argument.kind {
            ArgumentKind::Image { access: ImageAccess::ReadOnly, .. } => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            ArgumentKind::Image { access: ImageAccess::WriteOnly, .. } => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            ArgumentKind::Image { access: ImageAccess::ReadWrite, .. } => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_TYPE_QUALIFIER => {
            let qualifiers = [
                (argument.is_const || argument.kind == ArgumentKind::Constant, CL_KERNEL_ARG_TYPE_CONST),
                (argument.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT),
                (argument.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
            ];
            info.ulong(qualifiers.iter().filter(|(is_set, _)| *is_set).map(|&(_, bit)| cl_bitfield::from(bit)).sum())
        }
        _ => info.unknown(name),
    }
}

#[entry_point(clGetKernelWorkGroupInfo)]
fn get_work_group_info(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: cl_kernel_work_group_info,
    info: Info,
) -> Result {
    let kernel = kernel.get()?;
    let (device, kernel) = (kernel.device(&device)?, &kernel.runtime);
    match name {
        CL_KERNEL_WORK_GROUP_SIZE => info.size(kernel.max_work_group_size() as usize),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            info.list(&kernel.signature().required_work_group_size.unwrap_or_default().map(|size| size as usize))
        }
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => info.size(device.capabilities().simd_width as usize),
        CL_KERNEL_LOCAL_MEM_SIZE => info.ulong(kernel.local_bytes()?),
        CL_KERNEL_PRIVATE_MEM_SIZE | CL_KERNEL_SPILL_MEM_SIZE_INTEL => info.ulong(kernel.usage()?.private_bytes.into()),
        _ => info.unknown(name),
    }
}

#[entry_point(clGetKernelSubGroupInfo, clGetKernelSubGroupInfoKHR)]
fn get_sub_group_info(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: cl_kernel_sub_group_info,
    input_value: Bytes,
    info: Info,
) -> Result {
    let kernel = kernel.get()?;
    let device = kernel.device(&device)?;
    let required = kernel.runtime.signature().required_subgroup_size;
    let lanes = device.target().subgroup_size_of(kernel.runtime.signature()) as usize;
    let max_items = kernel.runtime.max_work_group_size() as usize;
    let input = |most: usize| {
        let sizes = input_value.integers()?;
        ensure!(
            (1..=most).contains(&sizes.len()),
            CL_INVALID_VALUE,
            "input_value_size {} is not valid",
            input_value.size
        );
        Ok([0, 1, 2].map(|axis| sizes.get(axis).map_or(1, |&size| usize::from_ne_bytes(size))))
    };
    let lanes_in = |local: [usize; 3]| {
        let local = local.map(|size| size.try_into().unwrap_or(u32::MAX));
        device.target().row_subgroup_size(kernel.runtime.signature(), local).map_or(lanes, usize::from)
    };
    let count_in = |local: [usize; 3]| local.into_iter().fold(1, usize::saturating_mul).div_ceil(lanes_in(local));
    match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => info.size(lanes_in(input(3)?)),
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => info.size(count_in(input(3)?)),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let (count, dimensions) = (input(1)?[0], (info.capacity() / size_of::<usize>()).clamp(1, 3));
            let row = [u32::try_from(count.saturating_mul(lanes)).unwrap_or(u32::MAX), 1, 1];
            let size = kernel.runtime.signature().required_work_group_size.unwrap_or(row).map(|size| size as usize);
            let items: usize = size[..dimensions].iter().product();
            let fits = count != 0
                && count_in(size) == count
                && size[dimensions..].iter().all(|&size| size == 1)
                && items <= max_items
                && size[0] <= device.capabilities().max_work_item_sizes[0] as usize;
            info.list(&(if fits { size } else { [0; 3] })[..dimensions])
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => info.size(max_items.div_ceil(lanes)),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => info.size(0),
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => info.size(required.unwrap_or(0) as usize),
        _ => info.unknown(name),
    }
}
