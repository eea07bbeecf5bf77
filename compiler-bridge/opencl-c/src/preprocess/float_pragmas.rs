//! The pragmas that say how floats are computed.

use clvk_ir::FloatFlags;

use super::Preprocessor;
use crate::source::Span;
use crate::token::{FloatPragma, Pragma, Token, TokenKind};

/// What `float_control(precise, on)` takes back of the build options.
const RELAXATIONS: FloatFlags =
    FloatFlags::REASSOCIATE.union(FloatFlags::APPROXIMATE).union(FloatFlags::FINITE).union(FloatFlags::NO_SIGNED_ZERO);

impl Preprocessor<'_> {
    /// `None` for another kind of pragma, and for one that has been reported or asks for what holds anyway.
    pub(super) fn float_pragma(&mut self, line: &[Token], span: Span) -> Option<Pragma> {
        let words = line.iter().filter(|token| token.kind == TokenKind::Identifier);
        let words: Vec<_> = words.map(|&token| self.spelling(token)).collect();
        let contracts = |switch| FloatPragma::Allow(FloatFlags::CONTRACT, switch);
        let steps = match words[..] {
            ["OPENCL" | "STDC", "FP_CONTRACT", "ON" | "on" | "DEFAULT"] => vec![contracts(true)],
            ["OPENCL" | "STDC", "FP_CONTRACT", "OFF" | "off"] => vec![contracts(false)],
            ["OPENCL" | "STDC", "FP_CONTRACT", ..] => {
                return self.ignore(span, "expected 'ON', 'OFF' or 'DEFAULT' in pragma".into());
            }
            ["OPENCL", "SELECT_ROUNDING_MODE", "rte"] | ["STDC", "FENV_ROUND", "FE_TONEAREST" | "FE_DYNAMIC"] => vec![],
            ["OPENCL", "SELECT_ROUNDING_MODE", ..] | ["STDC", "FENV_ROUND", ..] => {
                return self.refuse_pragma(line, span);
            }
            ["float_control", "push"] => vec![FloatPragma::Push],
            ["float_control", "pop"] => vec![FloatPragma::Pop],
            ["float_control", "precise" | "except", ref rest @ ..] => {
                let push = rest.contains(&"push").then_some(FloatPragma::Push);
                let precision = FloatPragma::Allow(RELAXATIONS, rest.contains(&"off"));
                push.into_iter().chain((words[1] == "precise").then_some(precision)).collect()
            }
            ["clang", "fp", ref settings @ ..] => {
                let mut steps = Vec::new();
                for setting in settings.chunks(2) {
                    let flags = match setting {
                        ["contract", _] => FloatFlags::CONTRACT,
                        ["reassociate", _] => FloatFlags::REASSOCIATE,
                        ["reciprocal", _] => FloatFlags::APPROXIMATE,
                        ["exceptions", _] | ["eval_method", "source"] => continue,
                        _ => return self.refuse_pragma(line, span),
                    };
                    steps.push(FloatPragma::Allow(flags, setting[1] != "off"));
                }
                steps
            }
            _ => vec![],
        };
        (!steps.is_empty()).then_some(Pragma::Float(steps))
    }
}
