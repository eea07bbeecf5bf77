//! Errors and warnings, and the build log that they make.

use std::fmt::Write;

use crate::limits;
use crate::source::{Location, SourceMap, Span};
use crate::warnings::{Group, Level, Warnings};

/// Generated kernels have lines of megabytes, so the log shows only this much on each side of the caret.
const CONTEXT_BYTES: usize = 120;
const MESSAGE_BYTES: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Note,
    Warning,
    Error,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub span: Span,
    pub message: String,
}

#[derive(Default)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    pub(crate) policy: Warnings,
    errors: usize,
    warnings: usize,
    stopped: bool,
    dropped_last: bool,
}

impl Diagnostics {
    pub fn new(policy: Warnings) -> Self {
        Self { policy, ..Self::default() }
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) {
        self.errors += 1;
        self.push(!self.stopped, Severity::Error, span, message);
        if self.errors >= limits::ERRORS {
            self.fatal(Span::NONE, "too many errors emitted, stopping now");
        }
    }

    /// An error after which nothing more is reported.
    pub fn fatal(&mut self, span: Span, message: impl Into<String>) {
        self.errors += 1;
        self.push(!self.stopped, Severity::Error, span, message);
        self.stopped = true;
    }

    /// Reports at the level that options and pragmas have given the group.
    pub fn warning(&mut self, group: Group, span: Span, message: impl Into<String>) {
        let level = self.policy.level(group);
        if level == Level::Error {
            return self.error(span, message);
        }
        let wanted = level == Level::Warning && !self.stopped;
        self.warnings += usize::from(wanted);
        self.push(wanted && self.warnings <= limits::WARNINGS, Severity::Warning, span, message);
    }

    /// Belongs to the last error or warning, and is dropped with it.
    pub fn note(&mut self, span: Span, message: impl Into<String>) {
        self.push(!self.dropped_last, Severity::Note, span, message);
    }

    fn push(&mut self, keep: bool, severity: Severity, span: Span, message: impl Into<String>) {
        self.dropped_last = !keep;
        if keep {
            let mut message = message.into();
            message.truncate(message.floor_char_boundary(MESSAGE_BYTES));
            self.list.push(Diagnostic { severity, span, message });
        }
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Whether there has been a fatal error, or too many errors to go on.
    pub fn should_stop(&self) -> bool {
        self.stopped
    }

    pub fn list(&self) -> &[Diagnostic] {
        &self.list
    }

    pub fn render(&self, sources: &SourceMap) -> String {
        let mut log = String::new();
        for diagnostic in &self.list {
            let severity = match diagnostic.severity {
                Severity::Note => "note",
                Severity::Warning => "warning",
                Severity::Error => "error",
            };
            let Diagnostic { span, message, .. } = diagnostic;
            let Some(place) = sources.locate(span.start) else {
                _ = writeln!(log, "{severity}: {message}");
                continue;
            };
            if diagnostic.severity != Severity::Note {
                render_includers(&mut log, sources, &place);
            }
            _ = writeln!(log, "{}:{}:{}: {severity}: {message}", place.file, place.line, place.offset + 1);
            render_excerpt(&mut log, &place, span.end.saturating_sub(span.start) as usize);
            if let Some(definition) = sources.macro_expanded_at(span.start) {
                render_macro(&mut log, sources, definition);
            }
        }
        if self.warnings > limits::WARNINGS {
            _ = writeln!(log, "note: {} more warnings are not shown", self.warnings - limits::WARNINGS);
        }
        // The log reaches the application as a C string.
        log.replace('\0', " ")
    }
}

fn render_includers(log: &mut String, sources: &SourceMap, place: &Location) {
    let includer = |place: &Location| sources.locate(place.included_at.start);
    let chain: Vec<_> = std::iter::successors(includer(place), includer).take(8).collect();
    for place in chain.iter().rev() {
        _ = writeln!(log, "In file included from {}:{}:", place.file, place.line);
    }
}

fn render_macro(log: &mut String, sources: &SourceMap, definition: Span) {
    if let Some(place) = sources.locate(definition.start) {
        _ = writeln!(log, "{}:{}:{}: note: expanded from this macro", place.file, place.line, place.offset + 1);
        render_excerpt(log, &place, (definition.end - definition.start) as usize);
    }
}

fn render_excerpt(log: &mut String, place: &Location, length: usize) {
    let (before, after) = place.line_text.split_at(place.offset.min(place.line_text.len()));
    let before = String::from_utf8_lossy(&before[before.len().saturating_sub(CONTEXT_BYTES)..]);
    let after = after[..after.len().min(CONTEXT_BYTES)].trim_ascii_end();
    let indent: String = before.chars().map(|character| if character == '\t' { '\t' } else { ' ' }).collect();
    let underline = "~".repeat(length.min(after.len()).saturating_sub(1));
    _ = writeln!(log, "{before}{}\n{indent}^{underline}", String::from_utf8_lossy(after));
}
