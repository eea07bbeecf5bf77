//! Cuts spliced text into preprocessing tokens.

use std::fmt::Write;
use std::sync::Arc;

use crate::limits;
use crate::source::Span;
use crate::symbol::{Symbol, Symbols};
use crate::token::{Token, TokenFlags, TokenKind};

pub(super) struct Lexer {
    text: Arc<[u8]>,
    base: u32,
    offset: usize,
    /// For the next token.
    flags: TokenFlags,
    pub unterminated_comment: Option<Span>,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

fn first_character(text: &[u8]) -> Option<char> {
    text[..text.len().min(4)].utf8_chunks().next()?.valid().chars().next()
}

/// The character that `\u00e9` or `\U000000e9` names, and the length of that name. ASCII has none.
fn universal_character(text: &[u8]) -> Option<(char, usize)> {
    let length = match text {
        [b'\\', b'u', ..] => 6,
        [b'\\', b'U', ..] => 10,
        _ => return None,
    };
    let code =
        text.get(2..length)?.iter().try_fold(0, |code, &digit| Some(code << 4 | char::from(digit).to_digit(16)?))?;
    Some((char::from_u32(code).filter(|character| !character.is_ascii())?, length))
}

impl Lexer {
    pub fn new(text: Arc<[u8]>, base: u32) -> Self {
        Self { text, base, offset: 0, flags: TokenFlags::STARTS_LINE, unterminated_comment: None }
    }

    pub fn position(&self) -> u32 {
        self.base + self.offset as u32
    }

    fn rest(&self) -> &[u8] {
        &self.text[self.offset..]
    }

    /// Skips blanks and comments, and gives the next byte, which may end the line.
    fn skip_blanks(&mut self) -> Option<u8> {
        loop {
            let rest = self.rest();
            self.offset += match *rest {
                // Applications count a string's final zero in its length, and DOS editors end files with 0x1a.
                [b' ' | b'\t' | 0 | 0x0b | 0x0c | 0x1a, ..] => 1,
                [b'/', b'/', ..] => memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
                [b'/', b'*', ..] => self.comment_length(),
                [0x80..=0xff, ..] => match first_character(rest) {
                    // Sources that are joined from several files have byte-order marks in the middle.
                    Some(blank) if blank.is_whitespace() || blank == '\u{feff}' => blank.len_utf8(),
                    _ => return Some(rest[0]),
                },
                _ => return rest.first().copied(),
            };
            self.flags |= TokenFlags::SPACE_BEFORE;
        }
    }

    fn comment_length(&mut self) -> usize {
        let rest = self.rest();
        if let Some(slash) = memchr::memchr_iter(b'/', rest).find(|&slash| slash > 2 && rest[slash - 1] == b'*') {
            return slash + 1;
        }
        self.unterminated_comment = Some(Span { start: self.position(), end: self.position() + 2 });
        self.rest().len()
    }

