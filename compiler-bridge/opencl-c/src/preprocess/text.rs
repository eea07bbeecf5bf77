//! The first phases of translation: encodings, trigraphs and line splices.

use std::sync::Arc;

#[derive(Clone)]
pub(crate) struct Text {
    /// The text as it was written, in UTF-8 and without a byte-order mark.
    pub written: Arc<[u8]>,
    /// What the lexer reads. Spans count in this text.
    pub spliced: Arc<[u8]>,
    /// From this offset of `spliced` on, this many bytes have been dropped.
    dropped: Vec<(u32, u32)>,
}

impl Text {
    pub fn new(bytes: Arc<[u8]>) -> Self {
        let written = match &*bytes {
            [0xef, 0xbb, 0xbf, rest @ ..] => rest.into(),
            [0xff, 0xfe, rest @ ..] => from_utf16(rest, u16::from_le_bytes),
            [0xfe, 0xff, rest @ ..] => from_utf16(rest, u16::from_be_bytes),
            _ => bytes,
        };
        let (mut spliced, mut dropped, mut copied) = (Vec::new(), Vec::new(), 0);
        for start in memchr::memchr2_iter(b'\\', b'?', &written) {
            let (character, length) = match written[start..] {
                [b'\\', ..] => (b'\\', 1),
                [b'?', b'?', third, ..] if let Some(character) = trigraph(third) => (character, 3),
                _ => continue,
            };
            let splice = line_end_length(&written[start + length..]).filter(|_| character == b'\\');
            if splice.is_some() || length == 3 {
                spliced.extend_from_slice(&written[copied..start]);
                spliced.extend(splice.is_none().then_some(character));
                copied = start + length + splice.unwrap_or(0);
                dropped.push((spliced.len() as u32, (copied - spliced.len()) as u32));
            }
        }
        let spliced = if copied == 0 { written.clone() } else { [&spliced, &written[copied..]].concat().into() };
        Self { written, spliced, dropped }
    }

    pub fn written_offset(&self, spliced: u32) -> u32 {
        let before = &self.dropped[..self.dropped.partition_point(|&(from, _)| from <= spliced)];
        (spliced + before.last().map_or(0, |&(_, bytes)| bytes)).min(self.written.len() as u32)
    }
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Arc<[u8]> {
    let units: Vec<_> = bytes.as_chunks().0.iter().map(|&pair| unit(pair)).collect();
    String::from_utf16_lossy(&units).into_bytes().into()
}

fn trigraph(third: u8) -> Option<u8> {
    memchr::memchr(third, b"=/'()!<>-").map(|index| b"#\\^[]|{}~"[index])
}

/// Blanks between a backslash and the end of its line are invisible, so they do not undo the splice.
fn line_end_length(text: &[u8]) -> Option<usize> {
    let blanks = text.iter().position(|byte| !matches!(byte, b' ' | b'\t'))?;
    match text[blanks..] {
        [b'\r', b'\n', ..] => Some(blanks + 2),
        [b'\r' | b'\n', ..] => Some(blanks + 1),
        _ => None,
    }
}
