//! `#pragma` and `_Pragma`. Those that concern the parser become tokens; unknown ones are ignored, as C asks.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::include::normalised;
use super::macros::{Meaning, parenthesised};
use super::{Preprocessor, Text};
use crate::attributes::{self, Support};
use crate::source::Span;
use crate::symbol::Symbol;
use crate::token::{Pragma, Token, TokenKind};
use crate::warnings::{Group, Level, Warnings};
use crate::{features, literal};

#[derive(Default)]
pub(super) struct PragmaState {
    once: Vec<(PathBuf, Arc<[u8]>)>,
    pack: Option<u32>,
    pushed_packs: Vec<(Option<Symbol>, Option<u32>)>,
    pushed_policies: Vec<Warnings>,
    pushed_macros: FxHashMap<Symbol, Vec<Meaning>>,
}

impl PragmaState {
    /// One file can be reached by an absolute and a relative path, so the shorter is compared, and the contents.
    pub fn was_marked_once(&self, path: &Path, text: &Arc<[u8]>) -> bool {
        let path = normalised(path);
        self.once.iter().any(|(marked, spliced)| {
            *marked == path
                || (marked.ends_with(&path) || path.ends_with(marked)) && Text::new(text.clone()).spliced == *spliced
        })
    }
}

impl Preprocessor<'_> {
    pub(super) fn pragma(&mut self, line: &[Token], span: Span) -> Option<Token> {
        let word = |index: usize| line.get(index).map_or("", |&token| self.spelling(token));
        let pragma = match (word(0), word(1)) {
            ("unroll", _) => self.unroll(&line[1..], span),
            ("GCC", "unroll") => self.unroll(&line[2..], span),
            ("nounroll", _) => self.no_unroll(span),
            ("clang", "loop") => self.loop_hints(&line[2..], span)?,
            ("OPENCL", "EXTENSION") => self.extension(&line[2..], span)?,
            ("OPENCL" | "STDC" | "float_control", _) | ("clang", "fp") => self.float_pragma(line, span)?,
            ("clang" | "GCC", "diagnostic") => self.diagnostic(&line[2..])?,
            ("pack", _) => self.pack(&line[1..], span)?,
            ("options", "align") | ("align", "=")
                if line.iter().any(|&it| matches!(self.spelling(it), "packed" | "mac68k")) =>
            {
                self.refuse_pragma(line, span)?
            }
            ("clang", "attribute") if self.applies_meaning(line) => self.refuse_pragma(line, span)?,
            ("redefine_extname" | "scalar_storage_order", _) => self.refuse_pragma(line, span)?,
            _ => {
                self.preprocessor_pragma(line, span);
                return None;
            }
        };
        self.session.pragmas.push(pragma);
        Some(Token::new(TokenKind::Pragma, Symbol(self.session.pragmas.len() as u32 - 1), span))
    }

    fn preprocessor_pragma(&mut self, line: &[Token], span: Span) -> Option<()> {
        let word = |index: usize| line.get(index).map_or("", |&token| self.spelling(token));
        match (word(0), word(1)) {
            ("once", _) => {
                let file = self.files.last()?;
                let path = normalised(file.origin.path());
                if self.pragmas.once.last().is_none_or(|(last, _)| *last != path) && path.file_name().is_some() {
                    self.pragmas.once.push((path, file.text.clone()));
                }
            }
            (action @ ("push_macro" | "pop_macro"), "(") => {
                let (is_push, name) = (action == "push_macro", literal::string(word(2)).ok()?);
                let name = self.session.symbols.intern(&String::from_utf8_lossy(&name));
                let meaning = self.lookup(name).meaning.clone();
                let pushed = self.pragmas.pushed_macros.entry(name).or_default();
                if is_push { pushed.push(meaning) } else { self.macros.set(name, pushed.pop()?) }
            }
            ("message", _) => {
                let message = self.spell(&line[1..]);
                self.warning(Group::PragmaMessages, span, message);
            }
            ("GCC", "warning") => self.warning(Group::PragmaMessages, span, self.spell(&line[2..])),
            ("GCC", "error") => self.error(span, self.spell(&line[2..])),
            _ => {}
        }
        Some(())
    }

    fn unroll(&mut self, count: &[Token], span: Span) -> Pragma {
        let mut count = self.expand_list(count, span);
        count.retain(|token| !matches!(token.kind, TokenKind::Stray | TokenKind::Pragma | TokenKind::Semicolon));
        count.push(Token::new(TokenKind::End, Symbol::default(), span));
        Pragma::Unroll { count: (count.len() > 1).then_some(count) }
    }

    fn no_unroll(&mut self, span: Span) -> Pragma {
        let one = self.make(TokenKind::Number, "1", span);
        self.unroll(&[one], span)
    }

    fn loop_hints(&mut self, hints: &[Token], span: Span) -> Option<Pragma> {
        let start = hints.iter().position(|&hint| matches!(self.spelling(hint), "unroll" | "unroll_count"))?;
        let value = parenthesised(&hints[start + 1..])?;
        Some(match (self.spelling(hints[start]), self.spelling(*value.first()?)) {
            ("unroll", "disable") => self.no_unroll(span),
            ("unroll", _) => Pragma::Unroll { count: None },
            _ => self.unroll(value, span),
        })
    }

    fn diagnostic(&mut self, line: &[Token]) -> Option<Pragma> {
        let word = |index: usize| line.get(index).map_or("", |&token| self.spelling(token));
        let mut policy = self.session.diagnostics.policy;
        let group = || word(1).strip_prefix("\"-W")?.strip_suffix('"');
        match word(0) {
            "ignored" => policy.choose(group()?, Level::Ignored),
            "warning" => policy.choose(group()?, Level::Warning),
            "error" | "fatal" => policy.choose(group()?, Level::Error),
            "push" => self.pragmas.pushed_policies.push(policy),
            "pop" => policy = self.pragmas.pushed_policies.pop()?,
            _ => return None,
        }
        self.session.diagnostics.policy = policy;
        Some(Pragma::Diagnostic(policy))
    }

    /// Whether `#pragma clang attribute` names an attribute whose loss could go unnoticed.
    fn applies_meaning(&self, line: &[Token]) -> bool {
        let mut names = line.iter().map(|&token| attributes::bare_name(self.spelling(token)));
        names.any(|name| {
            name != "overloadable" && matches!(attributes::support(name), Support::Honoured | Support::Refused)
        })
    }

    pub(super) fn refuse_pragma(&mut self, line: &[Token], span: Span) -> Option<Pragma> {
        self.warning(Group::IgnoredMeaning, span, format!("'#pragma {}' is not supported", self.spell(line)));
        None
    }

    fn extension(&mut self, line: &[Token], span: Span) -> Option<Pragma> {
        let words: Vec<_> = line.iter().take(3).map(|&token| self.spelling(token)).collect();
        let [name, ":", behaviour @ ("enable" | "disable" | "require" | "begin" | "end")] = words[..] else {
            return self.ignore(span, "expected 'name : enable' or 'name : disable' in pragma".into());
        };
        if !features::can_enable(&self.session.target, name) {
            return self.ignore(line[0].span, format!("unsupported OpenCL extension '{name}'"));
        }
        Some(Pragma::Extension { name: line[0].symbol, enable: !matches!(behaviour, "disable" | "end") })
    }

    fn pack(&mut self, line: &[Token], span: Span) -> Option<Pragma> {
        let line = self.expand_list(line, span);
        let Some(list) = parenthesised(&line) else {
            return self.ignore(span, "expected '(...)' after '#pragma pack'".into());
        };
        let of_kind = |kind| list.iter().copied().filter(move |token| token.kind == kind);
        let size = match of_kind(TokenKind::Number).next().map(|size| literal::number(self.spelling(size))) {
            None => None,
            Some(Ok(literal::Number::Integer(size))) if matches!(size.value, 0 | 1 | 2 | 4 | 8 | 16) => {
                Some(size.value)
            }
            Some(_) => return self.ignore(span, "expected #pragma pack parameter to be 1, 2, 4, 8 or 16".into()),
        };
        let mut names = of_kind(TokenKind::Identifier);
        let (action, label) = (names.next(), names.next().map(|label| label.symbol));
        let PragmaState { pack, pushed_packs, .. } = &mut self.pragmas;
        match action.map(|action| action.spelling(&self.session.symbols)) {
            None => *pack = None,
            Some("push") => pushed_packs.push((label, *pack)),
            Some("pop")
                if let Some(index) = pushed_packs.iter().rposition(|pushed| label.is_none() || pushed.0 == label) =>
            {
                *pack = pushed_packs[index].1;
                pushed_packs.truncate(index);
            }
            Some("pop") => return self.ignore(span, "#pragma pack(pop) has no matching push".into()),
            Some(_) => return self.ignore(span, "unknown action for '#pragma pack'".into()),
        }
        if let Some(size) = size {
            *pack = Some(size as u32).filter(|&size| size != 0);
        }
        Some(Pragma::Pack(*pack))
    }

    pub(super) fn ignore(&mut self, span: Span, reason: String) -> Option<Pragma> {
        self.warning(Group::IgnoredPragmas, span, reason + " - ignoring");
        None
    }
}
