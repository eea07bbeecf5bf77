//! The format of the self-checking kernels under tests/kernels, which the test harness and `clvk test` both run.
//! docs/testing.md describes it. The files are the project's own, so a malformed one is a panic.
#![forbid(unsafe_code)]

mod directives;
mod range;
mod values;

pub use directives::{Argument, Directives, Launch};
pub use range::Range;
pub use values::Element;

/// The macros that go in front of every file.
pub const PRELUDE: &str = include_str!("prelude.h");

/// The size of the zeroed buffer that a kernel takes as `CHECKS`.
pub const CHECKS_BYTES: usize = 12;

impl Launch {
    /// Judges a finished launch by its `CHECKS` buffer, if it took one, and by the arguments that `read` gives by index.
    pub fn verify(&self, checks: Option<&[u8]>, mut read: impl FnMut(usize) -> Vec<u8>) -> Result<(), String> {
        let kernel = &self.kernel;
        let mut checked = !self.prints.is_empty();
        if let Some(checks) = checks {
            let [reached, failed_line] = [1, 2].map(|word| u32::from_le_bytes(checks.as_chunks().0[word]));
            if failed_line != 0 {
                return Err(format!("{kernel}: the CHECK on line {failed_line} failed"));
            }
            checked |= reached == 1;
        }
        for (index, argument) in self.arguments.iter().enumerate() {
            if let Argument::Buffer { element, expected: Some(expected), .. } = argument {
                if let Some(difference) = element.first_difference(&read(index), expected) {
                    return Err(format!("{kernel}: argument {index}{difference}"));
                }
                checked = true;
            }
        }
        if checked { Ok(()) } else { Err(format!("{kernel} reached no CHECK and has no expected output")) }
    }
}
