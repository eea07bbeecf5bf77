//! `cl_khr_semaphore` and `cl_khr_external_semaphore`.

use std::os::fd::{IntoRawFd, RawFd};

use runtime::{Command, HandleKind};

use super::external::{ExternalHandle, SEMAPHORE_HANDLES};
use super::prelude::*;

/// The descriptor of a sync file that has already been signalled.
const SIGNALLED: RawFd = -1;

pub struct Semaphore {
    runtime: Arc<runtime::Semaphore>,
    context: Ref<Context>,
    properties: Vec<cl_semaphore_properties_khr>,
    imported: Option<HandleKind>,
    exported: Option<HandleKind>,
}

impl Kind for Semaphore {
    const TAG: Tag = Tag::Semaphore;
    const NAME: &str = "semaphore";
    const INVALID: cl_int = CL_INVALID_SEMAPHORE_KHR;

    fn context(this: &Object<Self>) -> Option<Arc<dyn Listener>> {
        Some(this.context.clone())
    }
}

/// # Safety
/// As for [`ExternalHandle::import`].
unsafe fn import(semaphore: &runtime::Semaphore, handle: ExternalHandle) -> Result {
    if handle.kind == HandleKind::SyncFd && handle.fd() == SIGNALLED {
        return Ok(semaphore.import(handle.kind, None)?);
    }
    // SAFETY: the caller's promise.
    unsafe { handle.import(|kind, fd| semaphore.import(kind, Some(fd))) }
}

#[entry_point(clCreateSemaphoreWithPropertiesKHR)]
unsafe fn create_semaphore(
    context: Handle<Context>,
    sema_props: Properties<cl_semaphore_properties_khr>,
) -> Result<Ref<Semaphore>> {
    const TYPE: u64 = CL_SEMAPHORE_TYPE_KHR as u64;
    const DEVICES: u64 = CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR as u64;
    const EXPORTS: u64 = CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR;
    let context = context.get()?;
    let capabilities = context.device.capabilities();
    let (mut has_type, mut handle, mut exported) = (false, None, None);
    let properties = sema_props.parse(CL_INVALID_PROPERTY, &[DEVICES, EXPORTS], |name, values| {
        match (name, values) {
            (TYPE, &[kind]) => {
                ensure!(
                    kind == u64::from(CL_SEMAPHORE_TYPE_BINARY_KHR),
                    CL_INVALID_PROPERTY,
                    "the type {kind:#x} is not valid"
                );
                has_type = true;
            }
            (DEVICES, _) => context.check_device_list(values)?,
            (EXPORTS, []) => {}
            (EXPORTS, &[number]) => {
                exported = SEMAPHORE_HANDLES.kind(number).filter(|kind| capabilities.semaphore_exports.contains(kind));
                ensure!(
                    exported.is_some(),
                    CL_INVALID_PROPERTY,
                    "the device cannot export handles of type {number:#x}"
                );
            }
            (EXPORTS, _) => bail!(CL_INVALID_VALUE, "a semaphore can be exported as one type of handle only"),
            _ => return SEMAPHORE_HANDLES.accept((name, values[0]), &capabilities.semaphore_imports, &mut handle),
        }
        Ok(true)
    })?;
    ensure!(has_type, CL_INVALID_VALUE, "sema_props must give CL_SEMAPHORE_TYPE_KHR");
    ensure!(handle.is_none() || exported.is_none(), CL_INVALID_OPERATION, "an imported semaphore cannot be exported");
    let runtime = runtime::Semaphore::new(&context.runtime, exported)?;
    if let Some(handle) = handle {
        // SAFETY: the application hands its descriptor over.
        unsafe { import(&runtime, handle) }?;
    }
    let imported = handle.map(|handle| handle.kind);
    Ok(context.child(Semaphore { runtime, context: context.to_ref(), properties, imported, exported }))
}

#[entry_point(clReImportSemaphoreSyncFdKHR)]
unsafe fn reimport_sync_fd(sema_object: Handle<Semaphore>, reimport_props: Properties<u64>, fd: RawFd) -> Result {
    let semaphore = sema_object.get()?;
    let is_sync_file = semaphore.imported == Some(HandleKind::SyncFd);
    ensure!(is_sync_file, CL_INVALID_SEMAPHORE_KHR, "sema_object was not created from a sync file");
    reimport_props.parse(CL_INVALID_VALUE, &[], |_, _| Ok(false))?;
    // SAFETY: the application hands its descriptor over.
    unsafe { import(&semaphore.runtime, ExternalHandle { kind: HandleKind::SyncFd, value: fd as u64 }) }
}

