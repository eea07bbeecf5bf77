use std::ffi::{CStr, CString};

use PrintfArgument::{Float, Integer, Pointer};

use super::*;

const ADDRESS: u32 = 0x1000;
const INT: PrintfArgument = Integer { bytes: 4, lanes: 1 };

/// One call. The data holds "héllo" and then the format.
fn printed(format: impl AsRef<[u8]>, arguments: &[PrintfArgument], words: &[u32]) -> String {
    let data = ["héllo\0".as_bytes(), format.as_ref(), b"\0"].concat();
    let records = [&[0, ADDRESS + 7, 0], words].concat();
    let sites = [[&[Pointer], arguments].concat()];
    String::from_utf8_lossy(&render(&sites, &records, false, &Strings { data: &data, address: ADDRESS.into() })).into()
}

#[test]
fn vectors_are_separated_by_commas() {
    let floats = [1.0_f32, 2.5, -3.0].map(f32::to_bits);
    assert_eq!(printed("f=%2.2v3hlf\n", &[Float { bytes: 4, lanes: 3 }], &floats), "f=1.00,2.50,-3.00\n");
    assert_eq!(printed("%#v2hhx", &[Integer { bytes: 1, lanes: 2 }], &[0xfa, 0xfb]), "0xfa,0xfb");
    assert_eq!(printed("%v2hd", &[Integer { bytes: 2, lanes: 2 }], &[0xffff, 7]), "-1,7");
    assert_eq!(printed("%v2ld", &[Integer { bytes: 8, lanes: 2 }], &[0, 1, !0, !0]), "4294967296,-1");
    assert_eq!(printed("%.1v2hf", &[Float { bytes: 2, lanes: 2 }], &[0x3c00, 0xc100]), "1.0,-2.5");
}

#[test]
fn strings_and_characters_count_bytes() {
    let words = [ADDRESS, 0, ADDRESS, 0, 66];
    assert_eq!(printed("%7s|%-4.3s|%2c|%%s", &[Pointer, Pointer, INT], &words), " héllo|hé | B|%s");
    assert_eq!(printed("%*.*d|", &[INT; 3], &[-5_i32 as u32, 3, 7]), "007  |");
}

#[test]
fn bad_conversions_are_printed_as_written() {
    for format in ["%n", "%", "%5", "%99999999999999999999d", "%hhhd"] {
        assert_eq!(printed(format, &[INT], &[1]), format);
    }
    assert_eq!(printed("%d %d", &[INT], &[1]), "1 %d");
}

#[test]
fn a_full_buffer_keeps_whole_records_and_says_what_was_lost() {
    let records = [0, ADDRESS, 0, 5, clvk_compiler_bridge::report::END, 0];
    let text = render(&[vec![Pointer, INT]], &records, true, &Strings { data: b"%d\0", address: ADDRESS.into() });
    let text = String::from_utf8(text).unwrap();
    assert!(text.starts_with("5\n") && text.contains("CLVK_PRINTF_BUFFER_SIZE"), "{text}");
}

#[test]
fn numbers_match_the_c_library() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..50_000 {
        let letter = char::from(random.choice(*b"diouxXfFeEgGaA").unwrap());
        let is_float = "fFeEgGaA".contains(letter);
        // glibc drops the zeros that `%#g` must keep when rounding carries into a new digit.
        let flags = if "gG".contains(letter) { "-+ 0" } else { "-+ #0" };
        let flags: String = flags.chars().filter(|_| random.u8(..4) == 0).collect();
        let precision = if random.bool() { format!(".{}", random.u8(..20)) } else { String::new() };
        let length = if is_float { "" } else { random.choice(["hh", "h", "ll"]).unwrap() };
        let format = format!("%{flags}{}{precision}{length}{letter}", random.u8(1..24));
        let integer = random.i64(..) >> random.u8(..64);
        let ordinary = integer as f64 / f64::from(1 << random.u8(..30));
        let special = random.choice([0.0, -0.0, 5e-324, 9.9999995, f64::INFINITY, f64::NAN]).unwrap();
        let float = if random.u8(..20) == 0 { special } else { ordinary };
        let (mut expected, c_format) = ([0_u8; 128], CString::new(&*format).unwrap());
        let (out, size) = (expected.as_mut_ptr().cast(), expected.len());
        // SAFETY: each format has one conversion, of the type that is passed, and `out` has `size` bytes.
        unsafe {
            match length {
                "" => libc::snprintf(out, size, c_format.as_ptr(), float),
                "ll" => libc::snprintf(out, size, c_format.as_ptr(), integer),
                _ => libc::snprintf(out, size, c_format.as_ptr(), integer as i32),
            }
        };
        let (argument, bits) = match is_float {
            true => (Float { bytes: 8, lanes: 1 }, float.to_bits()),
            false => (Integer { bytes: 8, lanes: 1 }, integer as u64),
        };
        let expected = CStr::from_bytes_until_nul(&expected).unwrap().to_str().unwrap();
        assert_eq!(printed(&format, &[argument], &[bits as u32, (bits >> 32) as u32]), expected, "{format} {bits:#x}");
    }
}

#[test]
fn any_format_ends_without_a_panic_and_keeps_its_prefix() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..20_000 {
        let tail = (0..random.u8(..12)).map(|_| *random.choice(b"%%%-+ #0.*19vhlzdxsfgacp\xff").unwrap());
        let format: Vec<u8> = b"ok".iter().copied().chain(tail).collect();
        let words = [random.u32(..), random.u32(..), random.u32(..), random.u32(..300)];
        assert!(printed(format, &[Pointer, Float { bytes: 4, lanes: 1 }, INT], &words).starts_with("ok"));
    }
}
