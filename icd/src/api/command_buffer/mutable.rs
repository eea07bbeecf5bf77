//! `cl_khr_command_buffer_mutable_dispatch`. An update makes a new recording, so earlier replays are not disturbed.

use std::sync::Weak;

use runtime::{Command, ErrorKind, NdRange};

use super::{CommandBuffer, Entry};
use crate::api::prelude::*;
use crate::api::{Arguments, Kernel, nd_range};

pub const UPDATABLE_FIELDS: cl_mutable_dispatch_fields_khr = CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
    | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR
    | CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

/// What a `cl_mutable_command_khr` points at. Its command buffer owns it.
pub struct MutableCommand {
    buffer: Weak<Object<CommandBuffer>>,
    index: usize,
    kernel: Ref<Kernel>,
    properties: Vec<cl_command_properties_khr>,
    updatable: cl_mutable_dispatch_fields_khr,
}

impl Kind for MutableCommand {
    const TAG: Tag = Tag::MutableCommand;
    const NAME: &str = "mutable command";
    const INVALID: cl_int = CL_INVALID_MUTABLE_COMMAND_KHR;

    fn context(this: &Object<Self>) -> Option<Arc<dyn Listener>> {
        Some(this.kernel.context.clone())
    }
}

/// A recorded launch, with its own copy of the arguments.
#[derive(Clone)]
pub(super) struct Dispatch {
    identity: Ref<MutableCommand>,
    kernel: runtime::Kernel,
    range: NdRange,
}

pub(super) fn checked_asserts(asserts: cl_mutable_dispatch_asserts_khr) -> Result<cl_mutable_dispatch_asserts_khr> {
    let is_valid = asserts & !CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR == 0;
    ensure!(is_valid, CL_INVALID_VALUE, "the asserts {asserts:#x} are not valid");
    Ok(asserts)
}

