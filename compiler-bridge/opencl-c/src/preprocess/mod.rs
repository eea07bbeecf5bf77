//! The C preprocessor.

use std::path::Path;
use std::sync::Arc;

use crate::session::Session;
use crate::token::Token;

#[derive(Default)]
pub(crate) struct Macros;

/// Everything outside the source that a build can observe, so that the caller can record it and play it back.
pub trait Host {
    /// `Ok(None)` if no such file exists.
    fn read(&mut self, path: &Path) -> Result<Option<Arc<[u8]>>, String>;
    /// Seconds since 1970, for `__DATE__` and `__TIME__`.
    fn now(&mut self) -> i64;
}

pub struct Input<'a> {
    pub text: Arc<[u8]>,
    /// Names and texts, found before any file.
    pub headers: &'a [(String, Arc<[u8]>)],
    pub host: &'a mut dyn Host,
}

impl Session {
    /// Defines a macro that only the built-in library sees.
    pub fn define_for_library(&mut self, _name: &str, _body: &str) {}

    /// A piece of the built-in library. It sees the predefined macros and those of earlier pieces, never the user's.
    pub fn preprocess_library(&mut self, _name: &str, _text: &str) -> Vec<Token> {
        _ = &self.library_macros;
        Vec::new()
    }

    pub fn preprocess(&mut self, _input: Input) -> Vec<Token> {
        Vec::new()
    }
}
