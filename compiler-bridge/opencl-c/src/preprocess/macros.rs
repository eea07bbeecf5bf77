//! Macro definitions, and the table of them.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::queries::Query;
use super::{Preprocessor, predefined};
use crate::source::Span;
use crate::symbol::Symbol;
use crate::token::{Token, TokenFlags, TokenKind};
use crate::warnings::Group;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    /// The argument of this parameter, fully expanded.
    Expanded(u16),
    /// As it was written: an operand of `##`.
    Verbatim(u16),
    Stringified(u16),
    Paste,
    /// `__VA_OPT__`, whose contents are this many of the following pieces.
    Optional {
        pieces: u32,
        stringified: bool,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub token: Token,
    pub role: Role,
}

pub(super) struct Macro {
    pub span: Span,
    /// `None` for an object-like macro.
    pub parameters: Option<Vec<Symbol>>,
    pub variadic: bool,
    pub body: Vec<Piece>,
}

#[derive(Clone, Default)]
pub(super) enum Meaning {
    /// Not yet looked for among the predefined macros, which thus cost nothing until they are named.
    #[default]
    Unknown,
    Undefined,
    Macro(Rc<Macro>),
    Query(Query),
}

#[derive(Clone, Default)]
pub(super) struct Entry {
    pub meaning: Meaning,
    pub is_active: bool,
}

#[derive(Default)]
pub(crate) struct Macros {
    pub(super) for_library: bool,
    entries: Vec<Entry>,
    changed: Vec<Symbol>,
    unparsed: FxHashMap<String, String>,
}

impl Macros {
    pub(super) fn entry(&mut self, name: Symbol) -> &mut Entry {
        if name.index() >= self.entries.len() {
            self.entries.resize((name.index() + 1).next_power_of_two(), Entry::default());
        }
        &mut self.entries[name.index()]
    }

    pub(super) fn set(&mut self, name: Symbol, meaning: Meaning) {
        self.entry(name).meaning = meaning;
        self.changed.push(name);
    }

    pub(super) fn define_lazily(&mut self, name: &str, body: &str) {
        self.unparsed.insert(name.into(), format!(" {body}"));
        self.entries.clear();
    }

    pub(super) fn forget_changes(&mut self) {
        while let Some(name) = self.changed.pop() {
            *self.entry(name) = Entry::default();
        }
    }
}

impl Macro {
    fn is_same_as(&self, other: &Self) -> bool {
        let key = |piece: &Piece| (piece.token.kind, piece.token.symbol, piece.token.flags, piece.role);
        (&self.parameters, self.variadic) == (&other.parameters, other.variadic)
            && self.body.iter().map(key).eq(other.body.iter().map(key))
    }
}

