//! The index, the templates and the derived vector forms.

use std::collections::HashSet;

use clvk_builtins::{Environment, Library, Overload};
use clvk_interface::{FloatSupport, GpuFamily, Target};

fn full_target() -> Target {
    let floats = Some(FloatSupport::default());
    Target {
        float16: floats,
        float64: floats,
        int64_atomics: true,
        subgroup_clock: true,
        device_clock: true,
        ..Target::default()
    }
}

fn spell(overload: &Overload) -> String {
    let parameters: Vec<_> = overload.parameters.iter().map(ToString::to_string).collect();
    format!("{}({})", overload.result, parameters.join(", "))
}

fn signatures(environment: Environment, name: &str) -> Vec<String> {
    Library::new(environment).overloads(name).iter().map(spell).collect()
}

fn has(name: &str, signature: &str) -> bool {
    signatures(Environment::new(full_target()), name).iter().any(|each| each == signature)
}

#[test]
fn every_overload_is_distinct_and_fully_expanded() {
    let families = [GpuFamily::Adreno, GpuFamily::Intel, GpuFamily::Mali];
    let libraries =
        families.map(|presented_family| Library::new(Environment::new(Target { presented_family, ..full_target() })));
    for name in Library::names() {
        let library = libraries.iter().find(|library| !library.overloads(&name).is_empty()).unwrap_or(&libraries[0]);
        let mut seen = HashSet::new();
        let overloads = library.overloads(&name);
        assert!(!overloads.is_empty() || name.contains("_sat"), "{name} is not found");
        for overload in overloads {
            assert!(seen.insert(overload.parameters.clone()), "{name} has {} twice", spell(&overload));
            let text = library.definition(&overload).text;
            assert!(text.contains(&format!("{name}(")) && !text.contains(['$', '@']), "{text}");
        }
    }
}

#[test]
fn vector_forms_are_derived() {
    assert!(has("clamp", "float4(float4, float, float)"));
    assert!(!has("clamp", "float4(float4, float4, float)"));
    assert!(has("step", "half3(half, half3)"));
    assert!(has("isnan", "int(double)"));
    assert!(has("isnan", "long16(double16)"));
    assert!(has("abs", "uchar8(char8)"));
}

#[test]
fn families_match_only_their_own_names() {
    assert!(has("convert_uchar16_sat_rtp", "uchar16(double16)"));
    assert!(has("vstorea_half3_rtz", "void(float3, uint, local half *)"));
    for name in ["convert_float_sat", "convert_int5", "convert_int_rte_sat", "convert_", "vload", "vload44", "a", ""] {
        assert_eq!(signatures(Environment::new(full_target()), name), [""; 0], "{name}");
    }
}

#[test]
fn the_environment_hides_what_it_lacks() {
    let bare = || Environment::new(Target::default());
    assert!(signatures(bare(), "arm_dot").is_empty());
    assert!(signatures(bare(), "vload_half").contains(&"float(uint, const global half *)".into()));
    assert!(signatures(bare(), "atom_add").iter().all(|signature| !signature.contains("long")));
    assert!(signatures(bare(), "clock_read_device").is_empty());
    assert!(!signatures(bare(), "atomic_load").is_empty());
    assert!(signatures(Environment { language_version: 120, ..bare() }, "atomic_load").is_empty());
}
