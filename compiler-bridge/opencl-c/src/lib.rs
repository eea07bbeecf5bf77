//! The OpenCL C front end: source text in, IR out.
//!
//! `preprocess` makes tokens; `parse` reads them and has `check` build the typed `tree`; `lower` turns the functions
//! that kernels reach into IR, and has the built-ins that they call parsed as it meets them.
#![forbid(unsafe_code)]

mod attributes;
mod check;
mod clang_names;
mod constant;
pub mod diagnostics;
pub mod features;
pub mod limits;
pub mod literal;
mod lower;
pub mod options;
mod parse;
pub mod preprocess;
pub mod session;
pub mod source;
pub mod symbol;
pub mod token;
mod tree;
mod types;
pub mod warnings;

use clvk_ir::Module;

use check::Checker;
use session::Session;
use token::{Token, TokenKind};

/// Gives `None` if the session's diagnostics have an error. A `whole_program` keeps only what its kernels reach; any
/// other unit keeps all that another may link to.
pub fn compile(session: &mut Session, input: preprocess::Input, whole_program: bool) -> Option<Module> {
    parse::intern_keywords(&mut session.symbols);
    let tokens = session.preprocess(input);
    let names_doubles = |token: &Token| {
        token.kind == TokenKind::Identifier && features::names_doubles(session.symbols.text(token.symbol))
    };
    session.features.double = session.features.double || tokens.iter().any(names_doubles);
    // The parser meets the pragmas about warnings afresh.
    session.diagnostics.policy = session.options.warnings;
    let mut checker = Checker::new(session);
    parse::translation_unit(&mut checker, tokens);
    lower::module(&mut checker, whole_program)
}

/// Compiles text as a part of the built-in library, whose private names it sees. Keeps every external function.
pub fn compile_library(session: &mut Session, text: &str) -> Option<Module> {
    parse::intern_keywords(&mut session.symbols);
    let mut checker = Checker::new(session);
    checker.enter_library();
    let tokens = checker.session.preprocess_library("<library>", text);
    parse::translation_unit(&mut checker, tokens);
    lower::module(&mut checker, false)
}