    /// Skips to the next token, on whatever line, and gives its first byte.
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match self.skip_blanks()? {
                b'\n' | b'\r' => self.offset += 1,
                byte => return Some(byte),
            }
            self.flags |= TokenFlags::STARTS_LINE | TokenFlags::SPACE_BEFORE;
        }
    }

    pub fn next(&mut self, symbols: &mut Symbols) -> Option<Token> {
        self.peek().map(|_| self.token(symbols))
    }

    pub fn next_in_line(&mut self, symbols: &mut Symbols) -> Option<Token> {
        self.skip_blanks().filter(|byte| !matches!(byte, b'\n' | b'\r')).map(|_| self.token(symbols))
    }

    /// Stops one token past the limit.
    pub fn rest_of_line(&mut self, symbols: &mut Symbols) -> Vec<Token> {
        std::iter::from_fn(|| self.next_in_line(symbols)).take(limits::TOKENS + 1).collect()
    }

    /// `<name>` or `"name"`, in which a backslash escapes nothing. Gives whether it was in angles.
    pub fn header_name(&mut self) -> Option<(String, bool)> {
        let close = match self.skip_blanks()? {
            b'<' => b'>',
            b'"' => b'"',
            _ => return None,
        };
        let rest = &self.rest()[1..];
        let length = memchr::memchr3(close, b'\n', b'\r', rest).filter(|&end| rest[end] == close)?;
        let name = String::from_utf8_lossy(&rest[..length]).into_owned();
        self.offset += length + 2;
        Some((name, close == b'>'))
    }

    pub fn skip_line(&mut self) {
        while let Some(byte) = self.skip_blanks().filter(|byte| !matches!(byte, b'\n' | b'\r')) {
            let rest = self.rest();
            let plain = || rest[1..].iter().take_while(|byte| !b"\n\r/\"'".contains(byte)).count() + 1;
            self.offset += if matches!(byte, b'"' | b'\'') { quoted(rest, 0).1 } else { plain() };
        }
    }

    /// The position of the line after the one whose end has been reached.
    pub fn next_line_position(&self) -> u32 {
        self.position() + if self.rest().starts_with(b"\r\n") { 2 } else { self.rest().len().min(1) as u32 }
    }

    /// Skips lines until it has passed the `#` of a directive.
    pub fn skip_to_directive(&mut self, symbols: &mut Symbols) -> Option<Token> {
        loop {
            self.skip_line();
            if matches!(self.peek()?, b'#' | b'%') && self.token(symbols).kind == TokenKind::Hash {
                match self.next_in_line(symbols) {
                    Some(name) if name.kind == TokenKind::Identifier => return Some(name),
                    _ => {}
                }
            }
        }
    }

    fn token(&mut self, symbols: &mut Symbols) -> Token {
        let rest = self.rest();
        let (kind, length) = scan(rest);
        let symbol = match kind {
            _ if kind.punctuation().is_some() => Symbol::default(),
            TokenKind::Identifier if rest[..length].contains(&b'\\') => {
                symbols.intern(&with_characters(&rest[..length]))
            }
            _ => intern(symbols, &rest[..length]),
        };
        let start = self.position();
        self.offset += length;
        Token { kind, flags: std::mem::take(&mut self.flags), symbol, span: Span { start, end: self.position() } }
    }
}

/// An identifier with each universal character name replaced, so that both spellings are one symbol.
fn with_characters(mut word: &[u8]) -> String {
    let mut text = String::new();
    while let Some((character, length)) =
        universal_character(word).or_else(|| first_character(word).map(|first| (first, first.len_utf8())))
    {
        text.push(character);
        word = &word[length..];
    }
    text
}

/// Bytes that are not UTF-8 become octal escapes, which in a literal mean the same.
fn intern(symbols: &mut Symbols, spelling: &[u8]) -> Symbol {
    if let Ok(spelling) = str::from_utf8(spelling) {
        return symbols.intern(spelling);
    }
    let mut escaped = String::new();
    for chunk in spelling.utf8_chunks() {
        escaped.push_str(chunk.valid());
        chunk.invalid().iter().for_each(|byte| _ = write!(escaped, "\\{byte:03o}"));
    }
    symbols.intern(&escaped)
}

/// The kind and length of the token at the start of `text`, which is not empty.
pub(super) fn scan(text: &[u8]) -> (TokenKind, usize) {
    match *text {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (TokenKind::Number, number_length(text)),
        [b'"' | b'\'', ..] => quoted(text, 0),
        [b'L' | b'u' | b'U', b'"' | b'\'', ..] => quoted(text, 1),
        [b'u', b'8', b'"', ..] => quoted(text, 2),
        _ => match word_length(text) {
            0 => punctuator(text),
            length => (TokenKind::Identifier, length),
        },
    }
}

fn word_length(text: &[u8]) -> usize {
    let mut length = 0;
    loop {
        length += match text.get(length) {
            Some(&byte) if is_word_byte(byte) => 1,
            Some(b'\\') => match universal_character(&text[length..]) {
                Some((letter, written)) if letter.is_alphanumeric() => written,
                _ => return length,
            },
            Some(0x80..) => match first_character(&text[length..]) {
                Some(letter) if letter.is_alphanumeric() => letter.len_utf8(),
                _ => return length,
            },
            _ => return length,
        };
    }
}

