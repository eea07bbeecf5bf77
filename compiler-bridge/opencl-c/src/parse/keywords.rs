//! The reserved words. They are interned first, so a symbol's number tells which one it is.

use clvk_interface::ImageAccess;
use clvk_ir::Space;

use crate::check::{Measure, StorageClass};
use crate::symbol::{Symbol, Symbols};
use crate::types::Qualifiers;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    Specifier(Specifier),
    Measure(Measure),
    Asm,
    Break,
    Case,
    Continue,
    Default,
    Do,
    Else,
    Extension,
    For,
    Generic,
    Goto,
    If,
    Return,
    StaticAssert,
    Switch,
    While,
}

/// A word that can start a declaration.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Specifier {
    Word(TypeWord),
    Qualifier(Qualifiers),
    Space(Space),
    Access(ImageAccess),
    Storage(StorageClass),
    /// `auto` and `register`, which OpenCL C lacks.
    Automatic,
    Inline,
    NoReturn,
    Kernel,
    Struct,
    Union,
    Enum,
    Typeof,
    AutoType,
    Atomic,
    AlignAs,
    Attribute,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TypeWord {
    Void,
    Bool,
    Char,
    Short,
    Int,
    Long,
    Int128,
    Half,
    Float,
    Double,
    Signed,
    Unsigned,
}

macro_rules! keywords {
    ($($($spelling:literal)|+ => $keyword:expr,)*) => { &[$($(($spelling, $keyword),)+)*] };
}

const fn word(word: TypeWord) -> Keyword {
    Keyword::Specifier(Specifier::Word(word))
}

const KEYWORDS: &[(&str, Keyword)] = {
    use Keyword::Specifier as S;
    keywords! {
        "void" => word(TypeWord::Void),
        "bool" | "_Bool" => word(TypeWord::Bool),
        "char" => word(TypeWord::Char),
        "short" => word(TypeWord::Short),
        "int" => word(TypeWord::Int),
        "long" => word(TypeWord::Long),
        "__int128" => word(TypeWord::Int128),
        "half" | "_Float16" => word(TypeWord::Half),
        "float" => word(TypeWord::Float),
        "double" => word(TypeWord::Double),
        "signed" | "__signed" | "__signed__" => word(TypeWord::Signed),
        "unsigned" => word(TypeWord::Unsigned),
        "const" | "__const" | "__const__" => S(Specifier::Qualifier(Qualifiers::CONST)),
        "volatile" | "__volatile" | "__volatile__" => S(Specifier::Qualifier(Qualifiers::VOLATILE)),
        "restrict" | "__restrict" | "__restrict__" => S(Specifier::Qualifier(Qualifiers::RESTRICT)),
        "private" | "__private" => S(Specifier::Space(Space::Private)),
        "local" | "__local" => S(Specifier::Space(Space::Local)),
        "global" | "__global" => S(Specifier::Space(Space::Global)),
        "constant" | "__constant" => S(Specifier::Space(Space::Constant)),
        "generic" | "__generic" => S(Specifier::Space(Space::Generic)),
        "read_only" | "__read_only" => S(Specifier::Access(ImageAccess::ReadOnly)),
        "write_only" | "__write_only" => S(Specifier::Access(ImageAccess::WriteOnly)),
        "read_write" | "__read_write" => S(Specifier::Access(ImageAccess::ReadWrite)),
        "typedef" => S(Specifier::Storage(StorageClass::Typedef)),
        "extern" => S(Specifier::Storage(StorageClass::Extern)),
        "static" => S(Specifier::Storage(StorageClass::Static)),
        "auto" | "register" => S(Specifier::Automatic),
        "inline" | "__inline" | "__inline__" => S(Specifier::Inline),
        "_Noreturn" => S(Specifier::NoReturn),
        "kernel" | "__kernel" => S(Specifier::Kernel),
        "struct" => S(Specifier::Struct),
        "union" => S(Specifier::Union),
        "enum" => S(Specifier::Enum),
        "typeof" | "__typeof" | "__typeof__" => S(Specifier::Typeof),
        "__auto_type" => S(Specifier::AutoType),
        "_Atomic" => S(Specifier::Atomic),
        "_Alignas" => S(Specifier::AlignAs),
        "__attribute" | "__attribute__" => S(Specifier::Attribute),
        "sizeof" => Keyword::Measure(Measure::Size),
        "_Alignof" | "__alignof" | "__alignof__" => Keyword::Measure(Measure::Alignment),
        "vec_step" => Keyword::Measure(Measure::Step),
        "__asm" | "__asm__" => Keyword::Asm,
        "break" => Keyword::Break,
        "case" => Keyword::Case,
        "continue" => Keyword::Continue,
        "default" => Keyword::Default,
        "do" => Keyword::Do,
        "else" => Keyword::Else,
        "__extension__" => Keyword::Extension,
        "for" => Keyword::For,
        "_Generic" => Keyword::Generic,
        "goto" => Keyword::Goto,
        "if" => Keyword::If,
        "return" => Keyword::Return,
        "_Static_assert" => Keyword::StaticAssert,
        "switch" => Keyword::Switch,
        "while" => Keyword::While,
    }
};

/// Must come before any other symbol is interned.
pub fn intern_keywords(symbols: &mut Symbols) {
    for (index, (spelling, _)) in KEYWORDS.iter().enumerate() {
        assert_eq!(symbols.intern(spelling).index(), index, "keywords are the first symbols");
    }
}

pub fn keyword(symbol: Symbol) -> Option<Keyword> {
    KEYWORDS.get(symbol.index()).map(|&(_, keyword)| keyword)
}
