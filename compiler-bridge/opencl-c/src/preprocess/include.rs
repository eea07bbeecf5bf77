//! Finding and entering included files.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::Preprocessor;
use crate::limits;
use crate::source::Span;
use crate::token::{Token, TokenKind};

#[derive(Clone)]
pub(super) enum Origin {
    Memory,
    Embedded(PathBuf),
    /// `next_folder` is where `#include_next` goes on in the search path.
    Disk {
        path: PathBuf,
        next_folder: usize,
    },
}

pub(super) struct Found {
    origin: Origin,
    text: Arc<[u8]>,
}

impl Origin {
    pub fn path(&self) -> &Path {
        match self {
            Self::Memory => Path::new(""),
            Self::Embedded(path) | Self::Disk { path, .. } => path,
        }
    }
}

/// Without `.` and `..`, for comparing names.
pub(super) fn normalised(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}

impl Preprocessor<'_> {
    pub(super) fn include(&mut self, span: Span, is_next: bool) {
        let written = self.files.last_mut().and_then(|file| file.lexer.header_name());
        let line = self.rest_of_line();
        let Some((name, angled)) = written.or_else(|| self.header_name(&line, span)) else { return };
        if self.files.len() > limits::INCLUDE_DEPTH {
            return self.exceed(span, limits::INCLUDE_DEPTH, "nested #include directives");
        }
        match self.find(&name, angled, is_next, span) {
            Some(found) if self.pragmas.was_marked_once(found.origin.path(), &found.text) => {}
            Some(Found { origin, text }) => self.enter(origin.path().to_string_lossy().into(), text, origin, span),
            None => self.fatal(span, format!("'{name}' file not found")),
        }
    }

    /// The name that macros make, and whether it is in angles.
    pub(super) fn header_name(&mut self, tokens: &[Token], span: Span) -> Option<(String, bool)> {
        let is_written_out = tokens.first().is_some_and(|first| first.kind == TokenKind::Less);
        let tokens = if is_written_out { tokens.to_vec() } else { self.expand_list(tokens, span) };
        match tokens[..] {
            [name, ..] if self.spelling(name).starts_with('"') => {
                Some((self.spelling(name).trim_matches('"').into(), false))
            }
            [open, ref name @ .., close] if open.kind == TokenKind::Less && close.kind == TokenKind::Greater => {
                Some((self.spell(name), true))
            }
            _ => {
                self.error(span, "expected \"FILENAME\" or <FILENAME>");
                None
            }
        }
    }

    /// Looks beside the including file, among the embedded headers, in the `-I` folders, then in the current folder.
    pub(super) fn find(&mut self, name: &str, angled: bool, is_next: bool, span: Span) -> Option<Found> {
        self.spent.includes += 1;
        if self.spent.includes > limits::INCLUDES {
            self.exceed(span, limits::INCLUDES, "#include directives");
        }
        self.spend_text(name.len(), span);
        // Kernels written on Windows separate folders with backslashes.
        let name = PathBuf::from(name.replace('\\', "/"));
        let includer = self.files.last()?.origin.clone();
        let beside = includer.path().parent().filter(|_| !angled && !is_next).map(|folder| folder.join(&name));
        let (near, first_folder) = match (includer, beside) {
            (Origin::Embedded(_), Some(beside)) => (self.embedded(&beside), 0),
            (Origin::Disk { next_folder, .. }, Some(beside)) => (self.on_disk(beside, next_folder, span), 0),
            (Origin::Disk { next_folder, .. }, None) if is_next => (None, next_folder),
            _ => (None, 0),
        };
        near.or_else(|| self.embedded(&name).filter(|_| !is_next)).or_else(|| {
            (first_folder..=self.session.options.include_folders.len()).find_map(|index| {
                let path =
                    self.session.options.include_folders.get(index).map_or(name.clone(), |folder| folder.join(&name));
                self.on_disk(path, index + 1, span)
            })
        })
    }

    fn embedded(&self, name: &Path) -> Option<Found> {
        let wanted = normalised(name);
        let (name, text) = self.headers.iter().find(|(name, _)| normalised(Path::new(name)) == wanted)?;
        Some(Found { origin: Origin::Embedded(name.into()), text: text.clone() })
    }

    fn on_disk(&mut self, path: PathBuf, next_folder: usize, span: Span) -> Option<Found> {
        let text = self.host.read(&path).unwrap_or_else(|reason| {
            self.fatal(span, format!("cannot read '{}': {reason}", path.display()));
            None
        });
        text.map(|text| Found { origin: Origin::Disk { path, next_folder }, text })
    }
}
