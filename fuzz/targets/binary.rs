//! Program binaries: as they are, and with the checksum mended so that the contents are read.
#![no_main]

use clvk_fuzz::Circumstances;

const HEADER_BYTES: usize = 12;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((bytes, on)) = Circumstances::split_off(input) else { return };
    _ = on.compiler.load_binary(bytes);
    if let Some(body) = bytes.get(HEADER_BYTES + blake3::OUT_LEN..) {
        _ = on
            .exercise(on.compiler.load_binary(&[&bytes[..HEADER_BYTES], blake3::hash(body).as_bytes(), body].concat()));
    }
});
