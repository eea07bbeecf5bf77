//! `clGetDeviceInfo`. Each function answers the queries of one topic, and passes the rest to the next.

use std::collections::BTreeMap;
use std::ffi::CString;

use clvk_compiler_bridge::language::{self, Named};
use clvk_compiler_bridge::{FloatSupport, GpuFamily};
use runtime::settings::OpenClVersion;

use super::extensions;
use crate::api::external::{MEMORY_HANDLES, SEMAPHORE_HANDLES};
use crate::api::prelude::*;
use crate::api::{HOST_QUEUE_PROPERTIES, UPDATABLE_FIELDS, platform};

/// Arguments that do not fit in push constants go to a uniform buffer, which holds at least 16 KiB.
const MAX_PARAMETER_BYTES: usize = 4096;
/// Constant buffers are ordinary buffers here. These bounds keep applications that fill the limit quick.
const MAX_CONSTANT_BUFFER_BYTES: u64 = 64 << 20;
const MAX_CONSTANT_ARGUMENTS: u32 = 16;
const MAX_GLOBAL_VARIABLE_BYTES: usize = 1 << 20;

#[entry_point(clGetDeviceInfo)]
fn get_device_info(device: Handle<Device>, name: cl_device_info, info: Info) -> Result {
    identity(device.get()?, name, info)
}

fn identity(device: &Device, name: cl_device_info, info: Info) -> Result {
    let runtime::Capabilities { identity, presented, .. } = device.capabilities();
    match name {
        CL_DEVICE_TYPE => info.ulong(device.device_type()),
        CL_DEVICE_NAME => info.text(&presented.name),
        CL_DEVICE_VENDOR => info.text(presented.vendor.unwrap_or(platform::VENDOR)),
        CL_DEVICE_VENDOR_ID => info.uint(presented.vendor_id),
        // Programs look here for the version of Qualcomm's compiler, and take none for one too old to build their kernels.
        CL_DRIVER_VERSION if device.target().presented_family == GpuFamily::Adreno => {
            info.text(concat!(env!("CARGO_PKG_VERSION"), " in place of Compiler E031.47.00.00"))
        }
        CL_DRIVER_VERSION => info.text(env!("CARGO_PKG_VERSION")),
        CL_DEVICE_PROFILE => info.text(platform::PROFILE),
        CL_DEVICE_VERSION => info.text(device.version_text()),
        CL_DEVICE_NUMERIC_VERSION => info.uint(device.version.packed()),
        // The specification's form for a device that has not been submitted for conformance.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => info.text("v0000-01-01-00"),
        CL_DEVICE_PLATFORM => info.handle(device.platform()),
        CL_DEVICE_EXTENSIONS => info.text(extensions::names(&device.extensions)),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => info.list(&extensions::with_versions(&device.extensions)),
        CL_DEVICE_AVAILABLE | CL_DEVICE_ENDIAN_LITTLE | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => info.bool(true),
        CL_DEVICE_REFERENCE_COUNT => info.uint(1),
        CL_DEVICE_UUID if let Some(uuid) = identity.device_uuid => info.list(&uuid),
        CL_DRIVER_UUID if let Some(uuid) = identity.driver_uuid => info.list(&uuid),
        CL_DEVICE_LUID_VALID => info.bool(false),
        CL_DEVICE_LUID => info.list(&[0_u8; CL_LUID_SIZE as usize]),
        CL_DEVICE_NODE_MASK => info.uint(0),
        CL_DEVICE_PCI_BUS_INFO_KHR if let Some(pci) = identity.pci_address => {
            info.list::<cl_uint>(&[pci.domain, pci.bus, pci.device, pci.function])
        }
        _ => execution(device, name, info),
    }
}