type Fault = (Span, &'static str);

impl Preprocessor<'_> {
    pub(super) fn lookup(&mut self, name: Symbol) -> &Entry {
        if matches!(self.macros.entry(name).meaning, Meaning::Unknown) {
            self.macros.entry(name).meaning = self.predefined(name);
        }
        self.macros.entry(name)
    }

    pub(super) fn is_defined(&mut self, name: Symbol) -> bool {
        !matches!(self.lookup(name).meaning, Meaning::Undefined)
    }

    #[cold]
    fn predefined(&mut self, name: Symbol) -> Meaning {
        let name = self.session.symbols.text(name);
        if let Some(query) = Query::named(name) {
            return Meaning::Query(query);
        }
        let unparsed = self.macros.unparsed.get(name).cloned();
        let Some(text) = unparsed.or_else(|| predefined::definition(name, self.session, self.macros.for_library))
        else {
            return Meaning::Undefined;
        };
        let tokens = self.tokenise(text.as_bytes(), Span::NONE);
        self.parse_macro(Span::NONE, &tokens).map_or(Meaning::Undefined, |found| Meaning::Macro(found.into()))
    }

    pub(super) fn define(&mut self, name: Token, rest: &[Token]) {
        let new = match self.parse_macro(name.span, rest) {
            Ok(new) => new,
            Err((span, message)) => return self.error(span, message),
        };
        let previous = match &self.lookup(name.symbol).meaning {
            Meaning::Macro(old) if !old.is_same_as(&new) => Some(old.span),
            _ => None,
        };
        if let Some(previous) = previous {
            self.warning(Group::MacroRedefined, name.span, format!("'{}' macro redefined", self.spelling(name)));
            if previous != Span::NONE {
                self.session.diagnostics.note(previous, "previous definition is here");
            }
        }
        self.macros.set(name.symbol, Meaning::Macro(new.into()));
    }

    /// `tokens` are what follows the name.
    fn parse_macro(&mut self, span: Span, mut tokens: &[Token]) -> Result<Macro, Fault> {
        let mut new = Macro { span, parameters: None, variadic: false, body: Vec::with_capacity(tokens.len()) };
        if let [open, rest @ ..] = tokens
            && open.kind == TokenKind::LeftParen
            && !open.flags.contains(TokenFlags::SPACE_BEFORE)
        {
            let close = rest.iter().position(|token| token.kind == TokenKind::RightParen);
            let close = close.ok_or((open.span, "missing ')' in macro parameter list"))?;
            self.parse_parameters(&rest[..close], open.span, &mut new)?;
            tokens = &rest[close + 1..];
        }
        let positions: FxHashMap<_, _> = new.parameters.iter().flatten().copied().zip(0..=u16::MAX).collect();
        match &new.parameters {
            Some(parameters) if parameters.len() > usize::from(u16::MAX) => {
                return Err((span, "the macro exceeds the limit of 65535 parameters"));
            }
            Some(parameters) if parameters.len() != positions.len() => return Err((span, "duplicate macro parameter")),
            _ => {}
        }
        let optional = new.variadic.then(|| self.session.symbols.intern("__VA_OPT__"));
        parse_body(tokens, new.parameters.as_ref().map(|_| &positions), optional, &mut new.body)?;
        if let Some(first) = new.body.first_mut() {
            first.token.flags = TokenFlags::empty();
        }
        Ok(new)
    }

    fn parse_parameters(&mut self, list: &[Token], open: Span, new: &mut Macro) -> Result<(), Fault> {
        let parameters = new.parameters.insert(Vec::new());
        for parameter in list.split(|token| token.kind == TokenKind::Comma).filter(|_| !list.is_empty()) {
            let kind = |index: usize| parameter.get(index).map(|token| token.kind);
            parameters.push(match (new.variadic, kind(0), kind(1), kind(2)) {
                (false, Some(TokenKind::Identifier), None | Some(TokenKind::Ellipsis), None) => parameter[0].symbol,
                (false, Some(TokenKind::Ellipsis), None, None) => self.session.symbols.intern("__VA_ARGS__"),
                _ => return Err((parameter.first().map_or(open, |token| token.span), "invalid macro parameter list")),
            });
            new.variadic = kind(parameter.len() - 1) == Some(TokenKind::Ellipsis);
        }
        Ok(())
    }
}

fn parse_body(
    tokens: &[Token],
    parameters: Option<&FxHashMap<Symbol, u16>>,
    optional: Option<Symbol>,
    body: &mut Vec<Piece>,
) -> Result<(), Fault> {
    let is_paste = |token: &Token| token.kind == TokenKind::HashHash;
    if let Some(paste) =
        tokens.first().filter(|token| is_paste(token)).or(tokens.last().filter(|token| is_paste(token)))
    {
        return Err((paste.span, "'##' cannot appear at either end of a macro expansion"));
    }
    let mut index = 0;
    while let Some(&token) = tokens.get(index) {
        let stringified = token.kind == TokenKind::Hash && parameters.is_some();
        let pasted = tokens[..index].last().is_some_and(is_paste) || tokens.get(index + 1).is_some_and(is_paste);
        index += usize::from(stringified);
        let name = tokens.get(index).filter(|token| token.kind == TokenKind::Identifier).map(|token| token.symbol);
        index += 1;
        if name.is_some() && name == optional {
            let contents =
                parenthesised(&tokens[index..]).ok_or((token.span, "expected '(...)' after '__VA_OPT__'"))?;
            let start = body.len();
            body.push(Piece { token, role: Role::Plain });
            parse_body(contents, parameters, None, body)?;
            body[start].role = Role::Optional { pieces: (body.len() - start - 1) as u32, stringified };
            index += contents.len() + 2;
            continue;
        }
        let role = match name.and_then(|name| parameters?.get(&name)) {
            Some(&parameter) if stringified => Role::Stringified(parameter),
            Some(&parameter) if pasted => Role::Verbatim(parameter),
            Some(&parameter) => Role::Expanded(parameter),
            None if stringified => return Err((token.span, "'#' is not followed by a macro parameter")),
            None if is_paste(&token) => Role::Paste,
            None => Role::Plain,
        };
        body.push(Piece { token, role });
    }
    Ok(())
}

/// What is inside the parentheses with which `tokens` start.
pub(super) fn parenthesised(tokens: &[Token]) -> Option<&[Token]> {
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        depth += i32::from(token.kind == TokenKind::LeftParen) - i32::from(token.kind == TokenKind::RightParen);
        depth <= 0
    })?;
    tokens.get(1..close)
}
