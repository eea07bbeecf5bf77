//! Build and link options, and the macros that they define.
#![no_main]

use clvk_compiler_bridge::Target;
use clvk_opencl_c::options::{LinkOptions, Options};
use clvk_opencl_c::preprocess::{Input, NoHost};
use clvk_opencl_c::session::Session;

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = LinkOptions::parse(text);
    if let Ok(options) = Options::parse(text) {
        let mut session = Session::new(options, Target::default());
        session.preprocess(Input { text: b"A B(1) C(2, 3)\n#include <D>"[..].into(), headers: &[], host: &mut NoHost });
        session.log();
    }
});
