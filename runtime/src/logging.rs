//! Sends the `log` crate's messages where the settings say.

use std::fs::File;
use std::io::Write;

use env_logger::Target;
use log::LevelFilter;

use crate::settings::{LogDestination, Settings};

pub(crate) fn start(settings: &Settings) {
    let level = match settings.log.get() {
        0 => return,
        1 => LevelFilter::Error,
        2 => LevelFilter::Warn,
        3 => LevelFilter::Info,
        _ => LevelFilter::Debug,
    };
    let mut failure = None;
    let target = match &settings.log_dest {
        #[cfg(target_os = "android")]
        LogDestination::System => {
            return android_logger::init_once(android_logger::Config::default().with_max_level(level).with_tag("clvk"));
        }
        LogDestination::Stdout => Target::Stdout,
        LogDestination::File(path) => match File::options().create(true).append(true).open(path) {
            Ok(file) => Target::Pipe(Box::new(file)),
            Err(error) => {
                failure = Some(format!("cannot open the log file {}: {error}", path.display()));
                Target::Stderr
            }
        },
        _ => Target::Stderr,
    };
    // This fails only where a Rust program that links the runtime has its own logger, which then gets our messages.
    let _ = env_logger::Builder::new()
        .filter_level(level)
        .filter_module("offset_allocator", LevelFilter::Off)
        .target(target)
        .format(|out, record| writeln!(out, "[clvk {}] {}", record.level().as_str().to_lowercase(), record.args()))
        .try_init();
    if let Some(failure) = failure {
        log::error!("{failure}");
    }
}