impl Dispatch {
    pub(super) fn new(
        buffer: &Object<CommandBuffer>,
        index: usize,
        kernel: &Object<Kernel>,
        range: NdRange,
        properties: &Properties<cl_command_properties_khr>,
    ) -> Result<Self> {
        let (mut updatable, mut asserts) = (UPDATABLE_FIELDS, buffer.asserts);
        let properties = properties.parse(CL_INVALID_VALUE, &[], |name, values| {
            match name {
                CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR => updatable = values[0],
                CL_MUTABLE_DISPATCH_ASSERTS_KHR => asserts |= checked_asserts(values[0])?,
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        ensure!(
            updatable & !UPDATABLE_FIELDS == 0,
            CL_INVALID_VALUE,
            "the updatable fields {updatable:#x} are not valid"
        );
        ensure!(asserts == 0 || range.local.is_some(), CL_INVALID_VALUE, "an assert on work-groups needs a local size");
        let owner = Arc::downgrade(&buffer.to_ref());
        let identity =
            buffer.child(MutableCommand { buffer: owner, index, kernel: kernel.to_ref(), properties, updatable });
        Ok(Self { identity, kernel: kernel.runtime.clone(), range })
    }

    pub(super) fn handle(&self) -> cl_mutable_command_khr {
        self.identity.handle()
    }

    /// `None` while arguments are missing that an update can supply.
    pub(super) fn command(&self, buffer: &CommandBuffer) -> Result<Option<Command>> {
        let can_wait = buffer.is_mutable && self.identity.updatable & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR != 0;
        match self.kernel.launch_to_replay(&self.range) {
            Err(error) if error.kind == ErrorKind::InvalidKernelArguments && can_wait => Ok(None),
            launch => Ok(Some(Command::Launch(launch?))),
        }
    }

    /// # Safety
    /// The pointers in `config` are valid as the specification describes.
    unsafe fn update(&mut self, config: &cl_mutable_dispatch_config_khr) -> Result {
        let changes = [
            (!config.global_work_offset.is_null(), CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR, "global offset"),
            (!config.global_work_size.is_null(), CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR, "global size"),
            (!config.local_work_size.is_null(), CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR, "local size"),
            (config.num_args != 0 || config.num_svm_args != 0, CL_MUTABLE_DISPATCH_ARGUMENTS_KHR, "arguments"),
            (config.num_exec_infos != 0, CL_MUTABLE_DISPATCH_EXEC_INFO_KHR, "execution information"),
        ];
        for (is_changed, field, name) in changes {
            let is_allowed = !is_changed || self.identity.updatable & field != 0;
            ensure!(is_allowed, CL_INVALID_OPERATION, "the command was recorded with its {name} fixed");
        }
        let dimensions = self.range.dimensions;
        ensure!([0, dimensions].contains(&config.work_dim), CL_INVALID_OPERATION, "work_dim must stay {dimensions}");

        let context = &self.identity.kernel.context;
        let arguments = Arguments { kernel: &self.kernel, context };
        let [offset, global, local] = self.sizes();
        let new_or = |new: *const usize, old: *const usize| if new.is_null() { old } else { new };
        let old_local = self.range.local.map_or(std::ptr::null(), |_| local.as_ptr());
        // SAFETY: the caller's promise, and our own arrays have three elements.
        unsafe {
            for argument in counted("arg_list", config.arg_list, config.num_args)? {
                arguments
                    .set(argument.arg_index, &Bytes::from_c("arg_value", argument.arg_size, argument.arg_value))?;
            }
            for argument in counted("arg_svm_list", config.arg_svm_list, config.num_svm_args)? {
                arguments.set_shared(argument.arg_index, argument.arg_value)?;
            }
            for info in counted("exec_info_list", config.exec_info_list, config.num_exec_infos)? {
                arguments.set_exec_info(
                    info.param_name,
                    &Bytes::from_c("param_value", info.param_value_size, info.param_value),
                )?;
            }
            self.range = nd_range(
                &context.device,
                dimensions,
                new_or(config.global_work_offset, offset.as_ptr()),
                new_or(config.global_work_size, global.as_ptr()),
                new_or(config.local_work_size, old_local),
            )?;
        }
        Ok(())
    }

    /// The offset, the global size and the local size, which is zero if none was given.
    fn sizes(&self) -> [[usize; 3]; 3] {
        let NdRange { offset, global, local, .. } = self.range;
        [offset, global, local.unwrap_or_default()].map(|sizes| sizes.map(|size| size as usize))
    }
}

#[entry_point(clUpdateMutableCommandsKHR)]
unsafe fn update_mutable_commands(
    command_buffer: Handle<CommandBuffer>,
    count: cl_uint,
    config_types: *const cl_command_buffer_update_type_khr,
    configs: *mut *const c_void,
) -> Result {
    let buffer = command_buffer.get()?;
    let mut state = buffer.state.lock();
    ensure!(state.is_finalized, CL_INVALID_OPERATION, "command_buffer is not finalized");
    ensure!(
        buffer.is_mutable,
        CL_INVALID_OPERATION,
        "command_buffer was created without CL_COMMAND_BUFFER_MUTABLE_KHR"
    );
    // SAFETY: both arrays have `count` elements.
    let (types, configs) =
        unsafe { (counted("config_types", config_types, count)?, counted("configs", configs, count)?) };
    // Working on a copy leaves the buffer as it was if any part fails.
    let mut entries = state.entries.clone();
    for (&config_type, &config) in types.iter().zip(configs) {
        let is_dispatch = config_type == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR;
        ensure!(is_dispatch, CL_INVALID_VALUE, "the config type {config_type:#x} is not valid");
        // SAFETY: a config of this type is this structure.
        let config = unsafe { In::<cl_mutable_dispatch_config_khr>::from_c("a config", config.cast()) }.get()?;
        // SAFETY: the field is a handle.
        let handle = unsafe { Handle::<MutableCommand>::from_c("a config's command", config.command) };
        let identity = handle.get()?;
        match entries.get_mut(identity.index) {
            Some(Entry { command, dispatch: Some(dispatch) }) if dispatch.identity.is(identity) => {
                // SAFETY: the application filled the config in as the specification describes.
                unsafe { dispatch.update(&config) }?;
                *command = dispatch.command(buffer)?;
            }
            _ => bail!(CL_INVALID_MUTABLE_COMMAND_KHR, "a config's command belongs to another command buffer"),
        }
    }
    let replay = buffer.replay_of(&entries)?;
    // Letting go of the old commands can run destructor callbacks, so it waits until the lock is released.
    let old = (std::mem::replace(&mut state.entries, entries), std::mem::replace(&mut state.replay, replay));
    drop((state, old));
    Ok(())
}

#[entry_point(clGetMutableCommandInfoKHR)]
fn get_mutable_command_info(command: Handle<MutableCommand>, name: cl_mutable_command_info_khr, info: Info) -> Result {
    let command = command.get()?;
    let gone = || error!(CL_INVALID_MUTABLE_COMMAND_KHR, "the command's buffer has been released");
    let buffer = command.buffer.upgrade().ok_or_else(gone)?;
    let state = buffer.state.lock();
    let dispatch = state.entries[command.index].dispatch.as_ref().ok_or_else(gone)?;
    let ([offset, global, local], dimensions) = (dispatch.sizes(), dispatch.range.dimensions);
    match name {
        CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => info.handle(&buffer.queue),
        CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => info.handle(&buffer),
        CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR => info.uint(CL_COMMAND_NDRANGE_KERNEL),
        CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => info.list(&command.properties),
        CL_MUTABLE_DISPATCH_KERNEL_KHR => info.handle(&command.kernel),
        CL_MUTABLE_DISPATCH_DIMENSIONS_KHR => info.uint(dimensions),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR => info.list(&offset[..dimensions as usize]),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR => info.list(&global[..dimensions as usize]),
        CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR => info.list(&local[..dimensions as usize]),
        _ => info.unknown(name),
    }
}
