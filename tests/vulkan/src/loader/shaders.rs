//! Every SPIR-V module is validated before the driver sees it.

use ash::vk;
use spirv_tools::TargetEnv;
use spirv_tools::val::Validator;

use super::{bad_compiler, faults, instance, real};
use crate::{array, misuse, profile};

fn validate(words: &[u32]) {
    let profile = profile::current();
    let environment = match vk::api_version_minor(profile.loader_version.min(profile.device_version)) {
        0 => TargetEnv::Vulkan_1_0,
        1 => TargetEnv::Vulkan_1_1,
        2 => TargetEnv::Vulkan_1_2,
        _ => TargetEnv::Vulkan_1_3,
    };
    if let Err(error) = spirv_tools::val::create(Some(environment)).validate(words, None) {
        let path = std::env::temp_dir().join(format!("clvk-invalid-{}.spv", std::process::id()));
        std::fs::write(&path, spirv_tools::binary::from_binary(words)).expect("saving the module");
        misuse(format_args!("{} is not valid for {environment}: {error}", path.display()));
    }
}

pub unsafe extern "system" fn create(
    device: vk::Device,
    info: *const vk::ShaderModuleCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    module: *mut vk::ShaderModule,
) -> vk::Result {
    const NAME: &str = "vkCreateShaderModule";
    // SAFETY: the caller's description holds `code_size` bytes of code.
    let (info, words) = unsafe { (*info, array((*info).p_code, ((*info).code_size / 4) as u32)) };
    if instance::validating() {
        validate(words);
    }
    let words = match bad_compiler::compile(words) {
        Ok(words) => words,
        Err(failure) => return failure,
    };
    // SAFETY: the caller's arguments, passed on.
    faults::unless_failing(NAME, || unsafe {
        real::<vk::PFN_vkCreateShaderModule>(NAME)(device, &info.code(&words), allocator, module)
    })
}
