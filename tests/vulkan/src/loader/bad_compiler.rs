//! A driver whose compiler fails on modules with one SPIR-V capability, for `clvk test` to find.
//!
//! `TEST_VULKAN_BAD_COMPILER` is `wrong`, `crash` or `hang`, then a colon and the capability's number.

use std::borrow::Cow;

const HEADER_WORDS: usize = 5;
const OP_CAPABILITY: u32 = 17;
const OP_SHIFT_RIGHT_LOGICAL: u32 = 194;
const OP_SHIFT_RIGHT_ARITHMETIC: u32 = 195;
const OP_U_CONVERT: u32 = 113;
const OP_S_CONVERT: u32 = 114;

/// The module as the driver takes it. `wrong` loses signs where values are extended or shifted.
pub fn compile(words: &[u32]) -> Cow<'_, [u32]> {
    let Ok(fault) = std::env::var("TEST_VULKAN_BAD_COMPILER") else { return words.into() };
    let (kind, capability) = fault.split_once(':').expect("the fault is KIND:CAPABILITY");
    let capability: u32 = capability.parse().expect("a capability is a number");
    let next = |&start: &usize| Some(start + (words[start] >> 16) as usize).filter(|&next| next < words.len());
    let starts = || std::iter::successors(Some(HEADER_WORDS), next);
    if !starts().any(|start| words[start] & 0xffff == OP_CAPABILITY && words[start + 1] == capability) {
        return words.into();
    }
    match kind {
        "wrong" => {}
        "crash" => std::process::abort(),
        "hang" => loop {
            std::thread::park();
        },
        _ => panic!("{kind:?} is not wrong, crash or hang"),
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
    changed.into()
}
