//! The C preprocessor.

mod condition;
mod directive;
mod expand;
mod float_pragmas;
mod include;
mod lexer;
mod macros;
mod pragma;
mod predefined;
mod queries;
mod text;

use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

pub(crate) use macros::Macros;
pub(crate) use text::Text;

use crate::limits;
use crate::options::MacroOption;
use crate::session::Session;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::token::{Token, TokenFlags, TokenKind};
use crate::warnings::Group;
use directive::Conditional;
use include::Origin;
use lexer::Lexer;
use pragma::PragmaState;

/// Everything outside the source that a build can observe, so that the caller can record it and play it back.
pub trait Host {
    /// `Ok(None)` if no such file exists.
    fn read(&mut self, path: &Path) -> Result<Option<Arc<[u8]>>, String>;
    /// Seconds since 1970, for `__DATE__` and `__TIME__`.
    fn now(&mut self) -> i64;
}

/// A host with no files, at the start of 1970.
pub struct NoHost;

impl Host for NoHost {
    fn read(&mut self, _: &Path) -> Result<Option<Arc<[u8]>>, String> {
        Ok(None)
    }

    fn now(&mut self) -> i64 {
        0
    }
}

pub struct Input<'a> {
    pub text: Arc<[u8]>,
    /// Names and texts, found before any file.
    pub headers: &'a [(String, Arc<[u8]>)],
    pub host: &'a mut dyn Host,
}

struct File {
    lexer: Lexer,
    text: Arc<[u8]>,
    origin: Origin,
    /// Innermost last.
    conditionals: Vec<Conditional>,
}

/// How much of each limit is spent.
#[derive(Default)]
struct Spent {
    source_bytes: usize,
    includes: usize,
    directive_tokens: usize,
    expanded_tokens: usize,
    pasted_bytes: usize,
    nesting: usize,
}

struct Preprocessor<'a> {
    session: &'a mut Session,
    macros: &'a mut Macros,
    headers: &'a [(String, Arc<[u8]>)],
    host: &'a mut dyn Host,
    /// Innermost last. Empty at the end, and after a fatal error.
    files: Vec<File>,
    /// Tokens to read before the file's, last first.
    pending: Vec<Token>,
    /// The macros being rescanned, each with the length at which `pending` holds no more of it.
    active: Vec<(Symbol, usize)>,
    /// The spacing of a macro's name, for the first token of its expansion or, if it has none, the next.
    carried: TokenFlags,
    pragmas: PragmaState,
    counter: u32,
    spent: Spent,
    end: Span,
}

impl Session {
    /// Defines a macro that only the built-in library sees.
    pub fn define_for_library(&mut self, name: &str, body: &str) {
        self.library_macros.define_lazily(name, body);
    }

    /// A piece of the built-in library. It sees every predefined macro, and none of the user's or of other pieces.
    pub fn preprocess_library(&mut self, name: &str, text: &str) -> Vec<Token> {
        let mut macros = std::mem::take(&mut self.library_macros);
        macros.for_library = true;
        let mut host = NoHost;
        let mut preprocessor = Preprocessor::new(self, &mut macros, &[], &mut host);
        preprocessor.enter(name.into(), text.as_bytes().into(), Origin::Memory, Span::NONE);
        let tokens = preprocessor.run(text.len() / 3);
        macros.forget_changes();
        self.library_macros = macros;
        tokens
    }

    pub fn preprocess(&mut self, input: Input) -> Vec<Token> {
        let mut command_line = String::new();
        for option in &self.options.macros {
            // The comment keeps a final backslash from joining the next line.
            _ = match option {
                MacroOption::Define { name, body } => writeln!(command_line, "#define {name} {body} //"),
                MacroOption::Undefine(name) => writeln!(command_line, "#undef {name} //"),
            };
        }
        let mut macros = Macros::default();
        let expected_tokens = input.text.len().min(limits::TOKENS) / 3;
        let mut preprocessor = Preprocessor::new(self, &mut macros, input.headers, input.host);
        preprocessor.enter("<source>".into(), input.text, Origin::Memory, Span::NONE);
        if !command_line.is_empty() {
            preprocessor.enter("<command line>".into(), command_line.into_bytes().into(), Origin::Memory, Span::NONE);
        }
        preprocessor.run(expected_tokens)
    }
}

impl<'a> Preprocessor<'a> {
    fn new(
        session: &'a mut Session,
        macros: &'a mut Macros,
        headers: &'a [(String, Arc<[u8]>)],
        host: &'a mut dyn Host,
    ) -> Self {
        let (files, pending, active, carried, pragmas, counter, spent, end) = Default::default();
        Self { session, macros, headers, host, files, pending, active, carried, pragmas, counter, spent, end }
    }