#[entry_point(clGetSemaphoreHandleForTypeKHR)]
fn export_semaphore(
    sema_object: Handle<Semaphore>,
    device: Handle<Device>,
    handle_type: cl_uint,
    info: Info,
) -> Result {
    let semaphore = sema_object.get()?;
    semaphore.context.check_device(device.get()?)?;
    let Some(kind) = SEMAPHORE_HANDLES.kind(handle_type.into()).filter(|&kind| semaphore.exported == Some(kind)) else {
        bail!(CL_INVALID_VALUE, "sema_object was not created for export as {handle_type:#x}")
    };
    // An export opens a descriptor and may unsignal the semaphore, so a query for the size must not make one.
    info.lazily(|| Ok(semaphore.runtime.export(kind)?.map_or(SIGNALLED, IntoRawFd::into_raw_fd)))
}

fn semaphores_of(queue: &Queue, handles: &Handles<Semaphore>) -> Result<Vec<Arc<runtime::Semaphore>>> {
    let semaphores = handles.required()?;
    semaphores.iter().try_for_each(|semaphore| queue.context.check_owns("a semaphore", &semaphore.context))?;
    Ok(semaphores.iter().map(|semaphore| semaphore.runtime.clone()).collect())
}

/// Binary semaphores have no use for payloads.
#[entry_point(clEnqueueWaitSemaphoresKHR)]
fn enqueue_wait(
    command_queue: Handle<Queue>,
    sema_objects: Handles<Semaphore>,
    _: *const u64,
    events: Events,
) -> Result {
    let queue = command_queue.get()?;
    queue.enqueue_handover(
        CL_COMMAND_SEMAPHORE_WAIT_KHR,
        Command::WaitSemaphores(semaphores_of(queue, &sema_objects)?),
        &events,
    )
}

#[entry_point(clEnqueueSignalSemaphoresKHR)]
fn enqueue_signal(
    command_queue: Handle<Queue>,
    sema_objects: Handles<Semaphore>,
    _: *const u64,
    events: Events,
) -> Result {
    let queue = command_queue.get()?;
    queue.enqueue_handover(
        CL_COMMAND_SEMAPHORE_SIGNAL_KHR,
        Command::SignalSemaphores(semaphores_of(queue, &sema_objects)?),
        &events,
    )
}

#[entry_point(clRetainSemaphoreKHR)]
fn retain_semaphore(sema_object: Handle<Semaphore>) -> Result {
    sema_object.retain()
}

#[entry_point(clReleaseSemaphoreKHR)]
fn release_semaphore(sema_object: Handle<Semaphore>) -> Result {
    sema_object.release()
}

#[entry_point(clGetSemaphoreInfoKHR)]
fn get_semaphore_info(sema_object: Handle<Semaphore>, name: cl_semaphore_info_khr, info: Info) -> Result {
    const EXPORT_HANDLE_TYPES: cl_semaphore_info_khr = CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR as cl_semaphore_info_khr;
    let semaphore = sema_object.get()?;
    match name {
        CL_SEMAPHORE_CONTEXT_KHR => info.handle(&semaphore.context),
        CL_SEMAPHORE_REFERENCE_COUNT_KHR => info.uint(semaphore.reference_count()),
        CL_SEMAPHORE_PROPERTIES_KHR => info.list(&semaphore.properties),
        CL_SEMAPHORE_TYPE_KHR => info.uint(CL_SEMAPHORE_TYPE_BINARY_KHR),
        CL_SEMAPHORE_PAYLOAD_KHR => info.ulong(semaphore.runtime.is_signalled().into()),
        CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR => info.handle(&semaphore.context.device),
        CL_SEMAPHORE_EXPORTABLE_KHR => info.bool(semaphore.exported.is_some()),
        EXPORT_HANDLE_TYPES => info.list(&SEMAPHORE_HANDLES.numbers(semaphore.exported.as_slice())),
        _ => info.unknown(name),
    }
}