fn execution(device: &Device, name: cl_device_info, info: Info) -> Result {
    let capabilities = device.capabilities();
    match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => info.uint(capabilities.model.compute_units),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => info.uint(capabilities.model.megahertz),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => info.uint(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => info.list(&capabilities.max_work_item_sizes.map(|size| size as usize)),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => info.size(capabilities.max_work_group_size as usize),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => info.size(capabilities.simd_width as usize),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => {
            info.uint(capabilities.max_work_group_size.div_ceil(device.target().subgroup_size()))
        }
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => info.bool(device.target().has_independent_subgroups()),
        CL_DEVICE_SUB_GROUP_SIZES_INTEL => info.list(&[8usize, 16, 32]),
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => info.bool(true),
        CL_DEVICE_MAX_PARAMETER_SIZE => info.size(MAX_PARAMETER_BYTES),
        CL_DEVICE_EXECUTION_CAPABILITIES => info.ulong(CL_EXEC_KERNEL),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => info.ulong(HOST_QUEUE_PROPERTIES),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => info.size(capabilities.timestamp_period.unwrap_or(1.0).ceil() as usize),
        CL_DEVICE_PRINTF_BUFFER_SIZE => info.size(runtime::settings::get().printf_buffer_size.get() as usize),
        _ => memory(device, name, info),
    }
}

fn memory(device: &Device, name: cl_device_info, info: Info) -> Result {
    let capabilities = device.capabilities();
    match name {
        CL_DEVICE_ADDRESS_BITS => info.uint(device.target().address_bits()),
        CL_DEVICE_GLOBAL_MEM_SIZE => info.ulong(capabilities.memory_bytes),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => info.ulong(capabilities.max_allocation_bytes),
        CL_DEVICE_HOST_UNIFIED_MEMORY => info.bool(capabilities.unified_memory),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => info.uint(capabilities.buffer_alignment * 8),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => info.uint(size_of::<[cl_long; 16]>() as u32),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => info.uint(CL_READ_WRITE_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => info.ulong(capabilities.model.cache_bytes),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => info.uint(64),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => info.bool(false),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => {
            info.ulong(MAX_CONSTANT_BUFFER_BYTES.min(capabilities.max_allocation_bytes))
        }
        CL_DEVICE_MAX_CONSTANT_ARGS => info.uint(MAX_CONSTANT_ARGUMENTS),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            info.size(MAX_GLOBAL_VARIABLE_BYTES)
        }
        CL_DEVICE_LOCAL_MEM_TYPE => {
            info.uint(if capabilities.has_dedicated_local_memory { CL_LOCAL } else { CL_GLOBAL })
        }
        CL_DEVICE_LOCAL_MEM_SIZE => info.ulong(device.target().offered_local_bytes().into()),
        CL_DEVICE_SVM_CAPABILITIES => {
            info.ulong(when(capabilities.shared_virtual_memory, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER))
        }
        CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL => info.ulong(device.usm_capabilities(runtime::Residence::Device)?),
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL | CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL => {
            info.ulong(device.usm_capabilities(runtime::Residence::Host)?)
        }
        CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL | CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => {
            info.ulong(0)
        }
        // Zero means a type's natural alignment.
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => info.uint(0),
        _ => images(device, name, info),
    }
}

fn images(device: &Device, name: cl_device_info, info: Info) -> Result {
    let limits = &device.capabilities().images;
    match name {
        CL_DEVICE_IMAGE_SUPPORT => info.bool(true),
        CL_DEVICE_MAX_READ_IMAGE_ARGS => info.uint(limits.max_sampled),
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => info.uint(limits.max_storage),
        CL_DEVICE_MAX_SAMPLERS => info.uint(limits.max_samplers),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => info.size(limits.max_size_2d),
        CL_DEVICE_IMAGE3D_MAX_WIDTH | CL_DEVICE_IMAGE3D_MAX_HEIGHT | CL_DEVICE_IMAGE3D_MAX_DEPTH => {
            info.size(limits.max_size_3d)
        }
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => info.size(limits.max_buffer_texels),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => info.size(limits.max_array_size),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => {
            info.uint(device.offers("cl_khr_image2d_from_buffer").into())
        }
        _ => arithmetic(device, name, info),
    }
}

fn when(condition: bool, bits: cl_bitfield) -> cl_bitfield {
    if condition { bits } else { 0 }
}

fn float_configuration(support: FloatSupport) -> cl_device_fp_config {
    CL_FP_ROUND_TO_NEAREST
        | CL_FP_INF_NAN
        | when(support.fused_fma, CL_FP_FMA)
        | when(support.preserves_denormals, CL_FP_DENORM)
}

