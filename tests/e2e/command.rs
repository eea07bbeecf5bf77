//! The `clvk` command.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

use clvk_tests::harness::library_path;
use clvk_tests::sys::{CL_DEVICE_TYPE, CL_DEVICE_TYPE_CPU};
use clvk_tests::{Arg, Cl, output_of, skip, tests};
use tempfile::TempDir;
use walkdir::WalkDir;

tests!([Physical, Android7]: doctor_describes_a_working_device, a_compiled_binary_runs_on_any_device);
tests!([Physical]:
    doctor_names_what_is_wrong,
    run_needs_no_registration,
    compile_shows_errors_in_their_files,
    the_cache_is_shown_and_cleared,
    the_man_page_has_every_command,
    a_closed_pipe_ends_it_quietly,
    installing_spares_other_programs_and_is_undone,
);

pub fn clvk(arguments: &[&str]) -> Command {
    let path = library_path().with_file_name("clvk");
    if !path.exists() {
        skip("there is no clvk command beside the library under test");
    }
    let mut command = Command::new(path);
    command.args(arguments);
    command
}

/// The standard output and error of a command that must fail.
pub fn failure_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

fn doctor_describes_a_working_device() {
    let report = output_of(&mut clvk(&["doctor"]));
    let is_physical = Cl::open().supports("cl_ext_buffer_device_address");
    let mode = if is_physical { "physical, because" } else { "bound, because the loader or the driver is older" };
    assert!(report.contains(mode) && report.contains(": right results\n"), "{report}");
    assert_eq!(report.contains("64-bit integers"), !is_physical, "{report}");
    let is_cpu = Cl::open().device_info::<u64>(CL_DEVICE_TYPE) == CL_DEVICE_TYPE_CPU;
    for warning in ["warn  GPU: none. The only device is the CPU", "apt install mesa-vulkan", "only on the CPU"] {
        assert_eq!(report.contains(warning), is_cpu, "{report}");
    }
}

fn doctor_names_what_is_wrong() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("clvk.icd"), "/gone/libOpenCL.so\n").unwrap();
    let report = failure_of(clvk(&["doctor"]).env("OCL_ICD_VENDORS", folder.path()).env("CLVK_CACHE_SIZE_MB", "big"));
    for finding in ["FAIL  settings: CLVK_CACHE_SIZE_MB", "names another library, /gone/", "FAIL  ICD loader"] {
        assert!(report.contains(finding), "{report}");
    }
    let report = failure_of(clvk(&["doctor"]).envs([("VK_DRIVER_FILES", "/gone"), ("VK_ICD_FILENAMES", "/gone")]));
    assert!(report.contains("FAIL  Vulkan devices: none"), "{report}");
}

fn run_needs_no_registration() {
    let empty = TempDir::new().unwrap();
    let list = output_of(clvk(&["run", "--", "clinfo", "--list"]).env("OCL_ICD_VENDORS", empty.path()));
    assert!(list.starts_with("Platform #0: clvk-rs\n"), "{list}");
    assert_eq!(clvk(&["run", "sh", "-c", "exit 3"]).status().unwrap().code(), Some(3));
    assert_eq!(clvk(&["run", "/no/such/program"]).output().unwrap().status.code(), Some(127));
}

/// A kernel in a folder of its own, with a header beside it.
fn project(header: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("my kernels")).unwrap();
    let source = "#include \"factor.h\"\nkernel void scale(global int *v) { v[get_global_id(0)] *= factor() + EXTRA; }";
    fs::write(folder.path().join("my kernels/scale.cl"), source).unwrap();
    fs::write(folder.path().join("my kernels/factor.h"), header).unwrap();
    folder
}

