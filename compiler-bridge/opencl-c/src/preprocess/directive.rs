//! Lines that start with `#`.

use super::Preprocessor;
use super::macros::Meaning;
use crate::source::Span;
use crate::token::{Token, TokenKind};
use crate::warnings::Group;
use crate::{limits, literal};

pub(super) struct Conditional {
    pub span: Span,
    taken: bool,
    had_else: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Test {
    Expression,
    Defined(bool),
    Else,
}

#[derive(Clone, Copy)]
enum Branching {
    Open(Test),
    Alternative(Test),
    Close,
}

impl Branching {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "if" => Self::Open(Test::Expression),
            "ifdef" => Self::Open(Test::Defined(true)),
            "ifndef" => Self::Open(Test::Defined(false)),
            "elif" => Self::Alternative(Test::Expression),
            "elifdef" => Self::Alternative(Test::Defined(true)),
            "elifndef" => Self::Alternative(Test::Defined(false)),
            "else" => Self::Alternative(Test::Else),
            "endif" => Self::Close,
            _ => return None,
        })
    }
}

impl Preprocessor<'_> {
    /// Carries out the directive whose `#` was just read. Only a pragma may give a token.
    pub(super) fn directive(&mut self) -> Option<Token> {
        let name = self.files.last_mut()?.lexer.next_in_line(&mut self.session.symbols)?;
        if let Some(branching) = Branching::named(self.spelling(name)) {
            self.branch(branching, name.span);
            return None;
        }
        if let keyword @ ("include" | "include_next") = self.spelling(name) {
            self.include(name.span, keyword == "include_next");
            return None;
        }
        let line = self.rest_of_line();
        match self.spelling(name) {
            "define" => {
                let defined = self.macro_name(&line, name.span)?;
                self.define(defined, &line[1..]);
            }
            "undef" => {
                let undefined = self.macro_name(&line, name.span)?;
                self.macros.set(undefined.symbol, Meaning::Undefined);
            }
            "pragma" => return self.pragma(&line, name.span),
            "line" => {
                let line = self.expand_list(&line, name.span);
                self.set_line(line.first().copied().unwrap_or(name), line.get(1).copied());
            }
            _ if name.kind == TokenKind::Number => self.set_line(name, line.first().copied()),
            "error" => self.error(name.span, self.spell(&line)),
            "warning" => self.warning(Group::Directive, name.span, self.spell(&line)),
            "ident" | "sccs" => {}
            other => self.error(name.span, format!("invalid preprocessing directive '#{other}'")),
        }
        None
    }

    pub(super) fn rest_of_line(&mut self) -> Vec<Token> {
        let Some(file) = self.files.last_mut() else { return Vec::new() };
        let mut line = file.lexer.rest_of_line(&mut self.session.symbols);
        self.spent.directive_tokens += line.len();
        if let Some(last) = line.last().filter(|_| self.spent.directive_tokens > limits::TOKENS) {
            self.exceed(last.span, limits::TOKENS, "tokens in directives");
            line.clear();
        }
        line
    }

    fn macro_name(&mut self, line: &[Token], directive: Span) -> Option<Token> {
        match line.first() {
            Some(&name) if self.spelling(name) == "defined" => {
                self.error(name.span, "'defined' cannot be a macro name")
            }
            Some(&name) if name.kind == TokenKind::Identifier => return Some(name),
            Some(other) => self.error(other.span, "macro name must be an identifier"),
            None => self.error(directive, "macro name missing"),
        }
        None
    }

    fn set_line(&mut self, number: Token, name: Option<Token>) {
        let Ok(line) = self.spelling(number).parse() else {
            return self.error(number.span, "#line directive requires a decimal line number");
        };
        let name = match name.map(|name| (name.span, literal::string(self.spelling(name)))) {
            Some((_, Ok(bytes))) => Some(String::from_utf8_lossy(&bytes).into()),
            Some((span, Err(_))) => return self.error(span, "invalid file name in #line directive"),
            None => None,
        };
        self.spend_text(name.as_ref().map_or(0, |name: &std::sync::Arc<str>| name.len()), number.span);
        let Some(file) = self.files.last() else { return };
        let sources = &mut self.session.sources;
        let name = name.or_else(|| Some(sources.locate(file.lexer.position())?.file.clone()));
        sources.mark_line(file.lexer.next_line_position(), line, name.unwrap_or_default());
    }

    /// Goes on until it is in a group that is not skipped.
    fn branch(&mut self, mut branching: Branching, mut span: Span) {
        while !self.enters_group(branching, span) {
            let Some(next) = self.skip_group() else { return };
            (branching, span) = next;
        }
    }

    fn enters_group(&mut self, branching: Branching, span: Span) -> bool {
        let line = self.rest_of_line();
        let Some(file) = self.files.last_mut() else { return true };
        let (test, taken) = match (branching, file.conditionals.pop()) {
            (Branching::Open(test), outer) => {
                file.conditionals.extend(outer);
                (test, false)
            }
            (_, None) => {
                self.error(span, "conditional directive without #if");
                return true;
            }
            (Branching::Close, _) => return true,
            (Branching::Alternative(test), Some(current)) => {
                if current.had_else {
                    self.error(span, "conditional directive after #else");
                }
                (test, current.taken)
            }
        };
        let holds = !taken
            && match test {
                Test::Expression => self.condition(&line, span),
                Test::Defined(wanted) => {
                    self.macro_name(&line, span).is_some_and(|name| self.is_defined(name.symbol) == wanted)
                }
                Test::Else => true,
            };
        if let Some(file) = self.files.last_mut() {
            file.conditionals.push(Conditional { span, taken: taken || holds, had_else: test == Test::Else });
        }
        holds
    }

    /// Gives the directive that ends the group.
    fn skip_group(&mut self) -> Option<(Branching, Span)> {
        let mut depth = 0usize;
        loop {
            let name = self.files.last_mut()?.lexer.skip_to_directive(&mut self.session.symbols)?;
            match Branching::named(self.spelling(name)) {
                Some(Branching::Open(_)) => depth += 1,
                Some(branching) if depth == 0 => return Some((branching, name.span)),
                Some(Branching::Close) => depth -= 1,
                _ => {}
            }
        }
    }
}
