//! What the library decides from the reports of real drivers, which `tests/vulkan/reports/` holds.

use std::path::Path;

use clvk_compiler_bridge::{Addressing, GpuFamily, Workarounds};

use super::*;
use crate::settings::Loaded;

const RECORDED: [&str; 7] = ["adreno610", "adreno740", "amd", "intel", "mali-g52", "mali-g610", "rpi4"];

fn recorded(gpu: &str) -> String {
    std::fs::read_to_string(format!("{}/../tests/vulkan/reports/{gpu}.txt", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// A later line overrides an earlier one.
fn read(report: &str) -> (Offer, Features, Properties) {
    let (mut features, mut properties, mut extensions) = (Features::default(), Properties::default(), "");
    for (name, value) in report.lines().filter_map(|line| line.split_once(" = ")) {
        match record::fields(&mut features, &mut properties).into_iter().find(|field| field.0 == name) {
            Some((_, field)) => field.read(value),
            None if name == "extensions" => extensions = value,
            None => panic!("no answer is called {name}"),
        }
    }
    let version = without_patch(properties.core.api_version).min(vk::API_VERSION_1_3);
    let offer = Offer::new(version, |name| extensions.split(' ').any(|listed| listed.as_bytes() == name.to_bytes()));
    (offer, features, properties)
}

/// For a recorded GPU with 4 GiB of memory, whose report is followed by `changes`.
fn decide(gpu: &str, changes: &str, settings: &str) -> Capabilities {
    let mut loaded = Loaded::default();
    loaded.read(Path::new("clvk.conf"), settings.as_bytes()).unwrap();
    assert_eq!(loaded.problems, [""; 0]);
    let (offer, mut features, mut properties) = read(&(recorded(gpu) + changes));
    withhold::withhold(loaded.settings.disable.features, &mut features, &mut properties);
    let mut memory = vk::PhysicalDeviceMemoryProperties { memory_heap_count: 1, ..Default::default() };
    memory.memory_heaps[0] = vk::MemoryHeap { size: 4 << 30, flags: vk::MemoryHeapFlags::DEVICE_LOCAL };
    let report =
        DriverReport { offer: &offer, features: &features, properties: &properties, settings: &loaded.settings };
    report.capabilities(&memory, 64)
}

fn usual(gpu: &str) -> Capabilities {
    decide(gpu, "", "")
}

/// The lines of another driver, with a version that is packed as most pack it.
fn driver(vendor: u32, id: vk::DriverId, (major, minor): (u32, u32)) -> String {
    let (id, version) = (id.as_raw(), vk::make_api_version(0, 0, minor, 0) | major << 22);
    format!("vendor_id = {vendor}\ndriver_id = {id}\ndriver_version = {version}\ndriver_info = \n")
}

#[test]
fn a_report_is_written_as_it_was_read() {
    for report in RECORDED.map(recorded) {
        let (offer, features, properties) = read(&report);
        assert_eq!(record::write(&offer, features, properties), report);
    }
}

#[test]
fn each_gpu_gets_its_family_and_a_plausible_size() {
    use GpuFamily::*;
    let found = RECORDED.map(usual).map(|device| (device.identity.family, device.model.compute_units));
    assert_eq!(found, [(Adreno, 2), (Adreno, 6), (Amd, 80), (Intel, 80), (Mali, 4), (Mali, 4), (VideoCore, 8)]);
    assert_eq!(decide("mali-g52", "device_name = Mali-G76 MP12", "").model.compute_units, 12);
    assert_eq!(decide("adreno740", "device_name = Adreno (TM) 830", "").model.compute_units, 12);
    assert_eq!(decide("amd", "", "max_compute_units = 3").model.compute_units, 3);
}

#[test]
fn a_vulkan_1_0_driver_keeps_its_extensions() {
    let [adreno, mali] = ["adreno610", "mali-g52"].map(|gpu| usual(gpu).target);
    assert!(adreno.float16.is_some() && adreno.int8 && adreno.integer_dot_product);
    assert!(mali.storage8 && mali.storage16 && mali.float32.has_fma_instruction);
    assert_eq!((mali.addressing, mali.spirv_minor_version, mali.memory_model), (Addressing::Bound, 0, false));

    let (offer, ..) = read(&recorded("mali-g52"));
    // SAFETY: the names are those of our table of extensions.
    let enabled: Vec<_> =
        offer.names_to_enable().iter().map(|&name| unsafe { std::ffi::CStr::from_ptr(name) }).collect();
    assert!(enabled.contains(&c"VK_KHR_storage_buffer_storage_class") && enabled.contains(&c"VK_KHR_8bit_storage"));
    assert!(!enabled.contains(&c"VK_KHR_external_memory_fd"), "it builds on Vulkan 1.1");
}

#[test]
fn fma_is_trusted_only_with_the_extension_or_a_probe() {
    assert!(usual("mali-g610").target.float32.fused_fma);
    let without = decide("mali-g610", "shader_fma_float32 = 0", "").target;
    assert!(!without.float32.fused_fma && without.fma_probe.is_some());
    assert!(!decide("mali-g610", "", "disable = fused_fma").target.fuses_fma(32));
}

#[test]
fn faults_follow_the_driver_and_its_version() {
    use vk::DriverId as Driver;
    let has = |gpu, driver: &str, fault| decide(gpu, driver, "").target.faults.faults().contains(&fault);
    for (gpu, vendor, id, last_faulty, first_sound, fault) in [
        ("adreno740", report::QUALCOMM, Driver::QUALCOMM_PROPRIETARY, (512, 828), (512, 829), "miscompiles_new_spirv"),
        ("amd", report::NVIDIA, Driver::NVIDIA_PROPRIETARY, (520, 0), (525, 0), "miscompiles_new_spirv"),
        ("amd", report::AMD, Driver::MESA_RADV, (25, 2), (25, 3), "mishandles_float_signs"),
        ("amd", 0x144d, Driver::SAMSUNG_PROPRIETARY, (24, 9), (25, 0), "miscompares_with_zero"),
    ] {
        let found = [last_faulty, first_sound].map(|version| has(gpu, &driver(vendor, id, version), fault));
        assert_eq!(found, [true, false], "{fault}");
    }
    let arms_own = decide("mali-g610", &driver(report::ARM, Driver::ARM_PROPRIETARY, (49, 0)), "").target;
    assert_eq!((arms_own.spirv_minor_version, usual("mali-g610").target.spirv_minor_version), (3, 5));
    assert!(has("mali-g52", "driver_id = 0", "outruns_device_loss") && !has("mali-g52", "", "outruns_device_loss"));

    let ranges = ["mali-g52", "mali-g610"].map(|gpu| decide(gpu, "max_storage_buffer_range = 4294967295", ""));
    assert_eq!(ranges.map(|device| device.max_storage_range >> 20), [256, 1024]);
}

#[test]
fn only_turnip_on_an_older_adreno_is_kept_from_its_texture_unit() {
    let marks = |gpu, changes: &str| decide(gpu, changes, "").target.tuning.marks_read_only;
    let qualcomms_own = driver(report::QUALCOMM, vk::DriverId::QUALCOMM_PROPRIETARY, (512, 0));
    assert!(!marks("adreno610", "") && !marks("adreno610", "device_name = Turnip Adreno (TM) 702"));
    assert!(marks("adreno740", "") && marks("mali-g52", "") && marks("adreno610", &qualcomms_own));
}

#[test]
fn the_user_can_change_any_workaround() {
    for &(name, fault) in Workarounds::TABLE {
        let has = |sign| {
            decide("adreno740", "", &format!("workarounds = {sign}{name}")).target.faults.faults().contains(&name)
        };
        assert_eq!([has('+'), has('-')], [true, false]);
        assert!(include_str!("../../../../docs/drivers.md").contains(&format!("| `{name}` | {fault} |")), "{name}");
    }
}

#[test]
fn another_identity_changes_neither_safety_nor_speed() {
    let (own, posing) = (usual("mali-g610"), decide("mali-g610", "", "present_as = Intel"));
    assert_eq!((&*own.presented.name, own.presented.vendor_id), ("Mali-G610 MC4", report::ARM));
    assert_eq!((&*posing.presented.name, posing.target.presented_family), ("Intel(R) Graphics", GpuFamily::Intel));
    assert_eq!((own.target.faults, own.target.tuning), (posing.target.faults, posing.target.tuning));
    assert_eq!(["amd", "intel"].map(|gpu| usual(gpu).presented.vendor_id), [0x1_0000; 2]);
}

#[test]
fn a_phone_reports_opencl_3_0_unless_asked() {
    assert_eq!(["adreno740", "mali-g610", "amd"].map(|gpu| usual(gpu).target.opencl_version), [300, 300, 310]);
    let asked = ["adreno740", "adreno610"].map(|gpu| decide(gpu, "", "opencl_version = 3.1").target.opencl_version);
    assert_eq!(asked, [310, 300]);
}

#[test]
fn a_disabled_feature_is_absent() {
    let target = decide("amd", "", "disable = device_addresses, int64, subgroups, storage8, unroll").target;
    assert_eq!((target.addressing, target.subgroups), (Addressing::Bound, None));
    assert!(!target.int64 && !target.int64_atomics && !target.storage8 && target.storage16);
    assert!(!target.tuning.allows(clvk_compiler_bridge::Optimisations::UNROLL));
}