fn a_compiled_binary_runs_on_any_device() {
    let folder = project("int factor(void) { return 3; }");
    let compile = |arguments: &[&str]| {
        let mut command = clvk(&["compile", "my kernels/scale.cl", "--profile", "android11"]);
        output_of(command.args(arguments).args(["--", "-DEXTRA=1 + 1"]).current_dir(&folder))
    };
    assert_eq!(compile(&[]), "scale: ok, 0 bytes of local memory\n");
    assert!(compile(&["--emit", "spirv-text"]).contains("OpEntryPoint GLCompute"));
    assert!(compile(&["--emit", "ir"]).contains("scale"));
    assert!(compile(&["--ir-after", "legalising"]).starts_with("; after legalising\n"));
    compile(&["--emit", "binary", "-o", "scale.bin"]);
    let binary = fs::read(folder.path().join("scale.bin")).unwrap();
    drop(folder);

    let cl = Cl::open();
    let (program, values) = (cl.try_program_from_binary(&binary).unwrap(), cl.buffer(&[1, 2]));
    program.try_build("").unwrap();
    cl.run(&program, "scale", 2, &[Arg::Buffer(&values)]);
    assert_eq!(cl.read::<i32>(&values), [5, 10]);
}

fn compile_shows_errors_in_their_files() {
    let folder = project("int factor(void) { return missing; }");
    let file = "my kernels/scale.cl";
    let log = failure_of(clvk(&["compile", file]).current_dir(&folder));
    assert!(log.contains("my kernels/factor.h:1:27") && log.contains("my kernels/scale.cl:2:"), "{log}");
    let refusal = failure_of(clvk(&["compile", file, "--emit", "ir", "-o", file]).current_dir(&folder));
    assert!(refusal.contains("would replace"), "{refusal}");
}

fn the_cache_is_shown_and_cleared() {
    let folder = TempDir::new().unwrap();
    let cache = |action| output_of(clvk(&["cache", action]).env("CLVK_CACHE_DIR", folder.path()));
    let empty = cache("show");
    let (path, size) = empty.split_once(": ").unwrap();
    assert_eq!(size, "0 entries, 0.0 of 512 MiB\n");
    fs::write(format!("{path}/{}", "a".repeat(64)), vec![0; 1 << 20]).unwrap();
    assert!(cache("show").ends_with("1 entries, 1.0 of 512 MiB\n"));
    assert_eq!(cache("clear"), empty);
}

fn the_man_page_has_every_command() {
    let help = output_of(&mut clvk(&["--help"]));
    let (_, list) = help.split_once("Commands:\n").unwrap();
    let commands = list.lines().map_while(|line| line.split_whitespace().next()).filter(|&name| name != "help");
    let page = include_str!("../../vendors/clvk.1");
    assert_eq!(commands.map(|name| page.contains(&format!("clvk {name}"))).collect::<Vec<_>>(), [true; 6]);
}

fn a_closed_pipe_ends_it_quietly() {
    for command in ["doctor", "cache"] {
        let (_, pipe) = std::io::pipe().unwrap();
        let output = clvk(&[command]).stdout(pipe).output().unwrap();
        assert_eq!((output.status.signal(), output.stderr), (Some(libc::SIGPIPE), vec![]));
    }
}

fn installing_spares_other_programs_and_is_undone() {
    let (prefix, built) = (TempDir::new().unwrap(), Path::new(clvk(&[]).get_program()).with_file_name(""));
    let install = |argument: &Path| {
        let mut script = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../vendors/install"));
        script.arg(argument).env("PREFIX", prefix.path()).env_remove("DESTDIR").env_remove("FORCE");
        script
    };
    let files = || WalkDir::new(&prefix).into_iter().flatten().filter(|it| it.file_type().is_file()).count();
    let registration = prefix.path().join("etc/OpenCL/vendors/clvk.icd");
    fs::create_dir_all(registration.parent().unwrap()).unwrap();
    fs::write(&registration, "/other/libOpenCL.so\n").unwrap();
    assert!(failure_of(&mut install(&built)).contains("registers /other/libOpenCL.so"));
    output_of(&mut install(Path::new("--remove")));
    assert_eq!(files(), 1);

    assert!(output_of(install(&built).env("FORCE", "1")).contains("export OCL_ICD_VENDORS="));
    let mut doctor = Command::new(prefix.path().join("bin/clvk"));
    output_of(doctor.arg("doctor").env("OCL_ICD_VENDORS", registration.with_file_name("")));
    output_of(&mut install(Path::new("--remove")));
    assert_eq!(files(), 0);
}
