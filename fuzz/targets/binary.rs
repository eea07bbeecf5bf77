//! Program binaries: as they are, and with the checksum mended so that the contents are read.
#![no_main]

const HEADER_BYTES: usize = 12;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let compiler = clvk_fuzz::compiler_for(bytes);
    _ = compiler.load_binary(bytes);
    if let Some(body) = bytes.get(HEADER_BYTES + blake3::OUT_LEN..) {
        let mended = [&bytes[..HEADER_BYTES], blake3::hash(body).as_bytes(), body].concat();
        clvk_fuzz::exercise(compiler, compiler.load_binary(&mended));
    }
});
