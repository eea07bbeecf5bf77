//! What a program may ask of the front end. `docs/language.md` lists these.

/// The largest size of the source and everything that it includes, counting a file each time it is read.
pub const SOURCE_BYTES: usize = 64 << 20;
pub const INCLUDE_DEPTH: usize = 200;
pub const INCLUDES: usize = 100_000;
/// The deepest nesting of macro calls inside macro arguments, and of operators in an `#if`.
pub const MACRO_NESTING: usize = 1024;
/// Tokens in a unit after preprocessing, and in all its directives.
pub const TOKENS: usize = 8 << 20;
/// Tokens that macros may copy, rescanning included.
pub const EXPANDED_TOKENS: usize = 32 << 20;
/// Text that `#` and `##` may make.
pub const PASTED_BYTES: usize = 64 << 20;
/// The deepest nesting of brackets, statements, declarators and prefix operators inside one another.
pub const NESTING: usize = 1024;
/// The greatest depth of an expression's tree, where `a + b + c` is two levels deep.
pub const EXPRESSION_DEPTH: usize = 20_000;
/// The largest total size of all of a unit's variables that are not private, and of all that have a constant
/// initialiser.
pub const STATIC_BYTES: u64 = 256 << 20;
/// Elements that GNU C's `[first ... last]` designators may set in a unit.
pub const DESIGNATED_ELEMENTS: usize = 4 << 20;
pub const ERRORS: usize = 20;
pub const WARNINGS: usize = 200;