    fn run(mut self, expected_tokens: usize) -> Vec<Token> {
        let mut tokens = Vec::with_capacity(expected_tokens);
        loop {
            let token = self.next_expanded();
            match token.kind {
                TokenKind::End => break,
                TokenKind::Stray => self.report_stray(token),
                _ if tokens.len() < limits::TOKENS => tokens.push(token),
                _ => self.exceed(token.span, limits::TOKENS, "tokens after preprocessing"),
            }
        }
        if self.session.diagnostics.should_stop() {
            tokens = Vec::new();
        }
        tokens.push(Token::new(TokenKind::End, Symbol::default(), self.end));
        tokens
    }

    fn report_stray(&mut self, token: Token) {
        let spelling = self.spelling(token);
        let message = match spelling.chars().find(|character| matches!(character, '"' | '\'')) {
            Some(quote) => format!("missing terminating {quote} character"),
            None if spelling.len() > 1 && spelling.starts_with('\\') => "source is not valid UTF-8".into(),
            None => format!("unexpected character '{}' in program", spelling.escape_debug()),
        };
        self.error(token.span, message);
    }

    fn enter(&mut self, name: Arc<str>, bytes: Arc<[u8]>, origin: Origin, included_at: Span) {
        self.spent.source_bytes += bytes.len();
        if self.spent.source_bytes > limits::SOURCE_BYTES {
            return self.exceed(included_at, limits::SOURCE_BYTES, "bytes of source");
        }
        let text = Text::new(bytes);
        let spliced = text.spliced.clone();
        let base = self.session.sources.add(name, text, included_at);
        let lexer = Lexer::new(spliced.clone(), base);
        self.files.push(File { lexer, text: spliced, origin, conditionals: Vec::new() });
    }

    /// The next token of the files, with directives carried out.
    fn next_from_file(&mut self) -> Token {
        while let Some(file) = self.files.last_mut() {
            match file.lexer.next(&mut self.session.symbols) {
                Some(token) if token.kind == TokenKind::Hash && token.flags.contains(TokenFlags::STARTS_LINE) => {
                    if let Some(pragma) = self.directive() {
                        return pragma;
                    }
                }
                Some(token) => return token,
                None => self.leave_file(),
            }
        }
        Token::new(TokenKind::End, Symbol::default(), self.end)
    }

    fn leave_file(&mut self) {
        let Some(file) = self.files.pop() else { return };
        let trailing_blanks = file.text.len() - file.text.trim_ascii_end().len();
        let end = file.lexer.position() - trailing_blanks as u32;
        self.end = Span { start: end, end };
        if let Some(span) = file.lexer.unterminated_comment {
            self.error(span, "unterminated /* comment");
        }
        if let Some(conditional) = file.conditionals.last() {
            self.error(conditional.span, "unterminated conditional directive");
        }
    }

    fn spelling(&self, token: Token) -> &str {
        token.spelling(&self.session.symbols)
    }

    /// The tokens as text, with one space wherever they had any.
    fn spell(&self, tokens: &[Token]) -> String {
        let mut text = String::new();
        for &token in tokens {
            if text.len() > limits::PASTED_BYTES {
                break;
            }
            if !text.is_empty() && token.flags.contains(TokenFlags::SPACE_BEFORE) {
                text.push(' ');
            }
            text.push_str(self.spelling(token));
        }
        text
    }

    fn make(&mut self, kind: TokenKind, spelling: &str, span: Span) -> Token {
        self.spend_text(spelling.len(), span);
        Token::new(kind, self.session.symbols.intern(spelling), span)
    }

    /// The tokens of one line of text that is in no file.
    fn tokenise(&mut self, text: &[u8], span: Span) -> Vec<Token> {
        let mut tokens = Lexer::new(text.into(), 0).rest_of_line(&mut self.session.symbols);
        tokens.iter_mut().for_each(|token| token.span = span);
        tokens
    }

    fn spend_text(&mut self, bytes: usize, span: Span) {
        self.spent.pasted_bytes += bytes;
        if self.spent.pasted_bytes > limits::PASTED_BYTES {
            self.exceed(span, limits::PASTED_BYTES, "bytes of text made by macros");
        }
    }

    /// False once the limit is passed.
    fn spend_tokens(&mut self, count: usize, span: Span) -> bool {
        self.spent.expanded_tokens += count;
        if self.spent.expanded_tokens > limits::EXPANDED_TOKENS {
            self.exceed(span, limits::EXPANDED_TOKENS, "tokens of macro expansion");
        }
        !self.session.diagnostics.should_stop()
    }

    fn warning(&mut self, group: Group, span: Span, message: impl Into<String>) {
        self.session.diagnostics.warning(group, span, message);
        self.stop_if_told();
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        self.session.diagnostics.error(span, message);
        self.stop_if_told();
    }

    fn fatal(&mut self, span: Span, message: impl Into<String>) {
        self.session.diagnostics.fatal(span, message);
        self.stop_if_told();
    }

    fn exceed(&mut self, span: Span, limit: usize, of_what: &str) {
        self.fatal(span, format!("the program exceeds the limit of {limit} {of_what}"));
    }

    /// With nothing left to read, every loop ends.
    fn stop_if_told(&mut self) {
        if self.session.diagnostics.should_stop() {
            self.files.clear();
            self.pending.clear();
        }
    }
}
