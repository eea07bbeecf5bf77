//! Lvalues and their parts: names, pointers, subscripts, members and vector components.

use clvk_ir::Space;
use smallvec::SmallVec;

use super::{Binary, Binding, Checker, Name};
use crate::source::Span;
use crate::tree::{Arithmetic, ExprId, ExprKind, Lanes, Storage, VariableId};
use crate::types::{Kind, Scalar, Type, VECTOR_WIDTHS};
use crate::warnings::Group;

type LaneList = SmallVec<[u8; 16]>;

impl Checker<'_> {
    pub fn identifier(&mut self, name: Name) -> ExprId {
        let Name { symbol, span } = name;
        match self.lookup(symbol) {
            Some(Binding::Variable(variable, _) | Binding::Parameter(variable)) => self.variable(variable, span),
            Some(Binding::Constant(scalar, bits)) => self.constant(scalar, bits, span),
            Some(Binding::Typedef(_)) => {
                self.invalid(span, format!("unexpected type name '{}': expected expression", self.text(symbol)))
            }
            Some(Binding::Function) => self.invalid(span, "taking address of function is not allowed"),
            None => match (self.text(symbol), self.function) {
                ("__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__", Some(function)) => {
                    self.string(self.text(self.program.functions[function].name).into(), span)
                }
                (text, _) => self.invalid(span, format!("use of undeclared identifier '{text}'")),
            },
        }
    }

    pub fn variable(&mut self, variable: VariableId, span: Span) -> ExprId {
        let mention = self.make(ExprKind::Variable(variable), self.program.variables[variable].ty, span);
        self.tables.note_mention(mention, variable);
        mention
    }

    /// Notes that an lvalue is written or pointed at.
    fn needs_memory(&mut self, place: ExprId) {
        match self.program[place].kind {
            ExprKind::Swizzle(inner, _) | ExprKind::After(_, inner) => self.needs_memory(inner),
            ExprKind::Variable(variable) if self.program.variables[variable].storage == Storage::Value => {
                self.program.variables[variable].storage = Storage::Slot;
            }
            _ => (),
        }
    }

    pub(super) fn check_assignable(&mut self, target: ExprId, span: Span) -> bool {
        let ty = self.ty(target);
        let mut root = target;
        while let ExprKind::Member(inner, _) | ExprKind::Swizzle(inner, _) = self.program[root].kind {
            root = inner;
        }
        let repeats_lane = match self.program[target].kind {
            ExprKind::Swizzle(_, lanes) => {
                lanes.first(ty.lanes()).fold(0_u32, |seen, lane| seen | 1 << lane).count_ones() != ty.lanes().into()
            }
            _ => false,
        };
        let message = match ty.kind {
            Kind::Error => return false,
            _ if !self.program.is_lvalue(target) || matches!(self.program[root].kind, ExprKind::Temporary(_)) => {
                "expression is not assignable".into()
            }
            Kind::Array(_) => format!("array type {} is not assignable", self.quote(ty)),
            _ if ty.is_read_only() => format!("read-only variable of type {} is not assignable", self.quote(ty)),
            Kind::Image(..) | Kind::Sampler | Kind::Atomic(_) if !self.in_library => {
                format!("an object of type {} cannot be assigned", self.quote(ty.unqualified()))
            }
            _ if self.program.types.layout(ty).is_none() => {
                format!("incomplete type {} is not assignable", self.quote(ty))
            }
            _ if repeats_lane => "vector is not assignable (contains duplicate components)".into(),
            _ => {
                if self.program.types.holds_const(ty) {
                    let ty = self.quote(ty.unqualified());
                    self.warning(
                        Group::Pedantic,
                        span,
                        format!("an object of type {ty} has a const-qualified member and is not assignable"),
                    );
                }
                self.needs_memory(target);
                return true;
            }
        };
        self.error(span, message);
        false
    }

    pub fn address_of(&mut self, place: ExprId, span: Span) -> ExprId {
        let ty = self.ty(place);
        match (self.program[place].kind, ty.kind) {
            (_, Kind::Error) => self.poison(span),
            (ExprKind::Swizzle(..), _) => self.invalid(span, "address of vector element requested"),
            _ if !self.program.is_lvalue(place) => {
                self.invalid(span, format!("cannot take the address of an rvalue of type {}", self.quote(ty)))
            }
            (_, Kind::Image(..) | Kind::Sampler) => {
                self.invalid(span, format!("invalid argument type {} to unary expression", self.quote(ty)))
            }
            _ => self.pointer_into(place, ty, span.to(self.span(place))),
        }
    }

    fn pointer_into(&mut self, place: ExprId, pointee: Type, span: Span) -> ExprId {
        self.needs_memory(place);
        let pointer = self.pointer_to(pointee);
        self.make(ExprKind::AddressOf(place), pointer, span)
    }

    pub fn dereference(&mut self, pointer: ExprId, span: Span) -> ExprId {
        let pointer = self.rvalue(pointer);
        let ty = self.ty(pointer);
        match self.program.types.pointee(ty) {
            Some(pointee) => self.make(ExprKind::Dereference(pointer), pointee, span.to(self.span(pointer))),
            None if ty.is_error() => pointer,
            None => self.invalid(span, format!("indirection requires pointer operand ({} invalid)", self.quote(ty))),
        }
    }

    pub(super) fn temporary(&mut self, value: ExprId) -> ExprId {
        let value = self.rvalue(value);
        self.make(ExprKind::Temporary(value), self.ty(value).in_space(Space::Private), self.span(value))
    }

    pub fn subscript(&mut self, base: ExprId, index: ExprId, span: Span) -> ExprId {
        let index = self.rvalue(index);
        let index = if self.ty(index).is_int128() { self.convert(index, Scalar::Long) } else { index };
        let base_type = self.ty(base);
        let literal = match self.program[index].kind {
            ExprKind::Constant(_) => self.program.integer(index),
            _ => None,
        };
        let base = match base_type.as_vector() {
            Some((element, lanes)) => {
                if let Some(lane) = literal.filter(|lane| (0..lanes.into()).contains(lane)) {
                    return self.swizzle(base, &[lane as u8], span);
                }
                if let ExprKind::Swizzle(whole, picks) = self.program[base].kind
                    && self.ty(index).is_integer()
                {
                    let lane = self.picked_lane(picks, lanes, index, span);
                    return self.subscript(whole, lane, span);
                }
                let place = if self.program.is_lvalue(base) { base } else { self.temporary(base) };
                self.pointer_into(place, Type::from(element).part_of(self.ty(place)), span)
            }
            None => self.rvalue(base),
        };
        if let (Some(length), Some(position)) =
            (self.program.types.array(base_type).and_then(|array| array.length), literal)
            && length > 1
            && !(0..=length.into()).contains(&position)
        {
            self.warning(
                Group::ArrayBounds,
                span,
                format!("array index {position} is outside the array (which contains {length} elements)"),
            );
        }
        match (self.ty(base), self.ty(index)) {
            (a, b) if a.is_error() || b.is_error() => self.poison(span),
            (a, b) if !a.is_pointer() && !b.is_pointer() => {
                self.invalid(span, "subscripted value is not an array, pointer, or vector")
            }
            (a, b) if !a.is_integer() && !b.is_integer() => {
                self.invalid(self.span(index), "array subscript is not an integer")
            }
            _ => {
                let element = self.binary(Binary::Arithmetic(Arithmetic::Add), base, index, span);
                self.dereference(element, span)
            }
        }
    }

    /// The lane of a whole vector that a swizzle has at a position known only when the program runs.
    fn picked_lane(&mut self, picks: Lanes, count: u8, position: ExprId, span: Span) -> ExprId {
        let low = self.look_up(picks.first(count).map(|lane| lane % 16), 4, position, span);
        if picks.first(count).all(|lane| lane < 16) {
            return low;
        }
        let high = self.look_up(picks.first(count).map(|lane| lane / 16), 1, position, span);
        let sixteen = self.constant(Type::INT, 16, span);
        let high = self.binary(Binary::Arithmetic(Arithmetic::Multiply), high, sixteen, span);
        self.binary(Binary::Arithmetic(Arithmetic::Add), high, low, span)
    }

    /// The entry at `position` of a table that is packed into one integer.
    fn look_up(&mut self, entries: impl Iterator<Item = u8>, bits: u64, position: ExprId, span: Span) -> ExprId {
        let (packed, end) = entries.fold((0, 0), |(packed, end), entry| (packed | u64::from(entry) << end, end + bits));
        let table = self.constant(if end <= 32 { Scalar::UInt } else { Scalar::ULong }, packed, span);
        let [width, mask] = [bits, (1 << bits) - 1].map(|bits| self.constant(Type::INT, bits, span));
        let shift = self.binary(Binary::Arithmetic(Arithmetic::Multiply), position, width, span);
        let shifted = self.binary(Binary::Arithmetic(Arithmetic::ShiftRight), table, shift, span);
        self.binary(Binary::Arithmetic(Arithmetic::And), shifted, mask, span)
    }

    pub fn member(&mut self, base: ExprId, name: Name) -> ExprId {
        let (ty, span) = (self.ty(base), self.span(base).to(name.span));
        let message = match ty.kind {
            Kind::Error => return self.poison(span),
            Kind::Number(_, count @ 2..) => match components(self.text(name.symbol), count) {
                Ok(lanes) => return self.swizzle(base, &lanes, span),
                Err(problem) => {
                    format!(
                        "vector component '{}' of type {} {problem}",
                        self.text(name.symbol),
                        self.quote(ty.unqualified())
                    )
                }
            },
            Kind::Record(_) if self.program.types.layout(ty).is_none() => {
                format!("incomplete definition of type {}", self.quote(ty.unqualified()))
            }
            Kind::Record(_) => {
                let record = if self.program.is_lvalue(base) { base } else { self.temporary(base) };
                match self.program.types.member(self.ty(record), name.symbol) {
                    Some((field, offset)) => return self.make(ExprKind::Member(record, offset), field, span),
                    None => format!("no member named '{}' in {}", self.text(name.symbol), self.quote(ty.unqualified())),
                }
            }
            Kind::Pointer(_) => {
                format!(
                    "member reference type {} is a pointer; did you mean to use '->'?",
                    self.quote(ty.unqualified())
                )
            }
            _ => format!("member reference base type {} is not a structure or union", self.quote(ty.unqualified())),
        };
        self.invalid(name.span, message)
    }

    pub fn member_through_pointer(&mut self, base: ExprId, name: Name) -> ExprId {
        let pointer = self.rvalue(base);
        let ty = self.ty(pointer);
        if !ty.is_pointer() && !ty.is_error() {
            return self.invalid(name.span, format!("member reference type {} is not a pointer", self.quote(ty)));
        }
        let record = self.dereference(pointer, self.span(pointer));
        self.member(record, name)
    }

    pub(super) fn swizzle(&mut self, vector: ExprId, lanes: &[u8], span: Span) -> ExprId {
        let whole = self.ty(vector);
        let Some((element, count)) = whole.as_number() else { return self.poison(span) };
        let ty = Type::number(element, lanes.len() as u8).part_of(whole);
        let kind = match self.program[vector].kind {
            ExprKind::Swizzle(inner, outer) if lanes.iter().all(|&lane| lane < count) => {
                ExprKind::Swizzle(inner, Lanes::new(&lanes.iter().map(|&lane| outer.get(lane)).collect::<LaneList>()))
            }
            _ => ExprKind::Swizzle(vector, Lanes::new(lanes)),
        };
        self.make(kind, ty, span)
    }
}

