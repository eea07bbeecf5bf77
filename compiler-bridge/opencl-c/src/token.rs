//! Tokens, as the preprocessor hands them to the parser.

use crate::source::Span;
use crate::symbol::{Symbol, Symbols};
use crate::warnings::Warnings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub(crate) flags: TokenFlags,
    /// The spelling of an identifier or a literal.
    pub symbol: Symbol,
    /// A token from a macro's body has the span of the outermost macro's name.
    pub span: Span,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct TokenFlags: u8 {
        const SPACE_BEFORE = 1;
        const STARTS_LINE = 2;
        /// The name of a macro that was met inside its own expansion.
        const NEVER_EXPAND = 4;
    }
}

macro_rules! token_kinds {
    ($($punctuator:ident = $spelling:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum TokenKind {
            /// Keywords too.
            Identifier,
            /// Read by `literal::number`.
            Number,
            /// Read by `literal::character`.
            Character,
            /// Read by `literal::string`. The parser joins neighbours.
            String,
            /// Read by `Session::pragma`. May stand between any two tokens.
            Pragma,
            /// A character that starts no token. The preprocessor reports and drops those that reach its output.
            Stray,
            /// The last token of every stream.
            End,
            $($punctuator,)*
        }

        impl TokenKind {
            pub fn punctuation(self) -> Option<&'static str> {
                match self {
                    $(Self::$punctuator => Some($spelling),)*
                    _ => None,
                }
            }
        }
    };
}

token_kinds! {
    LeftParen = "(",
    RightParen = ")",
    LeftBracket = "[",
    RightBracket = "]",
    LeftBrace = "{",
    RightBrace = "}",
    Dot = ".",
    Arrow = "->",
    Ellipsis = "...",
    Comma = ",",
    Semicolon = ";",
    Colon = ":",
    Question = "?",
    Tilde = "~",
    Bang = "!",
    Plus = "+",
    Minus = "-",
    Star = "*",
    Slash = "/",
    Percent = "%",
    Amp = "&",
    Pipe = "|",
    Caret = "^",
    ShiftLeft = "<<",
    ShiftRight = ">>",
    PlusPlus = "++",
    MinusMinus = "--",
    AmpAmp = "&&",
    PipePipe = "||",
    Less = "<",
    Greater = ">",
    LessEqual = "<=",
    GreaterEqual = ">=",
    EqualEqual = "==",
    BangEqual = "!=",
    Equal = "=",
    PlusEqual = "+=",
    MinusEqual = "-=",
    StarEqual = "*=",
    SlashEqual = "/=",
    PercentEqual = "%=",
    AmpEqual = "&=",
    PipeEqual = "|=",
    CaretEqual = "^=",
    ShiftLeftEqual = "<<=",
    ShiftRightEqual = ">>=",
    Hash = "#",
    HashHash = "##",
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pragma {
    /// `unroll`, `nounroll` and `clang loop`. The count is a constant expression that ends with `TokenKind::End`.
    Unroll { count: Option<Vec<Token>> },
    /// `FP_CONTRACT`, `float_control` and `clang fp`.
    Float(Vec<FloatPragma>),
    /// The levels of warnings from here on, with `push` and `pop` already followed.
    Diagnostic(Warnings),
    /// The largest alignment of members from here on, with `push` and `pop` already followed.
    Pack(Option<u32>),
    /// `OPENCL EXTENSION`, for `all` or an extension that the device has.
    Extension { name: Symbol, enable: bool },
}

/// One thing that a pragma asks of the arithmetic that follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatPragma {
    /// Whether these liberties may be taken, as far as the build options give them.
    Allow(clvk_ir::FloatFlags, bool),
    Push,
    Pop,
}

impl Token {
    pub fn new(kind: TokenKind, symbol: Symbol, span: Span) -> Self {
        Self { kind, flags: TokenFlags::empty(), symbol, span }
    }

    pub fn spelling(self, symbols: &Symbols) -> &str {
        match self.kind {
            TokenKind::Pragma => "#pragma",
            TokenKind::End => "",
            kind => kind.punctuation().unwrap_or_else(|| symbols.text(self.symbol)),
        }
    }
}