fn arithmetic(device: &Device, name: cl_device_info, info: Info) -> Result {
    // `cl_ext_float_atomics`, which the bindings lack.
    const SINGLE_FP_ATOMIC_CAPABILITIES: cl_device_info = 0x4231;
    const DOUBLE_FP_ATOMIC_CAPABILITIES: cl_device_info = 0x4232;
    const HALF_FP_ATOMIC_CAPABILITIES: cl_device_info = 0x4233;
    const DOUBLE_CONFIGURATION: cl_device_fp_config =
        CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_INF_NAN | CL_FP_DENORM | CL_FP_FMA;
    let target = device.target();
    match name {
        // Vulkan drivers split vectors into scalars.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => info.uint(1),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            info.uint(target.lists_doubles().into())
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
            info.uint(target.lists_halves().into())
        }
        CL_DEVICE_HALF_FP_CONFIG => {
            let emulated = FloatSupport { preserves_denormals: true, ..FloatSupport::default() };
            info.ulong(when(target.lists_halves(), float_configuration(target.float16.unwrap_or(emulated))))
        }
        CL_DEVICE_SINGLE_FP_CONFIG => {
            info.ulong(float_configuration(target.float32) | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
        }
        CL_DEVICE_DOUBLE_FP_CONFIG => info.ulong(when(target.lists_doubles(), DOUBLE_CONFIGURATION)),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => info.ulong(atomic_capabilities(device)),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
            info.ulong(atomic_capabilities(device) | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM)
        }
        HALF_FP_ATOMIC_CAPABILITIES => info.ulong(float_atomic_capabilities(device, 16)),
        SINGLE_FP_ATOMIC_CAPABILITIES => info.ulong(float_atomic_capabilities(device, 32)),
        DOUBLE_FP_ATOMIC_CAPABILITIES => info.ulong(float_atomic_capabilities(device, 64)),
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => info.ulong(feature_bits(
            device,
            &[
                ("__opencl_c_integer_dot_product_input_4x8bit", CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT),
                (
                    "__opencl_c_integer_dot_product_input_4x8bit_packed",
                    CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED,
                ),
            ],
        )),
        // Signed, unsigned and mixed, then the same with saturation.
        #[allow(non_upper_case_globals)]
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
        | CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => {
            info.list(&[target.integer_dot_product, false].map(|is_fast| [cl_bool::from(is_fast); 3]))
        }
        _ => languages(device, name, info),
    }
}

fn has_feature(device: &Device, feature: &str) -> bool {
    language::optional_features(device.target()).any(|offered| offered.name == feature)
}

/// The bits of those OpenCL C features that the device has.
fn feature_bits(device: &Device, bits: &[(&str, cl_bitfield)]) -> cl_bitfield {
    bits.iter().map(|&(feature, bit)| when(has_feature(device, feature), bit)).sum()
}

