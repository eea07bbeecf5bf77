//! Drives the command with a shell script that behaves like a CTS program.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use tempfile::TempDir;

const SUITE: &str = r#"#!/bin/sh
[ "$1" != --list ] || exec printf '\t%s\n' passes skips fails crashes hangs says_nothing
echo "$*" >>started
for test; do
    echo "$test..."
    case $test in
    passes) verdict=pass; echo "$test passed" ;;
    skips) verdict=skip ;;
    fails) verdict=fail status=1; printf 'got <7> \033[0m\n' ;;
    crashes) echo "$test passed"; kill -SEGV $$ ;;
    hangs) exec sleep 60 ;;
    says_nothing) exit ;;
    esac
    verdicts="$verdicts${verdicts:+,}\"$test\": \"$verdict\""
done
echo "{\"results\": {$verdicts}}" >"$CL_CONFORMANCE_RESULTS_FILENAME"
exit "${status:-0}"
"#;

struct Runner(TempDir);

impl Runner {
    fn run(&self, arguments: &str) -> (i32, String) {
        let mut command = cts_runner();
        command.current_dir(&self.0).args(["--cts", ".", "--out", "out"]).args(arguments.split(' '));
        let output = command.output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.path().join(file)).unwrap()
    }

    fn write(&self, file: &str, text: &str) {
        fs::write(self.0.path().join(file), text).unwrap();
    }

    fn statuses(&self) -> String {
        let results: Vec<serde_json::Value> = serde_json::from_str(&self.read("out/results.json")).unwrap();
        results.iter().map(|result| result["status"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    }
}

fn each_way_to_fail_costs_one_test(runner: &Runner) {
    for batch in [0, 100] {
        assert_eq!(runner.run(&format!("--timeout 2 --jobs 6 --batch {batch}")).0, 1);
        assert_eq!(runner.statuses(), "crash fail timeout pass fail skip");
    }
    assert!(runner.read("out/failures.txt").contains("got <7>"));
    assert!(runner.read("out/junit.xml").contains("got &lt;7&gt; [0m"));
}

fn expectations_decide_the_exit_status(runner: &Runner) {
    let run = |expectations: &str| {
        runner.write("expected", expectations);
        runner.run("--expect expected basic/passes basic/skips basic/fails")
    };
    assert_eq!(run("\u{feff}# A device.\r\nfail basic/f* a driver fault\r\nskip basic/skips\r\n").0, 0);
    let (status, output) = run("fail basic/fails a driver fault\nfail basic/passes once");
    assert_eq!(status, 1);
    assert!(
        output.contains("Unexpected skip basic/skips") && output.contains("Passes now: fail basic/passes"),
        "{output}"
    );
    assert_eq!(runner.read("out/expectations.txt"), "fail basic/fails a driver fault\nskip basic/skips\n");
    let (status, output) = run("\nfail basic/fails");
    assert_eq!(status, 2);
    assert!(output.contains("expected:2: an expected failure needs its cause"), "{output}");
}

fn a_run_resumes(runner: &Runner) {
    runner.run("basic/passes basic/fails");
    runner.write("out/journal.jsonl", &(runner.read("out/journal.jsonl") + "\n{\"name\": \"basic/sk"));
    for (flag, started) in [("--resume", "skips\n"), ("--resume", ""), ("--retry", "fails\n")] {
        runner.write("started", "");
        runner.run(&format!("{flag} basic/passes basic/fails basic/skips"));
        assert_eq!((&*runner.read("started"), &*runner.statuses()), (started, "fail pass skip"));
    }
}

fn short_tests_share_a_process(runner: &Runner) {
    runner.write("started", "");
    runner.run("basic/passes basic/fails basic/skips");
    assert_eq!(runner.read("started"), "passes skips fails\nskips\nfails\n");
    runner.run("--skip-passed out/results.json basic/passes basic/skips");
    assert_eq!(runner.statuses(), "skip");
}

fn the_budget_fails_no_test(runner: &Runner) {
    assert_eq!(runner.run("--budget 1 basic/hangs").0, 3);
    assert_eq!(runner.statuses(), "not-run");
}

fn a_closed_pipe_ends_a_listing_quietly(runner: &Runner) {
    let (_, pipe) = std::io::pipe().unwrap();
    let mut command = cts_runner();
    let output = command.current_dir(&runner.0).args(["--cts", ".", "--list"]).stdout(pipe).output().unwrap();
    assert_eq!(output.status.signal(), Some(libc::SIGPIPE), "{output:?}");
}

/// One test, since a script cannot be started while another thread's fork holds it open for writing.
#[test]
fn runs_a_suite() {
    let runner = Runner(TempDir::new().unwrap());
    runner.write("test_basic", SUITE);
    fs::set_permissions(runner.0.path().join("test_basic"), fs::Permissions::from_mode(0o755)).unwrap();
    each_way_to_fail_costs_one_test(&runner);
    expectations_decide_the_exit_status(&runner);
    a_run_resumes(&runner);
    short_tests_share_a_process(&runner);
    the_budget_fails_no_test(&runner);
    a_closed_pipe_ends_a_listing_quietly(&runner);
    let (status, output) = runner.run("basics");
    assert!(status == 2 && output.contains("no test matches `basics`"), "{output}");
}

/// Not by `env!`: the compiler is started through a shell, which drops variables whose names have a hyphen.
fn cts_runner() -> Command {
    Command::new(std::env::var_os("CARGO_BIN_EXE_cts-runner").expect("cargo names the program"))
}
