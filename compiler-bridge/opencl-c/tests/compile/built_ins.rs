//! The library is parsed only on demand, so nothing but this test reads all of it.

use clvk_builtins::{Base, Environment, Library, Overload, Space};
use clvk_interface::{GpuFamily, Target};

use crate::{compile, desktop};

/// Forms of 2, 4 and 8 lanes come from the same text as those of 3 and 16, unless a function has no others.
fn is_sampled(overload: &Overload) -> bool {
    !overload.parameters.iter().any(|ty| matches!(ty.base, Base::Number(_, 2 | 4 | 8)))
}

fn caller(name: &str, index: usize, overload: &Overload) -> String {
    let declared: Vec<_> = overload.parameters.iter().enumerate().map(|(at, ty)| format!("{ty} p{at}")).collect();
    let passed: Vec<_> = (0..declared.len()).map(|at| format!("p{at}")).collect();
    format!("void call{index}({}) {{ {name}({}); }}\n", declared.join(", "), passed.join(", "))
}

fn built_ins_compile(prefix: &str, environment: Environment, options: &str) {
    let has_generic = environment.language_version >= 200;
    let (target, library) = (environment.target.clone(), Library::new(environment));
    let mut failures = String::new();
    for name in Library::names().iter().filter(|name| name.starts_with(prefix) && !Library::is_private(name)) {
        let mut overloads = library.overloads(name);
        overloads.retain(|overload| {
            overload
                .parameters
                .iter()
                .all(|ty| ty.pointer.is_none_or(|pointer| has_generic || pointer.space != Space::Generic))
        });
        if overloads.len() > 24 && overloads.iter().any(is_sampled) && !name.contains("image") {
            overloads.retain(is_sampled);
        }
        let source: String =
            overloads.iter().enumerate().map(|(index, overload)| caller(name, index, overload)).collect();
        let (_, log) = compile(&source, options, &target, false);
        if !log.is_empty() {
            failures += &format!("{name}: {}\n", log.lines().take(3).collect::<Vec<_>>().join("\n"));
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn every_built_in_compiles_for_a_desktop() {
    built_ins_compile("", Environment::new(desktop()), "-cl-std=CL3.1");
}

#[test]
fn every_vendors_built_in_compiles() {
    for (presented_family, prefix) in
        [(GpuFamily::Adreno, "qcom_"), (GpuFamily::Intel, "intel_"), (GpuFamily::Mali, "arm_")]
    {
        built_ins_compile(prefix, Environment::new(Target { presented_family, ..desktop() }), "-cl-std=CL3.1");
    }
}

#[test]
fn every_built_in_compiles_for_the_least_device() {
    let environment = Environment { relaxed_math: true, ..Environment::new(Target::default()) };
    built_ins_compile("", environment, "-cl-std=CL3.1 -cl-fast-relaxed-math");
}
