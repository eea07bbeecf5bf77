//! Macros whose values are computed: `__LINE__`, `__has_include` and the like, and `_Pragma`.

use time::UtcDateTime;

use super::Preprocessor;
use super::expand::escaped;
use crate::attributes::{self, Support};
use crate::limits;
use crate::token::{Token, TokenKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Query {
    File,
    Line,
    Counter,
    IncludeLevel,
    Date,
    Time,
    Pragma,
    HasInclude {
        next: bool,
    },
    HasAttribute,
    HasBuiltin,
    /// Whether the operand is one of these names.
    Has(&'static [&'static str]),
}

const LANGUAGE_FEATURES: &[&str] =
    &["attribute_ext_vector_type", "attribute_overloadable", "c_alignof", "c_static_assert"];

impl Query {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.strip_prefix('_')? {
            "_FILE__" => Self::File,
            "_LINE__" => Self::Line,
            "_COUNTER__" => Self::Counter,
            "_INCLUDE_LEVEL__" => Self::IncludeLevel,
            "_DATE__" => Self::Date,
            "_TIME__" => Self::Time,
            "Pragma" => Self::Pragma,
            "_has_include" => Self::HasInclude { next: false },
            "_has_include_next" => Self::HasInclude { next: true },
            "_has_attribute" => Self::HasAttribute,
            "_has_builtin" => Self::HasBuiltin,
            "_has_feature" | "_has_extension" => Self::Has(LANGUAGE_FEATURES),
            "_has_c_attribute" | "_has_cpp_attribute" | "_has_declspec_attribute" | "_has_warning" => Self::Has(&[]),
            _ => return None,
        })
    }
}

impl Preprocessor<'_> {
    pub(super) fn answer(&mut self, query: Query, name: Token) -> Option<Token> {
        let span = name.span;
        let number = |value: usize| (TokenKind::Number, value.to_string());
        let string = |text: &str| (TokenKind::String, format!("\"{}\"", escaped(text)));
        let (kind, spelling) = match query {
            Query::File => string(self.session.sources.locate(span.start)?.file),
            Query::Line => number(self.session.sources.locate(span.start)?.line as usize),
            Query::Counter => {
                self.counter += 1;
                number(self.counter as usize - 1)
            }
            Query::IncludeLevel => number(self.files.len().saturating_sub(1)),
            Query::Date | Query::Time => {
                let now = UtcDateTime::from_unix_timestamp(self.host.now()).unwrap_or(UtcDateTime::UNIX_EPOCH);
                string(&match query {
                    Query::Date => format!("{:.3} {:2} {}", now.month(), now.day(), now.year()),
                    _ => format!("{:02}:{:02}:{:02}", now.hour(), now.minute(), now.second()),
                })
            }
            Query::Pragma => return self.pragma_operator(name),
            Query::HasInclude { next } => {
                let operand = self.operand(name)?;
                let (header, angled) = self.header_name(&operand, span)?;
                number(self.find(&header, angled, next, span).is_some().into())
            }
            Query::HasAttribute | Query::HasBuiltin | Query::Has(_) => {
                let operand = self.operand(name)?;
                let asked = operand.first().map_or("", |&token| self.spelling(token));
                number(usize::from(match query {
                    Query::HasBuiltin => crate::clang_names::exists(asked),
                    Query::Has(known) => known.contains(&attributes::bare_name(asked)),
                    _ => matches!(attributes::support(asked), Support::Honoured | Support::Hint),
                }))
            }
        };
        Some(self.make(kind, &spelling, span))
    }

    fn operand(&mut self, name: Token) -> Option<Vec<Token>> {
        if !self.is_before_parenthesis() {
            self.error(name.span, format!("expected '(' after '{}'", self.spelling(name)));
            return None;
        }
        self.read_parenthesised(name, |_| false)
    }

    fn pragma_operator(&mut self, name: Token) -> Option<Token> {
        let operand = self.operand(name)?;
        let text = match self.expand_list(&operand, name.span)[..] {
            [literal] if literal.kind == TokenKind::String => unescaped(self.spelling(literal)),
            _ => {
                self.error(name.span, "_Pragma takes a parenthesised string literal");
                return None;
            }
        };
        self.spend_text(text.len(), name.span);
        if text.len() > limits::TOKENS {
            self.exceed(name.span, limits::TOKENS, "bytes in a pragma");
            return None;
        }
        let line = self.tokenise(text.as_bytes(), name.span);
        self.pragma(&line, name.span)
    }
}

/// Undoes `escaped`, and drops the prefix and quotes.
fn unescaped(literal: &str) -> String {
    let body = literal.split_once('"').and_then(|(_, rest)| rest.strip_suffix('"')).unwrap_or_default();
    body.split("\\\\").map(|part| part.replace("\\\"", "\"")).collect::<Vec<_>>().join("\\")
}