/// The lanes that a name such as `xy`, `s01` or `lo` selects, or what is wrong with it.
fn components(name: &str, count: u8) -> Result<LaneList, &'static str> {
    let half = count.div_ceil(2);
    let from_set =
        |set: &str| name.chars().map(|letter| set.find(letter).map(|lane| lane as u8)).collect::<Option<LaneList>>();
    let lanes = match name {
        "lo" => return Ok((0..half).collect()),
        "hi" => return Ok((half..2 * half).collect()),
        "even" => return Ok((0..2 * half).step_by(2).collect()),
        "odd" => return Ok((1..2 * half).step_by(2).collect()),
        _ => match name.strip_prefix(['s', 'S']) {
            Some(digits) => {
                digits.chars().map(|digit| digit.to_digit(count.max(16).into()).map(|lane| lane as u8)).collect()
            }
            None => from_set("xyzw").or_else(|| from_set("rgba")),
        },
    };
    let lanes = lanes.ok_or("has an illegal name")?;
    if lanes.iter().any(|&lane| lane >= count) {
        Err("exceeds the vector's length")
    } else if lanes.len() != 1 && !VECTOR_WIDTHS.iter().any(|&width| lanes.len() == width.into()) {
        Err("has an invalid length; supported: 1, 2, 3, 4, 8, 16")
    } else {
        Ok(lanes)
    }
}
