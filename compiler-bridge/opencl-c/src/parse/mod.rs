//! A recursive-descent parser with one function for each rule of the grammar. It leaves meaning to the checker.

mod assembly;
mod attributes;
mod declarations;
mod declarators;
mod expressions;
mod initialisers;
mod keywords;
mod primaries;
mod specifiers;
mod statements;
mod tags;

use clvk_ir::{FloatFlags, Unroll};
use rustc_hash::FxHashMap;

pub use keywords::intern_keywords;
use keywords::{Keyword, keyword};

use crate::check::{Checker, Name};
use crate::limits;
use crate::options::Version;
use crate::source::Span;
use crate::token::{FloatPragma, Pragma, Token, TokenKind};
use crate::tree::FunctionId;
use crate::types::RecordId;

/// A syntax error has been reported. The enclosing statement or declaration is skipped.
struct Reported;

type Parsed<T> = Result<T, Reported>;

struct Parser<'c, 's> {
    check: &'c mut Checker<'s>,
    /// Without pragmas, and ending with `End`.
    tokens: Vec<Token>,
    position: usize,
    /// Those not obeyed yet, last first, each with the position of the token after it.
    pragmas: Vec<(usize, Token)>,
    pack: Option<u32>,
    /// What `#pragma float_control(push)` has kept.
    pushed_bars: Vec<FloatFlags>,
    /// The `packed` and `aligned` attributes that each struct or union has been declared with.
    declared_layouts: FxHashMap<RecordId, (bool, Option<u32>)>,
    nesting: usize,
    /// Those that initialisers have set without naming each.
    repeated_elements: usize,
    body: statements::Body,
}

pub fn translation_unit(check: &mut Checker, tokens: Vec<Token>) {
    Parser::new(check, tokens).translation_unit();
}

/// Reads a built-in's definition as the body of `function`.
pub fn built_in(check: &mut Checker, tokens: Vec<Token>, function: FunctionId) {
    _ = Parser::new(check, tokens).built_in_definition(function);
}

impl<'c, 's> Parser<'c, 's> {
    fn new(check: &'c mut Checker<'s>, mut tokens: Vec<Token>) -> Self {
        let (mut pragmas, mut kept) = (Vec::new(), 0);
        tokens.retain(|&token| {
            match token.kind {
                TokenKind::Pragma => pragmas.push((kept, token)),
                _ => kept += 1,
            }
            token.kind != TokenKind::Pragma
        });
        pragmas.reverse();
        Self {
            check,
            tokens,
            position: 0,
            pragmas,
            pack: None,
            pushed_bars: Vec::new(),
            declared_layouts: FxHashMap::default(),
            nesting: 0,
            repeated_elements: 0,
            body: statements::Body::default(),
        }
    }

    fn peek(&self) -> Token {
        self.tokens[self.position]
    }

    fn peek_at(&self, distance: usize) -> Token {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    fn advance(&mut self) -> Token {
        let token = self.peek();
        self.position += usize::from(token.kind != TokenKind::End);
        token
    }

    /// From `start` to the last token read.
    fn span_from(&self, start: Span) -> Span {
        start.to(self.tokens[self.position.saturating_sub(1)].span)
    }

    fn is_at(&self, kind: TokenKind) -> bool {
        self.peek().kind == kind
    }

    fn eat(&mut self, kind: TokenKind) -> bool {
        let found = self.is_at(kind);
        // Adding `found` as a number is what Rust 1.95 miscompiles; see `.cargo/rustc`.
        if found {
            self.position += 1;
        }
        found
    }

    #[inline(never)]
    fn expect(&mut self, kind: TokenKind) -> Parsed<()> {
        if self.eat(kind) {
            return Ok(());
        }
        let end = self.tokens[self.position.saturating_sub(1)].span.end;
        let span = if kind == TokenKind::Semicolon { Span { start: end, end } } else { self.peek().span };
        self.fail(span, format!("expected '{}'", kind.punctuation().unwrap_or("end of line")))
    }

    fn keyword_at(&self, distance: usize) -> Option<Keyword> {
        let token = self.peek_at(distance);
        keyword(token.symbol).filter(|_| token.kind == TokenKind::Identifier)
    }

    fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        let found = self.keyword_at(0) == Some(keyword);
        // Adding `found` as a number is what Rust 1.95 miscompiles; see `.cargo/rustc`.
        if found {
            self.position += 1;
        }
        found
    }

