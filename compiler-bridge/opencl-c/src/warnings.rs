//! The groups of warnings, and what options and pragmas ask to be done with each.

macro_rules! groups {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// A kind of warning that can be switched as one. The names are clang's, where it has the warning.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Group {
            $($(#[$doc])* $variant,)*
        }

        const NAMES: &[&str] = &[$($name,)*];
    };
}

groups! {
    ArrayBounds = "array-bounds",
    Attributes = "attributes",
    Directive = "#warnings",
    DiscardedQualifiers = "incompatible-pointer-types-discards-qualifiers",
    DivisionByZero = "division-by-zero",
    DoubleConstant = "double-constant",
    ExcessInitialisers = "excess-initializers",
    IgnoredPragmas = "ignored-pragmas",
    ImplicitInt = "implicit-int",
    IncompatiblePointers = "incompatible-pointer-types",
    IntConversion = "int-conversion",
    /// An error by default: the program would run, but not as it asks.
    IgnoredMeaning = "ignored-meaning",
    MacroRedefined = "macro-redefined",
    /// Illegal, but with a plain meaning.
    Pedantic = "pedantic",
    PointerMismatch = "pointer-type-mismatch",
    PointerSign = "pointer-sign",
    PragmaMessages = "#pragma-messages",
    /// A call that fails the build unless the optimiser removes it.
    UnresolvedCall = "unresolved-call",
    UnknownAttributes = "unknown-attributes",
}

/// What becomes of a warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Ignored,
    Warning,
    Error,
}

/// The level of every group of warnings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Warnings {
    /// `-w`, which leaves errors alone.
    pub are_hidden: bool,
    /// `-Werror`.
    pub are_errors: bool,
    is_silenced: bool,
    chosen: [Option<Level>; NAMES.len()],
}

impl Warnings {
    /// Obeys what follows `-W` in an option. A group that only other compilers have is no error.
    pub fn obey(&mut self, option: &str) {
        match option.split_once('=') {
            Some(("error", group)) => self.choose(group, Level::Error),
            Some(("no-error", group)) => self.choose(group, Level::Warning),
            _ if option == "error" || option == "no-error" => self.are_errors = option == "error",
            _ => option.strip_prefix("no-").into_iter().for_each(|group| self.choose(group, Level::Ignored)),
        }
    }

    /// Sets the level of the group with this name, or with `everything` of all groups.
    pub fn choose(&mut self, group: &str, level: Level) {
        for (name, chosen) in NAMES.iter().zip(&mut self.chosen) {
            // In clang, the warning about qualifiers is also one about pointer types.
            if group == "everything"
                || name.strip_prefix(group).is_some_and(|rest| rest.is_empty() || rest.starts_with("-discards"))
            {
                *chosen = Some(level);
            }
        }
    }

    /// Ignores every warning from now on, whatever options and pragmas say.
    pub fn silence(&mut self) {
        self.is_silenced = true;
    }

    /// What becomes of this group's warnings now.
    pub fn level(&self, group: Group) -> Level {
        let only_informs = matches!(group, Group::PragmaMessages | Group::UnresolvedCall);
        let level = self.chosen[group as usize].unwrap_or(match group {
            Group::IgnoredMeaning => Level::Error,
            _ if self.are_errors && !self.are_hidden && !only_informs => Level::Error,
            _ => Level::Warning,
        });
        if self.is_silenced || level == Level::Warning && self.are_hidden { Level::Ignored } else { level }
    }
}
