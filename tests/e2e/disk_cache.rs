//! The disk cache across processes. It may cost time, and nothing else.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use clvk_tests::{Arg, Cl, Program, output_of, process, processes, tests};
use tempfile::TempDir;

tests!([Physical, Android7]:
    a_new_process_finds_the_program,
    what_changed_is_compiled_again,
    damaged_entries_are_replaced,
    an_unusable_folder_is_left_alone,
    a_write_that_stops_halfway_leaves_nothing,
    a_kill_in_the_middle_of_a_write_costs_only_time,
    processes_share_the_folder,
);
processes!(print_result, build_with_small_files, build_until_a_long_write);

const OPTIONS: &str = "TEST_BUILD_OPTIONS";

/// Gives `VALUE`, with enough work on the way to make an entry of several blocks.
fn build(cl: &Cl) -> Program {
    let steps: String = (0..600).map(|step| format!("hash = (hash ^ hash >> 7) * {step}1u;\n")).collect();
    let source = format!(
        "#include <value.h>
         kernel void k(global uint *out) {{ uint hash = *out; {steps} *out = hash + VALUE; }}"
    );
    cl.build(source, &std::env::var(OPTIONS).unwrap())
}

fn print_result() {
    let cl = Cl::open();
    let out = cl.buffer(&[0_u32]);
    cl.run(&build(&cl), "k", 1, &[Arg::Buffer(&out)]);
    print!("{}", cl.read::<u32>(&out)[0]);
}

/// Launches nothing, because lavapipe keeps its memory in a file.
fn build_with_small_files() {
    let cl = Cl::open();
    let limit = libc::rlimit { rlim_cur: 2000, rlim_max: 2000 };
    // SAFETY: the structure is valid for the call.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_FSIZE, &limit) }, 0);
    build(&cl);
}

/// The kernel ends the whole process, as `SIGKILL` does, once an entry's checksum is written and its contents are next.
fn build_until_a_long_write() {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JGT, BPF_JMP, BPF_LD, BPF_RET, seccomp_data};
    let cl = Cl::open();
    let step = |code: u32, k: u32, skip_if_not| libc::sock_filter { code: code as u16, k, jt: 0, jf: skip_if_not };
    let mut filter = [
        step(BPF_LD | BPF_ABS, std::mem::offset_of!(seccomp_data, nr) as u32, 0),
        step(BPF_JMP | BPF_JEQ, libc::SYS_write as u32, 3),
        step(BPF_LD | BPF_ABS, std::mem::offset_of!(seccomp_data, args) as u32 + 2 * 8, 0),
        step(BPF_JMP | BPF_JGT, 4096, 1),
        step(BPF_RET, libc::SECCOMP_RET_KILL_PROCESS, 0),
        step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    // SAFETY: each call has the arguments that its option takes, and the kernel copies the filter.
    unsafe {
        assert_eq!(libc::prctl(libc::PR_SET_DUMPABLE, 0_usize), 0);
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_usize, 0_usize, 0_usize, 0_usize), 0);
        assert_eq!(libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER as usize, &raw const program), 0);
    }
    build(&cl);
}

/// A cache, and two folders of headers.
struct Scene(TempDir);

impl Scene {
    fn new() -> Self {
        let scene = Self(TempDir::new().unwrap());
        ["first", "second"].iter().try_for_each(|folder| fs::create_dir(scene.path(folder))).unwrap();
        fs::write(scene.path("second/value.h"), "#define VALUE (10 + EXTRA)").unwrap();
        scene
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, extra: u32) -> Command {
        self.set_up(process(print_result), extra)
    }

    fn set_up(&self, mut command: Command, extra: u32) -> Command {
        command.current_dir(&self.0).env(OPTIONS, format!("-I first -I second -DEXTRA={extra}"));
        command.env("CLVK_CACHE_DIR", self.path("cache"));
        command
    }

    fn result(&self, extra: u32) -> String {
        output_of(&mut self.command(extra))
    }