    /// An identifier that is no keyword.
    fn name_at(&self, distance: usize) -> Option<Name> {
        let Token { kind, symbol, span, .. } = self.peek_at(distance);
        (kind == TokenKind::Identifier && keyword(symbol).is_none()).then_some(Name { symbol, span })
    }

    fn eat_name(&mut self) -> Option<Name> {
        self.name_at(0).inspect(|_| self.position += 1)
    }

    fn expect_name(&mut self) -> Parsed<Name> {
        self.eat_name().map_or_else(|| self.fail(self.peek().span, "expected identifier"), Ok)
    }

    fn fail<T>(&mut self, span: Span, message: impl Into<String>) -> Parsed<T> {
        self.check.error(span, message);
        Err(Reported)
    }

    fn parenthesised<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(TokenKind::LeftParen)?;
        let result = rule(self)?;
        self.expect(TokenKind::RightParen)?;
        Ok(result)
    }

    /// Every cycle in the grammar passes through here, which bounds the stack.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting >= limits::NESTING {
            let message = format!("nesting is deeper than the limit of {} levels", limits::NESTING);
            self.check.session.diagnostics.fatal(self.tokens[self.position].span, message);
            return Err(Reported);
        }
        self.nesting += 1;
        let result = rule(self);
        self.nesting -= 1;
        result
    }

    fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.check.enter_scope();
        let result = rule(self);
        self.check.leave_scope();
        result
    }

    /// Reads items up to a closing brace or the end, going on after one that has a syntax error.
    fn items(&mut self, mut rule: impl FnMut(&mut Self) -> Parsed<()>) {
        while !self.is_at(TokenKind::RightBrace) && !self.is_at(TokenKind::End) {
            let start = self.position;
            let result = rule(self);
            if self.check.session.diagnostics.should_stop() {
                self.position = self.tokens.len() - 1;
            } else if result.is_err() {
                self.skip_item(start);
            }
        }
    }

    /// Moves past the first `;` or block that ends the item which began at `start`.
    fn skip_item(&mut self, start: usize) {
        let failed_at = std::mem::replace(&mut self.position, start);
        let (mut braces, mut in_for_header) = (0_usize, false);
        loop {
            if self.is_at(TokenKind::End) || self.is_at(TokenKind::RightBrace) && braces == 0 {
                return;
            }
            in_for_header |= braces == 0 && self.keyword_at(0) == Some(Keyword::For);
            let previous = self.advance().kind;
            let ends = match previous {
                TokenKind::LeftBrace => {
                    braces += 1;
                    false
                }
                TokenKind::RightBrace => {
                    braces -= 1;
                    !matches!(self.peek().kind, TokenKind::Semicolon | TokenKind::Comma | TokenKind::RightParen)
                }
                TokenKind::Semicolon => !in_for_header,
                _ => false,
            };
            if ends && braces == 0 && self.position > failed_at && self.keyword_at(0) != Some(Keyword::Else) {
                return;
            }
        }
    }

    /// Obeys the pragmas that have been passed, and gives the unrolling that they ask of the next statement.
    fn obey_pragmas(&mut self) -> Option<Unroll> {
        let mut unroll = None;
        while let Some((_, token)) = self.pragmas.pop_if(|(position, _)| *position <= self.position) {
            match self.check.session.pragma(token).clone() {
                Pragma::Unroll { count: None } => unroll = Some(Unroll::Full),
                Pragma::Unroll { count: Some(tokens) } => {
                    unroll =
                        Parser::new(self.check, tokens).constant_count().ok().map(|count| Unroll::By(count.max(1)));
                }
                Pragma::Float(steps) => steps.into_iter().for_each(|step| self.obey_float_pragma(step)),
                Pragma::Diagnostic(policy) => self.check.session.diagnostics.policy = policy,
                Pragma::Pack(pack) => self.pack = pack,
                Pragma::Extension { name, enable } => {
                    let session = &self.check.session;
                    if session.options.version < Version::V1_2 && matches!(self.check.text(name), "cl_khr_fp64" | "all")
                    {
                        self.check.double_literals = enable && session.features.double;
                    }
                }
            }
        }
        unroll
    }

    fn obey_float_pragma(&mut self, pragma: FloatPragma) {
        let mut barred = self.check.barred;
        match pragma {
            FloatPragma::Allow(flags, allows) => barred.set(flags, !allows),
            FloatPragma::Push => self.pushed_bars.push(barred),
            FloatPragma::Pop => barred = self.pushed_bars.pop().unwrap_or(barred),
        }
        self.check.barred = barred;
    }
}
