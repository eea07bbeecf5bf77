//! A `printf` format, with arguments of any type and value.
#![no_main]

use clvk_compiler_bridge::PrintfArgument::{Float, Integer, Pointer};
use clvk_runtime::printf::{Strings, render};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // A line of format, then a byte for each argument's type, a line end, and the values.
    let mut parts = input.splitn(3, |&byte| byte == b'\n');
    let [format, types, values] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let arguments = types.iter().take(8).map(|&byte| {
        let (bytes, lanes) = (1 << (byte & 3), [1, 1, 1, 2, 3, 4, 8, 16][usize::from(byte >> 2 & 7)]);
        match byte >> 5 & 3 {
            0 => Pointer,
            1 if bytes > 1 => Float { bytes, lanes },
            _ => Integer { bytes, lanes },
        }
    });
    let site = [Pointer].into_iter().chain(arguments).collect();
    let values = values.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
    // The site's number and the format's address come first. What is left over is read as more records.
    let records: Vec<_> = [0; 3].into_iter().chain(values).chain([u32::MAX; 8 * 32]).take(3 + 8 * 32).collect();
    let text = render(&[site], &records, false, &Strings { data: format, address: 0 });
    assert!(text.starts_with(format.split(|byte| b"%\0".contains(byte)).next().unwrap()));
});
