//! Programs: creation, building, linking and queries.

use std::ffi::CStr;

use clvk_compiler_bridge::{self as bridge, ProgramKind, Spirv};
use runtime::program::{Attachment, BuildError, BuildStatus, Origin};

use super::prelude::*;
use super::{ObjectCallback, callback_for};

pub struct Program {
    runtime: runtime::program::Program,
    pub context: Ref<Context>,
}

impl Kind for Program {
    const TAG: Tag = Tag::Program;
    const NAME: &str = "program";
    const INVALID: cl_int = CL_INVALID_PROGRAM;

    fn context(this: &Object<Self>) -> Option<Arc<dyn Listener>> {
        Some(this.context.clone())
    }
}

impl Program {
    fn create(context: &Object<Context>, origin: Origin) -> Ref<Self> {
        let runtime = runtime::program::Program::new(&context.runtime, &context.device.compiler, origin);
        context.child(Self { runtime, context: context.to_ref() })
    }

    /// A build from source must ask for it. Binaries, IL and links have no such option, and always give it.
    pub fn gives_argument_info(&self) -> bool {
        !matches!(self.runtime.origin(), Origin::Source(_))
            || self.runtime.last_build().options.split_whitespace().any(|option| option == "-cl-kernel-arg-info")
    }

    pub fn executable(&self) -> Result<Attachment> {
        let executable = self.runtime.executable();
        executable.ok_or_else(|| error!(CL_INVALID_PROGRAM_EXECUTABLE, "the program has no executable; build it first"))
    }
}

#[entry_point(clCreateProgramWithSource)]
unsafe fn create_program_with_source(
    context: Handle<Context>,
    count: cl_uint,
    strings: *mut *const c_char,
    lengths: *const usize,
) -> Result<Ref<Program>> {
    let context = context.get()?;
    ensure!(count != 0, CL_INVALID_VALUE, "count is zero");
    // SAFETY: both arrays have `count` elements, unless they are null.
    let (strings, lengths) =
        unsafe { (array("strings", strings, count as usize)?, array("", lengths, count as usize)) };
    let (mut source, lengths) = (Vec::new(), lengths.unwrap_or_default());
    for (index, &string) in strings.iter().enumerate() {
        ensure!(!string.is_null(), CL_INVALID_VALUE, "strings[{index}] is null");
        let text = match lengths.get(index) {
            // SAFETY: a string with no length ends with a zero.
            None | Some(0) => unsafe { CStr::from_ptr(string) }.to_bytes(),
            // SAFETY: the string has this length.
            Some(&length) => unsafe { array("a string", string.cast(), length) }?,
        };
        // Many applications count the terminator, or a whole buffer, in the length.
        source.extend(&text[..text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]);
    }
    Ok(Program::create(context, Origin::Source(source.into())))
}

#[entry_point(clCreateProgramWithIL, clCreateProgramWithILKHR)]
unsafe fn create_program_with_il(context: Handle<Context>, il: *const c_void, length: usize) -> Result<Ref<Program>> {
    let context = context.get()?;
    context.device.require("cl_khr_il_program")?;
    // SAFETY: `il` has `length` bytes.
    let module = Spirv::parse(unsafe { array("il", il.cast(), length) }?);
    let module = module.map_err(|reason| error!(CL_INVALID_VALUE, "il is not usable SPIR-V: {reason}"))?;
    Ok(Program::create(context, Origin::Spirv(module)))
}

#[entry_point(clCreateProgramWithBinary)]
unsafe fn create_program_with_binary(
    context: Handle<Context>,
    device_list: Handles<Device>,
    lengths: *const usize,
    binaries: *mut *const u8,
    binary_status: *mut cl_int,
) -> Result<Ref<Program>> {
    let (context, devices) = (context.get()?, device_list.required()?);
    context.check_devices(&devices)?;
    // SAFETY: both arrays have an element for each device.
    let (lengths, binaries) =
        unsafe { (array("lengths", lengths, devices.len())?, array("binaries", binaries, devices.len())?) };
    let load = |index: usize| {
        ensure!(lengths[index] != 0, CL_INVALID_VALUE, "lengths[{index}] is zero");
        // SAFETY: each binary has its length.
        let loaded =
            context.device.compiler.load_binary(unsafe { array("a binary", binaries[index], lengths[index]) }?);
        loaded.map_err(|reason| error!(CL_INVALID_BINARY, "binaries[{index}] cannot be loaded: {reason}"))
    };
    // The list can only repeat the context's one device.
    let loaded: Vec<_> = (0..devices.len()).map(load).collect();
    for (index, outcome) in loaded.iter().enumerate().filter(|_| !binary_status.is_null()) {
        // SAFETY: the array has an element for each device.
        unsafe { binary_status.add(index).write(outcome.as_ref().map_or_else(Error::code, |_| CL_SUCCESS)) };
    }
    Ok(Program::create(context, Origin::Binary(loaded.into_iter().collect::<Result<Vec<_>>>()?.swap_remove(0))))
}