fn atomic_capabilities(device: &Device) -> cl_device_atomic_capabilities {
    let optional = [
        ("__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL),
        ("__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST),
        ("__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE),
        ("__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES),
    ];
    CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | feature_bits(device, &optional)
}

fn float_atomic_capabilities(device: &Device, width: u32) -> cl_bitfield {
    let mut bits = 0;
    for (space, first_bit) in [("global", 0), ("local", 16)] {
        for (operation, bit) in ["load_store", "add", "min_max"].into_iter().zip(first_bit..) {
            bits |=
                when(has_feature(device, &format!("__opencl_c_ext_fp{width}_{space}_atomic_{operation}")), 1 << bit);
        }
    }
    bits
}

fn languages(device: &Device, name: cl_device_info, info: Info) -> Result {
    match name {
        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => info.bool(true),
        CL_DEVICE_OPENCL_C_VERSION => info.text(format!("OpenCL C {} {}", default_language(device), platform::NAME)),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            let all = language::VERSIONS.iter().map(|version| OpenClVersion::new(version.major(), version.minor()));
            let named = |version: OpenClVersion| Named { name: "OpenCL C", version: [version.major, version.minor, 0] };
            let offered: Vec<_> = all.filter(|&version| version <= device.version).map(named).collect();
            info.list(&extensions::with_versions(&offered))
        }
        CL_DEVICE_OPENCL_C_FEATURES => {
            info.list(&extensions::with_versions(&language::optional_features(device.target()).collect::<Vec<_>>()))
        }
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => info.bool(has_feature(device, "__opencl_c_generic_address_space")),
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
            info.bool(has_feature(device, "__opencl_c_work_group_collective_functions"))
        }
        CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR => info.ulong(feature_bits(
            device,
            &[
                ("__opencl_c_kernel_clock_scope_device", CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR),
                ("__opencl_c_kernel_clock_scope_work_group", CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR),
                ("__opencl_c_kernel_clock_scope_sub_group", CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR),
            ],
        )),
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => info.uint(default_language(device).packed()),
        CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT if let Some([major, minor]) = language::cxx_version() => {
            info.uint(make_version(major, minor, 0))
        }
        _ => spirv(device, name, info),
    }
}

/// What a program with no `-cl-std` is compiled as.
fn default_language(device: &Device) -> OpenClVersion {
    device.version.min(OpenClVersion::new(1, 2))
}

/// C strings that stay valid for ever, as the queries of `cl_khr_spirv_queries` require.
fn lasting_strings(names: impl IntoIterator<Item = &'static str>) -> Vec<*const c_char> {
    static STRINGS: Mutex<BTreeMap<&str, CString>> = Mutex::new(BTreeMap::new());
    let mut strings = STRINGS.lock();
    names
        .into_iter()
        .map(|name| strings.entry(name).or_insert_with(|| CString::new(name).unwrap_or_default()).as_ptr())
        .collect()
}

fn spirv(device: &Device, name: cl_device_info, info: Info) -> Result {
    let minors = language::SPIRV_MINOR_VERSIONS.filter(|_| device.offers("cl_khr_il_program"));
    match name {
        CL_DEVICE_IL_VERSION => {
            info.text(minors.map(|minor| format!("SPIR-V_1.{minor}")).collect::<Vec<_>>().join(" "))
        }
        CL_DEVICE_ILS_WITH_VERSION => {
            let versions: Vec<_> = minors.map(|minor| Named { name: "SPIR-V", version: [1, minor, 0] }).collect();
            info.list(&extensions::with_versions(&versions))
        }
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => info.list(&lasting_strings(language::SPIRV_INSTRUCTION_SETS)),
        CL_DEVICE_SPIRV_EXTENSIONS => info.list(&lasting_strings(language::spirv_extensions(device.target()))),
        CL_DEVICE_SPIRV_CAPABILITIES => info.list(&language::spirv_capabilities(device.target()).collect::<Vec<_>>()),
        _ => host_extensions(device, name, info),
    }
}

pub fn host_extensions(device: &Device, name: cl_device_info, info: Info) -> Result {
    let capabilities = device.capabilities();
    match name {
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => info
            .ulong(CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR | CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR),
        CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => info.ulong(HOST_QUEUE_PROPERTIES),
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => info.ulong(0),
        CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR => info.ulong(UPDATABLE_FIELDS),
        CL_DEVICE_SEMAPHORE_TYPES_KHR => info.uint(CL_SEMAPHORE_TYPE_BINARY_KHR),
        CL_DEVICE_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR => {
            info.list(&SEMAPHORE_HANDLES.numbers(&capabilities.semaphore_imports))
        }
        CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR => {
            info.list(&SEMAPHORE_HANDLES.numbers(&capabilities.semaphore_exports))
        }
        CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR => {
            info.list(&MEMORY_HANDLES.numbers(&capabilities.memory_imports))
        }
        CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR => {
            let mut kinds = capabilities.memory_imports.clone();
            kinds.retain(|&kind| kind != runtime::HandleKind::HardwareBuffer);
            info.list(&MEMORY_HANDLES.numbers(&kinds))
        }
        _ => absent_features(name, info),
    }
}

/// Partitions, built-in kernels, pipes and device-side queues.
fn absent_features(name: cl_device_info, info: Info) -> Result {
    match name {
        CL_DEVICE_PARENT_DEVICE => info.optional_handle::<Device>(None),
        CL_DEVICE_PARTITION_PROPERTIES | CL_DEVICE_PARTITION_TYPE => info.list::<cl_device_partition_property>(&[0]),
        CL_DEVICE_BUILT_IN_KERNELS => info.text(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => info.list::<cl_name_version>(&[]),
        CL_DEVICE_PIPE_SUPPORT => info.bool(false),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN
        | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => info.ulong(0),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS
        | CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE => info.uint(0),
        _ => info.unknown(name),
    }
}
