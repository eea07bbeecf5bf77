//! `clvk test` and `clvk bench`.

use std::fs;
use std::process::Command;

use clvk_tests::{output_of, skip, tests};
use tempfile::TempDir;

use crate::command::{clvk, failure_of};

tests!([Android7]: a_sound_driver_passes);
tests!([Android11]:
    a_crash_is_a_result,
    a_hang_is_a_result,
    a_report_has_both_commands_and_can_be_worn,
);
tests!([Physical]: a_wrong_result_is_found_and_cured, old_lavapipes_faults_are_found, a_report_replaces_no_other_file, a_bad_request_is_named);

/// SPIR-V's capabilities `Int64` and `Shader`.
const INT64: u32 = 11;
const SHADER: u32 = 1;

/// The search for a cure starts many processes, and validation is most of each one's time.
fn unvalidated(arguments: &[&str]) -> Command {
    let mut command = clvk(arguments);
    command.env("TEST_VULKAN_VALIDATE", "0");
    command
}

fn with_bad_compiler(kind: &str, capability: u32, arguments: &[&str]) -> Command {
    let mut command = unvalidated(&["test", "sixty-four-bits"]);
    command.args(arguments).env("TEST_VULKAN_BAD_COMPILER", format!("{kind}:{capability}"));
    command
}

/// The other kernel files are tests of the harness too.
fn a_sound_driver_passes() {
    let output = output_of(&mut clvk(&["test", "commands/", "printf/", "arguments/", "aliased", "conversions_double"]));
    assert!(output.contains(" passed, 0 failed and "), "{output}");
    assert!(output.contains("skip  builtins/conversions_double: the device lacks cl_khr_fp64"), "{output}");
}

fn a_wrong_result_is_found_and_cured() {
    let output = failure_of(&mut with_bad_compiler("wrong", INT64, &[]));
    assert!(output.contains("FAIL  integers/sixty-four-bits: "), "{output}");
    let (_, advice) = output.split_once("clvk.conf:\n").expect(&output);
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("clvk.conf"), advice.lines().next().unwrap()).unwrap();
    let cured = output_of(with_bad_compiler("wrong", INT64, &[]).env("XDG_CONFIG_HOME", folder.path()));
    assert!(cured.contains("1 passed, 0 failed"), "{cured}");
    assert!(advice.starts_with("disable = int64\n"), "{output}");
}

fn a_crash_is_a_result() {
    let output = failure_of(&mut with_bad_compiler("crash", SHADER, &[]));
    assert!(output.contains("the process crashed (signal: 6") && output.contains("No setting cures it"), "{output}");
}

fn a_hang_is_a_result() {
    let output = failure_of(&mut with_bad_compiler("hang", SHADER, &["--timeout", "1"]));
    assert!(output.contains("bits: no result within 1 s") && output.contains("0 passed, 1 failed"), "{output}");
}

fn old_lavapipes_faults_are_found() {
    if !output_of(&mut clvk(&["doctor"])).contains("caps_loop_iterations") {
        skip("the driver is not an old lavapipe");
    }
    let without = "-caps_loop_iterations,-waits_at_fences";
    let output = failure_of(unvalidated(&["test", "long-loop", "divergent-fences"]).env("CLVK_WORKAROUNDS", without));
    assert!(output.contains("0 passed, 2 failed"), "{output}");
    assert!(output.contains("clvk.conf:\nworkarounds = +caps_loop_iterations,+waits_at_fences\n"), "{output}");
}

fn a_report_has_both_commands_and_can_be_worn() {
    let folder = TempDir::with_prefix("private").unwrap();
    let run = |arguments: &[&str]| {
        let mut command = unvalidated(arguments);
        command.args(["--report", "report.txt"]).env("CLVK_CACHE_DIR", folder.path()).env("CLVK_DISABLE", "licm");
        output_of(command.current_dir(&folder))
    };
    run(&["test", "arguments/"]);
    let table = run(&["bench", "--milliseconds", "1"]);
    let figures = table.lines().filter_map(|line| line.split_whitespace().last()?.parse::<f64>().ok());
    assert_eq!(figures.filter(|figure| figure.is_finite()).count(), 8, "{table}");
    run(&["test", "by-value"]);

    let path = folder.path().join("report.txt");
    let report = fs::read_to_string(&path).unwrap();
    for (part, count) in
        [("# 1 passed", 1), ("# 3 passed", 0), ("# copy by a kernel", 1), ("set to licm", 2), ("private", 0)]
    {
        assert_eq!(report.matches(part).count(), count, "{part} in {report}");
    }
    let limits =
        |command: &mut Command| output_of(command).lines().find(|it| it.contains("work-groups ")).map(str::to_owned);
    let worn = limits(clvk(&["doctor"]).env("TEST_VULKAN_PROFILE", "recorded").env("TEST_VULKAN_REPORT", path));
    assert!(worn.is_some() && worn == limits(&mut clvk(&["doctor"])), "{worn:?}");
}

fn a_report_replaces_no_other_file() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("notes.txt"), "my notes\n").unwrap();
    let refusal = failure_of(clvk(&["test", "--report", "notes.txt"]).current_dir(&folder));
    assert!(refusal.contains("notes.txt is not a report of this device"), "{refusal}");
    assert_eq!(fs::read_to_string(folder.path().join("notes.txt")).unwrap(), "my notes\n");
}

fn a_bad_request_is_named() {
    assert!(failure_of(&mut clvk(&["test", "no-such-check"])).contains("commands/transfers"));
    assert!(failure_of(&mut clvk(&["test", "--device", "99"])).contains("there is no device 99"));
    assert!(failure_of(&mut clvk(&["bench", "--against", "/gone.so"])).contains("cannot use /gone.so"));
}
