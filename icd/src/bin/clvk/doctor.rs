//! `clvk doctor`.

use std::env;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use clvk_compiler_bridge::Addressing;
use clvk_runtime::{Capabilities, Device, DeviceKind, settings};
use parking_lot::Mutex;

use crate::library::{self, ICD_LOADER, PLATFORM_NAME};
use crate::opencl::{Argument, OpenCl, Session};

const IS_ANDROID: bool = cfg!(target_os = "android");
const TERMUX_PREFIX: &str = "/data/data/com.termux/files/usr";

/// The runtime's warnings, which say why a loader or a device cannot be used.
struct Warnings(Mutex<Vec<String>>);

static WARNINGS: Warnings = Warnings(Mutex::new(Vec::new()));

impl log::Log for Warnings {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        self.0.lock().push(record.args().to_string());
    }

    fn flush(&self) {}
}

#[derive(Default)]
struct Report {
    failures: usize,
}

impl Report {
    fn step(&mut self, name: &str, outcome: Result<impl Display>, cure: &str) {
        self.failures += usize::from(outcome.is_err());
        print_step("FAIL", name, outcome, cure);
    }
}

fn print_step(severity: &str, name: &str, outcome: Result<impl Display>, cure: &str) {
    match outcome {
        Ok(finding) => println!("ok    {name}: {finding}"),
        Err(error) => println!("{severity}  {name}: {error:#}\n      {cure}"),
    }
}

fn install(debian: &str, termux: &str) -> String {
    if IS_ANDROID { format!("In Termux: pkg install {termux}") } else { format!("On Debian: apt install {debian}") }
}

pub fn examine() -> Result<ExitCode> {
    log::set_logger(&WARNINGS).map_err(|error| anyhow!("{error}"))?;
    log::set_max_level(log::LevelFilter::Warn);
    println!("clvk-rs {} on {} {}", env!("CARGO_PKG_VERSION"), env::consts::OS, env::consts::ARCH);
    let mut report = Report::default();
    check_settings(&mut report);
    let devices = check_vulkan(&mut report);
    check_library(&mut report, devices);
    let cache = clvk_runtime::cache::folder().as_ref().map_err(|reason| anyhow!("off, because {reason}"));
    print_step("note", "disk cache", cache.and_then(crate::cache::summary), "Programs are compiled anew in each run.");
    match report.failures {
        0 if !devices.iter().any(is_gpu) => println!("OpenCL works, but only on the CPU: Vulkan offers no GPU."),
        0 => println!("None of these steps failed."),
        failures => println!("{failures} of these steps failed."),
    }
    Ok(if report.failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn check_settings(report: &mut Report) {
    let loaded = settings::loaded();
    let outcome = match (&*loaded.problems, &*loaded.applied) {
        ([], []) => Ok("the defaults".into()),
        ([], applied) => Ok(format!("{} given", applied.len())),
        (problems, _) => Err(anyhow!("{}", problems.join("\n      "))),
    };
    report.step("settings", outcome, "Correct or remove what is named; until then it has no effect.");
    for settings::Assignment { origin, name, value } in &loaded.applied {
        println!("      {name} = {value} (from {origin})");
    }
    for ignored in &loaded.ignored {
        println!("      {ignored}");
    }
}

fn check_vulkan(report: &mut Report) -> &'static [Device] {
    // SAFETY: the system's Vulkan loader may be opened at any time.
    let loader = unsafe { libloading::Library::new(clvk_runtime::VULKAN_LOADER) };
    let outcome = loader.as_ref().map(|_| clvk_runtime::VULKAN_LOADER).map_err(|error| anyhow!("{error}"));
    report.step("Vulkan loader", outcome, &install("libvulkan1", "vulkan-loader-android"));
    if loader.is_err() {
        return &[];
    }
    WARNINGS.0.lock().clear();
    let devices = clvk_runtime::devices();
    let warnings = WARNINGS.0.lock().iter().map(|warning| format!("\n      {warning}")).collect::<String>();
    let outcome =
        if devices.is_empty() { Err(anyhow!("none{warnings}")) } else { Ok(format!("{}{warnings}", devices.len())) };
    let packages = install("mesa-vulkan-drivers", "vulkan-loader-android");
    report.step(
        "Vulkan devices",
        outcome,
        &format!("Install your GPU's Vulkan driver, and check VK_DRIVER_FILES. {packages}"),
    );
    devices.iter().enumerate().for_each(|(index, device)| describe(index, device));
    if !devices.is_empty() && !devices.iter().any(is_gpu) {
        // Every phone has a GPU, but a server or a virtual machine may have none.
        report.failures += usize::from(IS_ANDROID);
        let finding = Err::<&str, _>(anyhow!("none. The only device is the CPU, on which kernels run far more slowly"));
        let cure = format!("Install your GPU's Vulkan driver, and leave VK_DRIVER_FILES unset. {packages}");
        print_step(if IS_ANDROID { "FAIL" } else { "warn" }, "GPU", finding, &cure);
    }
    devices
}

fn is_gpu(device: &Device) -> bool {
    device.capabilities().identity.kind != DeviceKind::Cpu
}

fn describe(index: usize, device: &Device) {
    let capabilities = device.capabilities();
    let (identity, (major, minor)) = (&capabilities.identity, capabilities.identity.vulkan_version);
    let or_none = |items: Vec<&str>| if items.is_empty() { "none".into() } else { items.join("; ") };
    println!("      device {index}: {} ({:#06x}:{:#06x})", identity.name, identity.vendor_id, identity.device_id);
    println!("        driver       {}, used as Vulkan {major}.{minor}", identity.driver);
    println!("        addressing   {}", addressing(capabilities));
    let (total, largest) = (capabilities.memory_bytes >> 20, capabilities.max_allocation_bytes >> 20);
    let sharing = if capabilities.unified_memory { "shared with the host" } else { "separate from the host's" };
    println!("        memory       {total} MiB, {sharing}; buffers up to {largest} MiB");
    let (items, local) = (capabilities.max_work_group_size, capabilities.target.offered_local_bytes() >> 10);
    println!("        work-groups  up to {items} work-items, with {local} KiB of local memory");
    let target = &capabilities.target;
    let emulated = [
        (!target.int64, "64-bit integers"),
        (!target.int16, "16-bit integers"),
        (!target.int8, "8-bit integers"),
        (!target.storage16, "16-bit stores"),
        (!target.storage8, "8-bit stores"),
        (target.float16.is_none(), "halves"),
        (target.float64.is_none(), "doubles"),
        (!target.float32.fused_fma, "fma"),
        (target.subgroups.is_none(), "sub-groups"),
    ];
    let emulated = emulated.iter().filter(|item| item.0).map(|item| item.1).collect();
    println!("        emulated     {}", or_none(emulated));
    println!("        workarounds  {}", or_none(device.workarounds().faults()));
}

fn addressing(capabilities: &Capabilities) -> &'static str {
    match capabilities.target.addressing {
        Addressing::Physical => "physical, because the driver has buffer device addresses",
        Addressing::Bound if capabilities.identity.vulkan_version < (1, 2) => {
            "bound, because the loader or the driver is older than Vulkan 1.2"
        }
        Addressing::Bound if !settings::get().physical_addressing => "bound, because physical_addressing is 0",
        Addressing::Bound => "bound, because the driver has no buffer device addresses",
    }
}

