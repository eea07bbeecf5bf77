//! The trace that `CLVK_TRACE` asks for, in Chrome's JSON format, which Perfetto opens.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use crate::Event;

struct Output {
    /// `None` once the process has begun to exit.
    file: Mutex<Option<BufWriter<File>>>,
    process: u32,
}

/// A command whose times are not written yet.
struct Pending {
    track: Track,
    name: String,
    event: Arc<Event>,
}

/// By the event's address. A process often exits before the callbacks of its last commands have run.
static PENDING: Mutex<BTreeMap<usize, Pending>> = Mutex::new(BTreeMap::new());
static OUTPUT: OnceLock<Output> = OnceLock::new();

pub(crate) fn start(path: &Path) {
    let process = std::process::id();
    // Each process of a program that starts others can have its own file.
    let path =
        path.to_str().map_or(path.into(), |text| Path::new(&text.replace("%p", &process.to_string())).to_owned());
    let mut file = match File::create(&path) {
        Ok(file) => BufWriter::new(file),
        Err(error) => return log::error!("cannot write the trace to {}: {error}", path.display()),
    };
    let _ = write!(file, r#"[{{"ph":"M","name":"process_name","pid":{process},"args":{{"name":"clvk-rs"}}}}"#);
    OUTPUT.get_or_init(|| Output { file: Mutex::new(Some(file)), process });
    // SAFETY: the library is linked with `nodelete`, so the handler stays mapped.
    unsafe { libc::atexit(finish) };
}

extern "C" fn finish() {
    let Some(output) = OUTPUT.get().filter(|output| output.process == std::process::id()) else { return };
    PENDING.lock().values().for_each(Pending::write);
    if let Some(mut file) = output.file.lock().take()
        && let Err(error) = writeln!(file, "]").and_then(|()| file.flush())
    {
        log::error!("the trace is incomplete: {error}");
    }
}

/// Whether a trace is being written.
#[inline]
pub fn is_on() -> bool {
    OUTPUT.get().is_some()
}

fn write_event(fields: std::fmt::Arguments) {
    if let Some(output) = OUTPUT.get()
        && let Some(file) = &mut *output.file.lock()
    {
        // A write that fails also fails in `finish`, which reports it.
        let _ = write!(file, ",\n{{\"pid\":{},{fields}}}", output.process);
    }
}

fn quoted(text: &str) -> String {
    serde_json::to_string(text).expect("any string has a JSON form")
}

/// A row of the timeline.
#[derive(Clone, Copy, Debug)]
pub struct Track(u64);

impl Track {
    pub fn new(name: &str) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let (id, name) = (NEXT.fetch_add(1, Ordering::Relaxed), quoted(name));
        write_event(format_args!(r#""tid":{id},"ph":"M","name":"thread_name","args":{{"name":{name}}}"#));
        Self(id)
    }

    /// Shows the device times of a profiled command, once it is complete.
    pub fn add_command(self, name: &str, event: &Arc<Event>) {
        let key = Arc::as_ptr(event).addr();
        PENDING.lock().insert(key, Pending { track: self, name: name.into(), event: event.clone() });
        let write = move |_| {
            // Written under the lock, so that `finish` finds either the entry or its line, but dropped outside it.
            let _written = PENDING.lock().remove(&key).inspect(Pending::write);
        };
        event.on_status(0, Box::new(write));
    }

    /// `times` are on the clock of [`crate::now`].
    fn add(self, name: &str, times: Range<u64>) {
        let microseconds = |nanoseconds: u64| nanoseconds as f64 / 1e3;
        let (start, length) = (microseconds(times.start), microseconds(times.end.saturating_sub(times.start)));
        let name = quoted(name);
        write_event(format_args!(r#""tid":{},"ph":"X","name":{name},"ts":{start:.3},"dur":{length:.3}"#, self.0));
    }
}

impl Pending {
    fn write(&self) {
        // Asking for the times of a command that has not ended would call the driver.
        if let Some(times) = self.event.has_ended().then(|| self.event.times()).flatten() {
            self.track.add(&self.name, times.started..times.ended);
        }
    }
}

/// Shows on this thread's row until it is dropped.
pub struct Span<'a> {
    name: &'a str,
    start: u64,
}

/// Starts a span of the trace, which ends when it is dropped.
#[inline]
#[must_use]
pub fn span(name: &str) -> Option<Span<'_>> {
    is_on().then(|| Span { name, start: crate::now() })
}

impl Drop for Span<'_> {
    #[cold]
    fn drop(&mut self) {
        thread_local!(static THREAD: Track = Track::new("host thread"));
        THREAD.with(|track| track.add(self.name, self.start..crate::now()));
    }
}
