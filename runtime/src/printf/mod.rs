//! Turns the records that a kernel's `printf` calls left into text on the host's standard output.

mod conversion;
mod float;

use std::io::Write;
use std::sync::Arc;

use clvk_compiler_bridge::PrintfArgument;

use conversion::{Conversion, Operand};

/// Takes the text of each launch that prints any.
pub type Printer = Arc<dyn Fn(&[u8]) + Send + Sync>;

pub(crate) fn to_stdout(text: &[u8]) {
    // An Android app's standard output goes nowhere.
    if cfg!(target_os = "android") {
        log::info!("printf: {}", String::from_utf8_lossy(text).trim_end());
    }
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    // SAFETY: `stdout` is C's own stream, and `text` is valid for its length. Going through the stream keeps the
    // kernel's text in order with the application's.
    unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
        libc::fflush(stdout);
    }
}

/// The program's data, which holds every string literal.
pub struct Strings<'a> {
    pub data: &'a [u8],
    pub address: u64,
}

impl Strings<'_> {
    fn at(&self, pointer: u64) -> Option<&[u8]> {
        let rest = self.data.get(usize::try_from(pointer.checked_sub(self.address)?).ok()?..)?;
        rest.split(|&byte| byte == 0).next()
    }
}

/// The text of one launch's records. `lost` says that more did not fit.
pub fn render(sites: &[Vec<PrintfArgument>], mut records: &[u32], lost: bool, strings: &Strings) -> Vec<u8> {
    const NOTICE: &str = "the printf buffer is full and output was lost; raise CLVK_PRINTF_BUFFER_SIZE";
    let mut text = Vec::new();
    while let Some(operands) = take_record(&mut records, sites) {
        render_call(&mut text, &operands, strings);
    }
    if lost {
        // The application asked for this output, so its loss is reported in the same place.
        log::error!("{NOTICE}");
        let _ = writeln!(text, "\n[clvk-rs: {NOTICE}]");
    }
    text
}

fn take_record<'a>(words: &mut &'a [u32], sites: &[Vec<PrintfArgument>]) -> Option<Vec<Operand<'a>>> {
    let site = sites.get(*words.split_off_first()? as usize)?;
    site.iter().map(|&argument| Operand::take(argument, words)).collect()
}

fn render_call(text: &mut Vec<u8>, operands: &[Operand], strings: &Strings) {
    let mut operands = operands.iter();
    let Some(mut format) = operands.next().and_then(|format| strings.at(format.first_lane())) else {
        return log::error!("printf: the format is not a string literal or constant array of the program");
    };
    while let Some(percent) = format.iter().position(|&byte| byte == b'%') {
        text.extend(&format[..percent]);
        format = &format[percent + 1..];
        if let Some(rest) = format.strip_prefix(b"%") {
            text.push(b'%');
            format = rest;
        } else if let Some((conversion, rest)) = Conversion::parse(format, &mut operands)
            && let Some(operand) = operands.next()
        {
            conversion.write(text, operand, strings);
            format = rest;
        } else {
            log::warn!("printf: a conversion is malformed or has no argument, and is printed as written");
            text.push(b'%');
        }
    }
    text.extend(format);
}

#[cfg(test)]
mod tests;