#[entry_point(clRetainProgram)]
fn retain_program(program: Handle<Program>) -> Result {
    program.retain()
}

#[entry_point(clReleaseProgram)]
fn release_program(program: Handle<Program>) -> Result {
    program.release()
}

#[entry_point(clSetProgramSpecializationConstant)]
fn set_specialization_constant(program: Handle<Program>, id: cl_uint, spec_value: Bytes) -> Result {
    let program = program.get()?;
    program.context.device.require("cl_khr_il_program")?;
    let Origin::Spirv(module) = program.runtime.origin() else { bail!(CL_INVALID_PROGRAM, "program is not from IL") };
    let Some(size) = module.constant_size(id) else { bail!(CL_INVALID_SPEC_ID, "the module has no constant {id}") };
    ensure!(spec_value.size == size, CL_INVALID_VALUE, "spec_size is {}, but the constant has {size}", spec_value.size);
    let bits = spec_value.get()?.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    program.runtime.specialise(id, bits);
    Ok(())
}

/// The error codes of one of the three ways to build.
struct Codes {
    bad_options: cl_int,
    failed: cl_int,
}

/// Tells the application's callback of a build that was able to begin, and gives the call's result.
fn conclude(
    program: &Object<Program>,
    outcome: Result<(), BuildError>,
    notify: Option<(ObjectCallback, UserData)>,
    codes: Codes,
) -> Result {
    let result = match outcome {
        Ok(()) => Ok(()),
        Err(BuildError::Refused(reason)) => bail!(CL_INVALID_OPERATION, "{reason}"),
        Err(BuildError::Compiler(error)) if error.kind == bridge::ErrorKind::InvalidOptions => {
            bail!(codes.bad_options, "{error}")
        }
        Err(BuildError::Compiler(error)) => {
            Err(error!(codes.failed, "the log says:\n{error}").in_context(program.context.clone()))
        }
    };
    if let Some(notify) = notify {
        callback_for(program, notify)();
    }
    result
}

#[entry_point(clBuildProgram)]
fn build_program(
    program: Handle<Program>,
    device_list: Handles<Device>,
    options: Text,
    notify: Notify<ObjectCallback>,
) -> Result {
    let (program, notify) = (program.get()?, notify.optional()?);
    program.context.check_devices(&device_list.optional()?)?;
    let codes = Codes { bad_options: CL_INVALID_BUILD_OPTIONS, failed: CL_BUILD_PROGRAM_FAILURE };
    conclude(program, program.runtime.build(&options.or_empty()), notify, codes)
}

#[entry_point(clCompileProgram)]
unsafe fn compile_program(
    program: Handle<Program>,
    device_list: Handles<Device>,
    options: Text,
    input_headers: Handles<Program>,
    header_include_names: *mut *const c_char,
    notify: Notify<ObjectCallback>,
) -> Result {
    let (program, notify) = (program.get()?, notify.optional()?);
    program.context.check_devices(&device_list.optional()?)?;
    let inputs = input_headers.optional()?;
    let is_paired = inputs.is_empty() == header_include_names.is_null();
    ensure!(is_paired, CL_INVALID_VALUE, "input_headers and header_include_names must be given together");
    let mut headers = Vec::new();
    for (index, header) in inputs.iter().enumerate() {
        program.context.check_owns("a header", &header.context)?;
        let Origin::Source(text) = header.runtime.origin() else {
            bail!(CL_INVALID_OPERATION, "input_headers[{index}] was not created from source")
        };
        // SAFETY: there is a name for each header.
        let name = unsafe { Text::from_c("a header's name", header_include_names.add(index).read()) };
        headers.push((name.get()?.into_owned(), text.clone()));
    }
    let codes = Codes { bad_options: CL_INVALID_COMPILER_OPTIONS, failed: CL_COMPILE_PROGRAM_FAILURE };
    conclude(program, program.runtime.compile(&options.or_empty(), &headers), notify, codes)
}

/// A link that fails still gives a program, which holds the log.
struct Linked(cl_program, cl_int);

impl Created for Linked {
    fn into_c(self) -> (*mut c_void, cl_int) {
        (self.0, self.1)
    }
}

