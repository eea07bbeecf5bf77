//! Macro replacement.

use std::ops::Range;

use smallvec::SmallVec;

use super::macros::{Macro, Meaning, Piece, Role};
use super::{Preprocessor, lexer};
use crate::limits;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::token::{Token, TokenFlags, TokenKind};

#[derive(Default)]
struct Arguments {
    tokens: Vec<Token>,
    ranges: SmallVec<[Ranges; 6]>,
}

/// Where `Arguments::tokens` holds an argument as written and, once that is needed, expanded.
type Ranges = (Range<usize>, Option<Range<usize>>);

impl Arguments {
    fn written(&self, parameter: usize) -> &[Token] {
        &self.tokens[self.ranges[parameter].0.clone()]
    }
}

impl Preprocessor<'_> {
    fn retire_macros(&mut self) {
        while let Some((name, _)) = self.active.pop_if(|&mut (_, end)| self.pending.len() <= end) {
            self.macros.entry(name).is_active = false;
        }
    }

    pub(super) fn next_unexpanded(&mut self) -> Token {
        self.retire_macros();
        let mut token = self.pending.pop().unwrap_or_else(|| self.next_from_file());
        token.flags |= std::mem::take(&mut self.carried);
        if token.kind == TokenKind::Identifier && !self.active.is_empty() && self.lookup(token.symbol).is_active {
            token.flags |= TokenFlags::NEVER_EXPAND;
        }
        token
    }

    pub(super) fn next_expanded(&mut self) -> Token {
        loop {
            let token = self.next_unexpanded();
            if token.kind != TokenKind::Identifier || token.flags.contains(TokenFlags::NEVER_EXPAND) {
                return token;
            }
            match self.lookup(token.symbol).meaning.clone() {
                Meaning::Macro(called) if called.parameters.is_none() || self.is_before_parenthesis() => {
                    self.expand(token, &called);
                }
                Meaning::Query(query) => {
                    if let Some(answer) = self.answer(query, token) {
                        return Token { flags: token.flags, ..answer };
                    }
                }
                _ => return token,
            }
        }
    }

    pub(super) fn is_before_parenthesis(&mut self) -> bool {
        match self.pending.last() {
            Some(next) => next.kind == TokenKind::LeftParen,
            None => self.files.last_mut().is_some_and(|file| file.lexer.peek() == Some(b'(')),
        }
    }

    /// Makes `tokens`, then an `End`, the next to be read. The reader must read up to the `End`.
    pub(super) fn begin_list(&mut self, tokens: &[Token], end: Span) {
        if self.spend_tokens(tokens.len() + 1, end) {
            self.pending.push(Token::new(TokenKind::End, Symbol::default(), end));
            self.pending.extend(tokens.iter().rev());
        }
    }

    /// Appends the rest of the list that was begun.
    pub(super) fn finish_list(&mut self, output: &mut Vec<Token>, span: Span) {
        self.spent.nesting += 1;
        if self.spent.nesting > limits::MACRO_NESTING {
            self.exceed(span, limits::MACRO_NESTING, "nested macro calls");
        }
        output.extend(std::iter::from_fn(|| Some(self.next_expanded()).filter(|token| token.kind != TokenKind::End)));
        self.spent.nesting -= 1;
    }

    pub(super) fn expand_list(&mut self, tokens: &[Token], span: Span) -> Vec<Token> {
        let mut output = Vec::new();
        self.begin_list(tokens, span);
        self.finish_list(&mut output, span);
        output
    }

    /// Reads from a `(`, which must be next, to its `)`, and drops the outer commas that separate.
    pub(super) fn read_parenthesised(
        &mut self,
        name: Token,
        mut is_separator: impl FnMut(usize) -> bool,
    ) -> Option<Vec<Token>> {
        self.next_unexpanded();
        let (mut tokens, mut depth) = (Vec::with_capacity(16), 0);
        while tokens.len() <= limits::TOKENS {
            let token = self.next_unexpanded();
            match token.kind {
                TokenKind::End => {
                    self.pending.push(token);
                    self.error(name.span, format!("unterminated call of macro '{}'", self.spelling(name)));
                    return None;
                }
                TokenKind::RightParen if depth == 0 => {
                    return self.spend_tokens(tokens.len(), name.span).then_some(tokens);
                }
                TokenKind::Comma if depth == 0 && is_separator(tokens.len()) => continue,
                TokenKind::LeftParen => depth += 1,
                TokenKind::RightParen => depth -= 1,
                _ => {}
            }
            tokens.push(token);
        }
        self.exceed(name.span, limits::TOKENS, "tokens in a macro call");
        None
    }

    fn read_arguments(&mut self, name: Token, called: &Macro, wanted: usize) -> Option<Arguments> {
        let (mut arguments, mut start, mut given) = (Arguments::default(), 0, 1);
        arguments.tokens = self.read_parenthesised(name, |end| {
            let separates = given < wanted;
            if separates {
                arguments.ranges.push((std::mem::replace(&mut start, end)..end, None));
            }
            given += 1;
            separates
        })?;
        let end = arguments.tokens.len();
        let too_many = !called.variadic && given > wanted && (wanted > 0 || end > 0);
        if too_many || given + usize::from(called.variadic) < wanted {
            let (name_text, amount) = (self.spelling(name), if too_many { "many" } else { "few" });
            self.error(name.span, format!("too {amount} arguments provided to macro '{name_text}'"));
            if called.span != Span::NONE {
                self.session.diagnostics.note(called.span, "macro defined here");
            }
            return None;
        }
        arguments.ranges.extend([(start..end, None), (end..end, None)]);
        arguments.ranges.truncate(wanted);
        Some(arguments)
    }

    fn expand(&mut self, name: Token, called: &Macro) {
        let is_outermost = self.active.is_empty();
        let arguments = match &called.parameters {
            Some(parameters) => self.read_arguments(name, called, parameters.len()),
            None => Some(Arguments::default()),
        };
        let Some(mut arguments) = arguments else { return };
        if is_outermost && called.span != Span::NONE {
            self.session.sources.mark_expansion(name.span.start, called.span);
        }
        let mut output = Vec::with_capacity(called.body.len() + arguments.tokens.len());
        self.substitute(&called.body, called.variadic, &mut arguments, name.span, &mut output);
        if self.spend_tokens(called.body.len() + 1, name.span) {
            self.carried = name.flags & TokenFlags::SPACE_BEFORE;
            self.active.push((name.symbol, self.pending.len()));
            self.macros.entry(name.symbol).is_active = true;
            self.pending.extend(output.iter().rev());
        }
    }

    fn expanded<'t>(&mut self, arguments: &'t mut Arguments, parameter: usize, span: Span) -> &'t [Token] {
        let Arguments { tokens, ranges } = arguments;
        let (written, expanded) = &mut ranges[parameter];
        let range = expanded.get_or_insert_with(|| {
            let argument = &tokens[written.clone()];
            if !argument.iter().any(|token| token.kind == TokenKind::Identifier && self.is_defined(token.symbol)) {
                return written.clone();
            }
            let start = tokens.len();
            self.begin_list(argument, span);
            self.finish_list(tokens, span);
            start..tokens.len()
        });
        &tokens[range.clone()]
    }

    fn substitute(
        &mut self,
        body: &[Piece],
        variadic: bool,
        arguments: &mut Arguments,
        span: Span,
        output: &mut Vec<Token>,
    ) {
        let last_parameter = arguments.ranges.len().wrapping_sub(1);
        // Where the left operand of a following `##` starts; it is empty if nothing comes after that.
        let mut operand_start = output.len();
        let (mut index, mut pasting) = (0, false);
        while let Some(&Piece { token, role }) = body.get(index) {
            index += 1;
            let start = output.len();
            match role {
                Role::Paste => {
                    pasting = true;
                    continue;
                }
                Role::Plain => output.push(Token { span, ..token }),
                Role::Expanded(parameter) => output.extend_from_slice(self.expanded(arguments, parameter.into(), span)),
                Role::Verbatim(parameter) => output.extend_from_slice(arguments.written(parameter.into())),
                Role::Stringified(parameter) => output.push(self.stringify(arguments.written(parameter.into()), span)),
                Role::Optional { pieces, stringified } => {
                    let contents = &body[index..][..pieces as usize];
                    index += contents.len();
                    if !self.expanded(arguments, last_parameter, span).is_empty() {
                        self.substitute(contents, variadic, arguments, span, output);
                    }
                    if stringified {
                        let contents = output.split_off(start);
                        output.push(self.stringify(&contents, span));
                    }
                }
            }
            if role != Role::Plain && !self.spend_tokens(output.len() - start, span) {
                return;
            }
            if let Some(first) = output.get_mut(start) {
                first.flags.set(TokenFlags::SPACE_BEFORE, token.flags.contains(TokenFlags::SPACE_BEFORE));
            }
            if !std::mem::take(&mut pasting) || operand_start == start {
                operand_start = start;
            } else if variadic
                && role == Role::Verbatim(last_parameter as u16)
                && output[start - 1].kind == TokenKind::Comma
            {
                // GNU's `, ## __VA_ARGS__` pastes nothing, and drops the comma before an empty list.
                output.truncate(output.len() - usize::from(output.len() == start));
            } else if let Some(&right) = output.get(start)
                && let Some(pasted) = self.paste(output[start - 1], right, span)
            {
                output.splice(start - 1..=start, [pasted]);
            }
        }
    }

    fn paste(&mut self, left: Token, right: Token, span: Span) -> Option<Token> {
        if self.session.diagnostics.should_stop() {
            return None;
        }
        let spelling = [self.spelling(left), self.spelling(right)].concat();
        let (kind, length) = lexer::scan(spelling.as_bytes());
        if length != spelling.len() {
            self.error(span, format!("pasting formed '{spelling}', an invalid preprocessing token"));
            return None;
        }
        Some(Token { flags: left.flags & TokenFlags::SPACE_BEFORE, ..self.make(kind, &spelling, span) })
    }

    fn stringify(&mut self, tokens: &[Token], span: Span) -> Token {
        let mut text = String::from('"');
        for (index, &token) in tokens.iter().enumerate() {
            if text.len() + self.spent.pasted_bytes > limits::PASTED_BYTES {
                break;
            }
            if index > 0 && token.flags.contains(TokenFlags::SPACE_BEFORE) {
                text.push(' ');
            }
            match token.kind {
                TokenKind::String | TokenKind::Character => text.push_str(&escaped(self.spelling(token))),
                _ => text.push_str(self.spelling(token)),
            }
        }
        text.push('"');
        self.make(TokenKind::String, &text, span)
    }
}

/// As it must be written inside a string literal.
pub(super) fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}