fn check_library(report: &mut Report, devices: &[Device]) {
    // Our library has the loader's soname, so once it is open that name means us.
    let loader = check_loader();
    let opened = library::find().and_then(|path| Ok((OpenCl::open(&path)?, path)));
    let (library, path) = match opened {
        Ok(opened) => opened,
        Err(error) => return report.step("library", Err::<&str, _>(error), "Install clvk-rs again."),
    };
    report.step("library", Ok(path.display()), "");
    let meanwhile = "Until then, `clvk run -- PROGRAM` works.";
    let cure = format!("Write the library's path to {}, as `make install` does. {meanwhile}", registration().display());
    report.step("ICD registration", check_registration(&path), &cure);
    if devices.is_empty() {
        return;
    }
    report.step(
        "ICD loader",
        loader,
        &format!("A loader must be installed, and find the registration. {}", install("ocl-icd-libopencl1", "ocl-icd")),
    );
    for (index, device) in devices.iter().enumerate() {
        let outcome = library.open_platform(index).and_then(|session| run_test_kernel(&session));
        let cure = "Run `clvk test --report report.txt`, which looks for a cure, and attach the file to a bug report.";
        report.step(&format!("test kernel on {}", device.capabilities().identity.name), outcome, cure);
    }
}

/// Runs a kernel with 64-bit arithmetic and byte stores, which phones lack, and checks its results.
fn run_test_kernel(session: &Session) -> Result<&'static str> {
    const COUNT: usize = 1024;
    const SOURCE: &str = "kernel void test(global uchar *out) {
        ulong id = get_global_id(0);
        out[id] = id * 0x9e3779b97f4a7c15 >> 56;
    }";
    let (kernel, out) = (session.build(SOURCE, "")?.kernel("test")?, session.buffer(&[0_u8; COUNT])?);
    session.run(&kernel, &COUNT.into(), &[Argument::Memory(&out)])?;
    for (id, result) in (0_u64..).zip(session.read::<u8>(&out)?) {
        let expected = (id.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8;
        ensure!(result == expected, "work-item {id} computed {result}, not {expected}");
    }
    Ok("right results")
}

/// The file in which an ICD loader would look for us.
fn registration() -> PathBuf {
    let standard = Path::new(if IS_ANDROID { TERMUX_PREFIX } else { "/" }).join("etc/OpenCL/vendors");
    env::var_os("OCL_ICD_VENDORS")
        .map(PathBuf::from)
        .filter(|folder| folder.is_dir())
        .unwrap_or(standard)
        .join("clvk.icd")
}

fn check_registration(library: &Path) -> Result<String> {
    let file = registration();
    let named = std::fs::read_to_string(&file).with_context(|| file.display().to_string())?;
    let is_ours = Path::new(named.trim()).canonicalize().is_ok_and(|named| named == library);
    ensure!(is_ours, "{} names another library, {}", file.display(), named.trim());
    Ok(file.display().to_string())
}

fn check_loader() -> Result<String> {
    let platforms = OpenCl::open(ICD_LOADER)?.platforms().with_context(|| format!("{ICD_LOADER} lists no platform"))?;
    let names: Vec<_> = platforms.into_iter().map(|platform| platform.name).collect();
    ensure!(names.iter().any(|name| name == PLATFORM_NAME), "{ICD_LOADER} lists only {}", names.join(", "));
    Ok(format!("{ICD_LOADER} lists {}", names.join(", ")))
}
