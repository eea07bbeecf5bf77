//! A driver whose compiler fails on modules with one SPIR-V capability, for `clvk test` to find.
//!
//! `TEST_VULKAN_BAD_COMPILER` is `wrong`, `crash`, `hang`, `refuse` or `incomplete`, then a colon and the capability's
//! number. `refuse` takes only short modules, and `incomplete` makes no pipeline at all with a cache.

use std::borrow::Cow;

use ash::vk::{self, Handle};

use super::faults;

const HEADER_WORDS: usize = 5;
const SHORT_MODULE_WORDS: usize = 1000;
const OP_CAPABILITY: u32 = 17;
const OP_SHIFT_RIGHT_LOGICAL: u32 = 194;
const OP_SHIFT_RIGHT_ARITHMETIC: u32 = 195;
const OP_U_CONVERT: u32 = 113;
const OP_S_CONVERT: u32 = 114;

fn failure(result: vk::Result) -> vk::Result {
    faults::count("bad compiler");
    result
}

pub fn create_pipeline(cache: vk::PipelineCache, call: impl FnOnce() -> vk::Result) -> vk::Result {
    let is_faulty = std::env::var("TEST_VULKAN_BAD_COMPILER").is_ok_and(|fault| fault.starts_with("incomplete:"));
    if is_faulty && !cache.is_null() { failure(vk::Result::INCOMPLETE) } else { call() }
}

/// The module as the driver takes it. `wrong` loses signs where values are extended or shifted.
pub fn compile(words: &[u32]) -> Result<Cow<'_, [u32]>, vk::Result> {
    let Ok(fault) = std::env::var("TEST_VULKAN_BAD_COMPILER") else { return Ok(words.into()) };
    let (kind, capability) = fault.split_once(':').expect("the fault is KIND:CAPABILITY");
    let capability: u32 = capability.parse().expect("a capability is a number");
    let next = |&start: &usize| Some(start + (words[start] >> 16) as usize).filter(|&next| next < words.len());
    let starts = || std::iter::successors(Some(HEADER_WORDS), next);
    if !starts().any(|start| words[start] & 0xffff == OP_CAPABILITY && words[start + 1] == capability) {
        return Ok(words.into());
    }
    match kind {
        "wrong" => {}
        "refuse" if words.len() > SHORT_MODULE_WORDS => return Err(failure(vk::Result::ERROR_UNKNOWN)),
        "refuse" | "incomplete" => return Ok(words.into()),
        "crash" => std::process::abort(),
        "hang" => loop {
            std::thread::park();
        },
        _ => panic!("{kind:?} is no kind of fault"),
    }
    let mut changed = words.to_vec();
    for start in starts() {
        let opcode = match words[start] & 0xffff {
            OP_S_CONVERT => OP_U_CONVERT,
            OP_SHIFT_RIGHT_ARITHMETIC => OP_SHIFT_RIGHT_LOGICAL,
            other => other,
        };
        changed[start] = words[start] & !0xffff | opcode;
    }
    Ok(changed.into())
}
