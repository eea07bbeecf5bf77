//! What the stages of one unit's compilation share.

use clvk_interface::Target;

use crate::diagnostics::Diagnostics;
use crate::features::Features;
use crate::options::Options;
use crate::preprocess::Macros;
use crate::source::SourceMap;
use crate::symbol::Symbols;
use crate::token::{Pragma, Token};

pub struct Session {
    pub options: Options,
    pub target: Target,
    /// The features of the unit's language version.
    pub features: Features,
    pub symbols: Symbols,
    pub sources: SourceMap,
    pub diagnostics: Diagnostics,
    pub(crate) pragmas: Vec<Pragma>,
    pub(crate) library_macros: Macros,
}

impl Session {
    /// No symbol is interned yet, so keywords that are interned first are numbered from 0.
    pub fn new(options: Options, target: Target) -> Self {
        Self {
            features: Features::new(&target, options.version),
            diagnostics: Diagnostics::new(options.warnings),
            options,
            target,
            symbols: Symbols::with_capacity(448),
            sources: SourceMap::default(),
            pragmas: Vec::new(),
            library_macros: Macros::default(),
        }
    }

    /// The meaning of a `TokenKind::Pragma`.
    pub fn pragma(&self, token: Token) -> &Pragma {
        &self.pragmas[token.symbol.index()]
    }

    pub fn log(&self) -> String {
        self.diagnostics.render(&self.sources)
    }
}