    /// The result, and whether the first thing that was looked for, the program, was missing from the cache.
    fn result_and_misses(&self) -> (String, bool) {
        let result = output_of(self.command(0).env("CLVK_LOG", "4").env("CLVK_LOG_DEST", "file:log"));
        let log = fs::read_to_string(self.path("log")).unwrap();
        fs::remove_file(self.path("log")).unwrap();
        (result, log.lines().find(|line| line.contains("] cache ")).unwrap().contains("miss"))
    }

    fn own_folder(&self) -> PathBuf {
        fs::read_dir(self.path("cache")).unwrap().next().unwrap().unwrap().path()
    }
}

fn a_new_process_finds_the_program() {
    let scene = Scene::new();
    assert_eq!(scene.result_and_misses(), ("10".into(), true));
    assert_eq!(scene.result_and_misses(), ("10".into(), false));
    assert_eq!(fs::metadata(scene.own_folder()).unwrap().permissions().mode() & 0o777, 0o700);
}

fn what_changed_is_compiled_again() {
    let scene = Scene::new();
    assert_eq!([scene.result(0), scene.result(1)], ["10", "11"]);
    // The same size and the same time: only the contents tell.
    let header = scene.path("second/value.h");
    let written = fs::metadata(&header).unwrap().modified().unwrap();
    fs::write(&header, "#define VALUE (20 + EXTRA)").unwrap();
    fs::File::open(&header).unwrap().set_modified(written).unwrap();
    assert_eq!(scene.result(1), "21");
    fs::write(scene.path("first/value.h"), "#define VALUE 30").unwrap();
    assert_eq!(scene.result(1), "30");
    assert_eq!(output_of(scene.command(1).env("CLVK_PHYSICAL_ADDRESSING", "0")), "30");
}

fn damaged_entries_are_replaced() {
    let scene = Scene::new();
    scene.result(0);
    for entry in fs::read_dir(scene.own_folder()).unwrap() {
        let path = entry.unwrap().path();
        let mut bytes = fs::read(&path).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        fs::write(path, bytes).unwrap();
    }
    assert_eq!(scene.result_and_misses(), ("10".into(), true));
    assert_eq!(scene.result_and_misses(), ("10".into(), false));
}

fn an_unusable_folder_is_left_alone() {
    let scene = Scene::new();
    fs::write(scene.path("cache"), "a file").unwrap();
    assert_eq!(scene.result(0), "10");
    assert_eq!(fs::read_to_string(scene.path("cache")).unwrap(), "a file");

    fs::remove_file(scene.path("cache")).unwrap();
    assert_eq!(output_of(scene.command(0).env("CLVK_CACHE", "0")), "10");
    assert!(!scene.path("cache").exists());
}

/// As on a full disk.
fn a_write_that_stops_halfway_leaves_nothing() {
    let scene = Scene::new();
    let log = output_of(
        scene.set_up(process(build_with_small_files), 0).envs([("CLVK_LOG", "2"), ("CLVK_LOG_DEST", "stdout")]),
    );
    assert!(log.contains("cannot write to the cache"), "{log}");
    let names: Vec<_> = fs::read_dir(scene.own_folder()).unwrap().map(|file| file.unwrap().file_name()).collect();
    assert_eq!(names, ["tally"]);
    assert_eq!(scene.result_and_misses(), ("10".into(), true));
}

fn a_kill_in_the_middle_of_a_write_costs_only_time() {
    let scene = Scene::new();
    assert_eq!(scene.set_up(process(build_until_a_long_write), 0).status().unwrap().signal(), Some(libc::SIGSYS));
    let left = fs::read_dir(scene.own_folder()).unwrap().flatten().filter(|file| file.file_name() != "tally");
    assert_eq!(left.map(|file| file.metadata().unwrap().len()).collect::<Vec<_>>(), [32]);
    assert_eq!(scene.result_and_misses(), ("10".into(), true));
    assert_eq!(scene.result_and_misses(), ("10".into(), false));
}

fn processes_share_the_folder() {
    let scene = Scene::new();
    let children = [0, 0, 1].map(|extra| scene.command(extra).stdout(Stdio::piped()).spawn().unwrap());
    assert_eq!(children.map(|child| child.wait_with_output().unwrap().stdout), [b"10", b"10", b"11"]);
    assert_eq!(scene.result_and_misses(), ("10".into(), false));
}
