//! The preprocessor alone. The input can include itself as `self.h`.
#![no_main]

use clvk_compiler_bridge::Target;
use clvk_opencl_c::options::Options;
use clvk_opencl_c::preprocess::{Input, NoHost};
use clvk_opencl_c::session::Session;
use clvk_opencl_c::token::TokenKind;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let mut session = Session::new(Options::default(), Target::default());
    let headers = [("self.h".into(), text.into())];
    let tokens = session.preprocess(Input { text: text.into(), headers: &headers, host: &mut NoHost });
    assert_eq!(tokens.iter().position(|token| token.kind == TokenKind::End), Some(tokens.len() - 1));
    assert!(!session.diagnostics.has_errors() || session.log().contains("error"));
});