fn number_length(text: &[u8]) -> usize {
    let continues = |pair: &[u8]| match *pair {
        [b'e' | b'E' | b'p' | b'P', b'+' | b'-'] | [_, b'.'] => true,
        _ => is_word_byte(pair[1]),
    };
    1 + text.windows(2).take_while(|pair| continues(pair)).count()
}

/// A quote that its line does not close takes the rest of the line, as a stray token.
fn quoted(text: &[u8], prefix: usize) -> (TokenKind, usize) {
    let quote = text[prefix];
    let mut end = prefix + 1;
    loop {
        end += match text[end..] {
            [] | [b'\n' | b'\r', ..] => return (TokenKind::Stray, end),
            [b'\\', next, ..] if next != b'\n' && next != b'\r' => 2,
            [b'"', ..] if quote == b'"' => return (TokenKind::String, end + 1),
            [b'\'', ..] if quote == b'\'' => return (TokenKind::Character, end + 1),
            _ => 1,
        };
    }
}

fn punctuator(text: &[u8]) -> (TokenKind, usize) {
    use TokenKind::*;
    let or_with_equal = |plain, assigning, length| match text.get(length) {
        Some(b'=') => (assigning, length + 1),
        _ => (plain, length),
    };
    match *text {
        [b'(', ..] => (LeftParen, 1),
        [b')', ..] => (RightParen, 1),
        [b'[', ..] => (LeftBracket, 1),
        [b']', ..] => (RightBracket, 1),
        [b'{', ..] => (LeftBrace, 1),
        [b'}', ..] => (RightBrace, 1),
        [b',', ..] => (Comma, 1),
        [b';', ..] => (Semicolon, 1),
        [b'?', ..] => (Question, 1),
        [b'~', ..] => (Tilde, 1),
        [b'<', b':', ..] => (LeftBracket, 2),
        [b':', b'>', ..] => (RightBracket, 2),
        [b'<', b'%', ..] => (LeftBrace, 2),
        [b'%', b'>', ..] => (RightBrace, 2),
        [b'%', b':', b'%', b':', ..] => (HashHash, 4),
        [b'%', b':', ..] => (Hash, 2),
        [b':', ..] => (Colon, 1),
        [b'.', b'.', b'.', ..] => (Ellipsis, 3),
        [b'.', ..] => (Dot, 1),
        [b'#', b'#', ..] => (HashHash, 2),
        [b'#', ..] => (Hash, 1),
        [b'-', b'>', ..] => (Arrow, 2),
        [b'+', b'+', ..] => (PlusPlus, 2),
        [b'-', b'-', ..] => (MinusMinus, 2),
        [b'&', b'&', ..] => (AmpAmp, 2),
        [b'|', b'|', ..] => (PipePipe, 2),
        [b'<', b'<', ..] => or_with_equal(ShiftLeft, ShiftLeftEqual, 2),
        [b'>', b'>', ..] => or_with_equal(ShiftRight, ShiftRightEqual, 2),
        [b'<', ..] => or_with_equal(Less, LessEqual, 1),
        [b'>', ..] => or_with_equal(Greater, GreaterEqual, 1),
        [b'=', ..] => or_with_equal(Equal, EqualEqual, 1),
        [b'!', ..] => or_with_equal(Bang, BangEqual, 1),
        [b'+', ..] => or_with_equal(Plus, PlusEqual, 1),
        [b'-', ..] => or_with_equal(Minus, MinusEqual, 1),
        [b'*', ..] => or_with_equal(Star, StarEqual, 1),
        [b'/', ..] => or_with_equal(Slash, SlashEqual, 1),
        [b'%', ..] => or_with_equal(Percent, PercentEqual, 1),
        [b'&', ..] => or_with_equal(Amp, AmpEqual, 1),
        [b'|', ..] => or_with_equal(Pipe, PipeEqual, 1),
        [b'^', ..] => or_with_equal(Caret, CaretEqual, 1),
        _ => (Stray, first_character(text).map_or(1, char::len_utf8)),
    }
}
