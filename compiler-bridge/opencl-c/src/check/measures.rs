//! `sizeof`, `_Alignof` and `vec_step`.

use super::Checker;
use crate::source::Span;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Kind, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    Size,
    Alignment,
    Step,
}

impl Checker<'_> {
    /// A variable may be more aligned than its type.
    pub fn measure_object(&mut self, measure: Measure, object: ExprId, span: Span) -> ExprId {
        self.note_read(object);
        let mut ty = self.ty(object);
        if let ExprKind::Variable(variable) = self.program[object].kind {
            ty.align_log2 =
                Some(self.program.variables[variable].align.max(self.program.types.align(ty)).ilog2() as u8);
        }
        self.measure(measure, ty, span)
    }

    pub fn measure(&mut self, measure: Measure, ty: Type, span: Span) -> ExprId {
        let (size_t, layout) = (self.program.types.size_t(), self.program.types.layout(ty));
        match (measure, ty.kind) {
            (_, Kind::Error) => self.poison(span),
            (Measure::Step, Kind::Number(_, lanes)) => self.constant(Type::INT, lanes.next_power_of_two().into(), span),
            (Measure::Step, _) => {
                self.invalid(span, format!("'vec_step' requires a scalar or vector type, {} invalid", self.quote(ty)))
            }
            _ if layout.is_none() => {
                self.invalid(span, format!("invalid application to an incomplete type {}", self.quote(ty)))
            }
            (Measure::Size, _) => self.constant(size_t, self.program.types.bytes(ty).into(), span),
            (Measure::Alignment, _) => self.constant(size_t, self.program.types.align(ty).into(), span),
        }
    }
}
