//! The text of every file, laid end to end so that one number names a place.

use std::sync::Arc;

use crate::preprocess::Text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The span of a diagnostic that has no place.
    pub const NONE: Self = Self { start: 0, end: 0 };

    /// The span from this one's start to the end of `last`. Macros can put tokens out of order; then this span stands.
    pub fn to(self, last: Self) -> Self {
        Self { start: self.start, end: self.end.max(last.end) }
    }
}

/// A `#line` directive: the line that starts at `offset` has this number and file name.
struct LineMark {
    offset: u32,
    line: u32,
    name: Arc<str>,
}

struct File {
    base: u32,
    text: Text,
    name: Arc<str>,
    included_at: Span,
    marks: Vec<LineMark>,
    /// Filled on first use: most builds ask for no line number.
    line_starts: std::cell::OnceCell<Vec<u32>>,
}

pub struct Location<'a> {
    pub file: &'a Arc<str>,
    pub line: u32,
    /// The position, in bytes from the start of `line_text`.
    pub offset: usize,
    /// The whole line, with its line end.
    pub line_text: &'a [u8],
    pub included_at: Span,
}

#[derive(Default)]
pub struct SourceMap {
    files: Vec<File>,
    /// Where a macro was used in a file, and the name in its definition.
    expansions: Vec<(u32, Span)>,
}

impl SourceMap {
    /// Gives the position of the file's first byte.
    pub(crate) fn add(&mut self, name: Arc<str>, text: Text, included_at: Span) -> u32 {
        let base = self.files.last().map_or(1, |file| file.base + file.text.spliced.len() as u32 + 1);
        self.files.push(File { base, text, name, included_at, marks: Vec::new(), line_starts: Default::default() });
        base
    }

    pub(crate) fn mark_line(&mut self, position: u32, line: u32, name: Arc<str>) {
        if let Some(index) = self.file_index(position) {
            let file = &mut self.files[index];
            file.marks.push(LineMark { offset: file.text.written_offset(position - file.base), line, name });
        }
    }

    pub(crate) fn mark_expansion(&mut self, position: u32, definition: Span) {
        if self.expansions.last().is_none_or(|&(last, _)| last != position) {
            self.expansions.push((position, definition));
        }
    }

    /// The name in the definition of the macro that was expanded here.
    pub(crate) fn macro_expanded_at(&self, position: u32) -> Option<Span> {
        self.expansions.iter().find(|&&(used, _)| used == position).map(|&(_, definition)| definition)
    }

    fn file_index(&self, position: u32) -> Option<usize> {
        self.files.partition_point(|file| file.base <= position).checked_sub(1)
    }

    pub fn locate(&self, position: u32) -> Option<Location<'_>> {
        let file = &self.files[self.file_index(position)?];
        let offset = file.text.written_offset(position - file.base);
        let starts = file.line_starts.get_or_init(|| line_starts(&file.text.written));
        let line_of = |offset| starts.partition_point(|&start| start <= offset) - 1;
        let line = line_of(offset);
        let end = starts.get(line + 1).map_or(file.text.written.len(), |&next| next as usize);
        let mark = file.marks[..file.marks.partition_point(|mark| mark.offset <= offset)].last();
        Some(Location {
            file: mark.map_or(&file.name, |mark| &mark.name),
            line: mark.map_or(line as u32 + 1, |mark| mark.line.wrapping_add((line - line_of(mark.offset)) as u32)),
            offset: (offset - starts[line]) as usize,
            line_text: &file.text.written[starts[line] as usize..end],
            included_at: file.included_at,
        })
    }
}

fn line_starts(text: &[u8]) -> Vec<u32> {
    let ends = memchr::memchr2_iter(b'\n', b'\r', text).filter(|&end| !text[end..].starts_with(b"\r\n"));
    std::iter::once(0).chain(ends.map(|end| end as u32 + 1)).collect()
}
