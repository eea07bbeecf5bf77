//! The values of literals.

use clvk_opencl_c::literal::{Float, Number, character, number, string};

fn float(spelling: &str) -> Float {
    match number(spelling) {
        Ok(Number::Float(float)) => float,
        other => panic!("{spelling}: {other:?}"),
    }
}

#[test]
fn integers() {
    for (spelling, value, unsigned, long) in
        [("0", 0, false, false), ("017u", 15, true, false), ("0xFeLU", 254, true, true), ("0b101ll", 5, false, true)]
    {
        let Ok(Number::Integer(integer)) = number(spelling) else { panic!("{spelling}") };
        assert_eq!((integer.value, integer.unsigned_suffix, integer.long_suffix), (value, unsigned, long));
    }
    for wrong in ["08", "0x", "1uu", "1lul", "0b2", "18446744073709551616", "1e", "0x1.8", "1.0ff", "1f"] {
        assert!(number(wrong).is_err(), "{wrong}");
    }
}

#[test]
fn hexadecimal_floats_round_once_to_even() {
    for (spelling, bits) in [
        ("0x1.000001p0f", 0x3f80_0000),
        ("0x1.000003p0f", 0x3f80_0002),
        ("0x1.00000100000000000000001p0f", 0x3f80_0001),
        ("0x1p-149f", 1),
        ("0x1p-150f", 0),
        ("0x1.8p-150f", 1),
        ("0x.ffffffp-126f", 0x0080_0000),
        ("0x1.ffffffp127f", 0x7f80_0000),
        ("0x1p99999999999f", 0x7f80_0000),
        ("0x1p-99999999999f", 0),
    ] {
        assert_eq!(float(spelling).single.to_bits(), bits, "{spelling}");
    }
    assert_eq!(float("0x1.fffffffffffffp1023").double, f64::MAX);
    assert_eq!(float("0x1p-1074").double.to_bits(), 1);
}

#[test]
fn decimal_halves_round_once_to_even() {
    for (spelling, bits) in [
        ("0.0h", 0),
        ("09.h", 0x4880),
        ("1.00048828125h", 0x3c00),
        ("1.000488281250000000000001h", 0x3c01),
        ("1.001464843749999999999999h", 0x3c01),
        ("100146484375e-11h", 0x3c02),
        ("6e-8h", 1),
        ("65519.999999999999999999h", 0x7bff),
        ("65520.0h", 0x7c00),
        ("1e999h", 0x7c00),
    ] {
        assert_eq!(float(spelling).half_bits, bits, "{spelling}");
    }
}

#[test]
fn characters_and_strings() {
    assert_eq!(
        [character("'a'"), character(r"'\xff'"), character("'ab'"), character("L'é'")],
        [97, -1, 0x6162, 0xe9].map(Ok)
    );
    assert_eq!(string(r#""\1011\n\u00e9\"""#).unwrap(), "A1\né\"".as_bytes());
    assert!(string(r#""\x100""#).is_err() && string(r#""\u12""#).is_err() && character("''").is_err());
}