#[entry_point(clLinkProgram)]
fn link_program(
    context: Handle<Context>,
    device_list: Handles<Device>,
    options: Text,
    input_programs: Handles<Program>,
    notify: Notify<ObjectCallback>,
) -> Result<Linked> {
    let (context, notify) = (context.get()?, notify.optional()?);
    context.check_devices(&device_list.optional()?)?;
    let inputs = input_programs.required()?;
    inputs.iter().try_for_each(|input| context.check_owns("an input program", &input.context))?;
    let program = Program::create(context, Origin::Link);
    let outcome =
        program.runtime.link(&inputs.iter().map(|input| &input.runtime).collect::<Vec<_>>(), &options.or_empty());
    let codes = Codes { bad_options: CL_INVALID_LINKER_OPTIONS, failed: CL_LINK_PROGRAM_FAILURE };
    let code = match conclude(&program, outcome, None, codes) {
        Ok(()) => CL_SUCCESS,
        Err(error) if error.code() == CL_LINK_PROGRAM_FAILURE => error.report("clLinkProgram", None),
        Err(error) => return Err(error),
    };
    // The callback may release the program, so the application must own it by then.
    let linked = Linked(Object::hand_over(program.clone()), code);
    if let Some(notify) = notify {
        callback_for(&program, notify)();
    }
    Ok(linked)
}

#[entry_point(clGetProgramInfo)]
unsafe fn get_program_info(program: Handle<Program>, name: cl_program_info, info: Info) -> Result {
    let program = program.get()?;
    match (name, program.runtime.origin()) {
        (CL_PROGRAM_REFERENCE_COUNT, _) => info.uint(program.reference_count()),
        (CL_PROGRAM_CONTEXT, _) => info.handle(&program.context),
        (CL_PROGRAM_NUM_DEVICES, _) => info.uint(1),
        (CL_PROGRAM_DEVICES, _) => info.handle(&program.context.device),
        (CL_PROGRAM_SOURCE, Origin::Source(text)) => info.text(text),
        (CL_PROGRAM_SOURCE, _) => info.text(""),
        (CL_PROGRAM_IL, Origin::Spirv(module)) => info.list(module.bytes()),
        (CL_PROGRAM_IL, _) => info.list::<u8>(&[]),
        (CL_PROGRAM_BINARY_SIZES, _) => info.size(program.runtime.last_build().binary().len()),
        (CL_PROGRAM_BINARIES, _) => {
            let Some(places) = info.reserve(size_of::<*mut u8>())? else { return Ok(()) };
            // SAFETY: the answer is an array of pointers that the application filled in.
            let place = unsafe { places.cast::<*mut u8>().read_unaligned() };
            if !place.is_null() {
                let build = program.runtime.last_build();
                let binary = build.binary();
                // SAFETY: the application allocated what `CL_PROGRAM_BINARY_SIZES` said.
                unsafe { place.copy_from_nonoverlapping(binary.as_ptr(), binary.len()) };
            }
            Ok(())
        }
        (CL_PROGRAM_NUM_KERNELS, _) => info.size(program.executable()?.compiled().kernels().len()),
        (CL_PROGRAM_KERNEL_NAMES, _) => {
            let executable = program.executable()?;
            let names: Vec<_> =
                executable.compiled().kernels().iter().map(|kernel| &*kernel.signature().name).collect();
            info.text(names.join(";"))
        }
        (CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, _) => {
            program.executable()?;
            info.bool(false)
        }
        _ => info.unknown(name),
    }
}

#[entry_point(clGetProgramBuildInfo)]
fn get_program_build_info(
    program: Handle<Program>,
    device: Handle<Device>,
    name: cl_program_build_info,
    info: Info,
) -> Result {
    let program = program.get()?;
    program.context.check_device(device.get()?)?;
    let build = program.runtime.last_build();
    match name {
        CL_PROGRAM_BUILD_STATUS => info.int(match build.status {
            BuildStatus::None => CL_BUILD_NONE,
            BuildStatus::InProgress => CL_BUILD_IN_PROGRESS,
            BuildStatus::Failed => CL_BUILD_ERROR,
            BuildStatus::Succeeded => CL_BUILD_SUCCESS,
        }),
        CL_PROGRAM_BUILD_OPTIONS => info.text(&*build.options),
        CL_PROGRAM_BUILD_LOG => info.text(&*build.log),
        CL_PROGRAM_BINARY_TYPE => info.uint(match build.product.map(|product| product.kind()) {
            None => CL_PROGRAM_BINARY_TYPE_NONE,
            Some(ProgramKind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Some(ProgramKind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            Some(ProgramKind::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        }),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
            info.size(build.product.map_or(0, |product| product.program_data().global_variable_bytes as usize))
        }
        _ => info.unknown(name),
    }
}
