//! Initialisers. Braces, designators and strings are all flattened to values at offsets.

use clvk_ir::Space;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Parsed, Parser};
use crate::check::{Arguments, Purpose};
use crate::limits;
use crate::token::TokenKind;
use crate::tree::{ExprId, ExprKind, Initialiser, Statement};
use crate::types::{Kind, MAX_OBJECT_BYTES, Scalar, Type, Types};
use crate::warnings::Group;

#[derive(Clone, Copy)]
struct Object {
    ty: Type,
    offset: u32,
}

/// An aggregate that is being filled, and which of its parts is next.
#[derive(Clone, Copy)]
struct Level {
    object: Object,
    next: u32,
}

type Levels = SmallVec<[Level; 4]>;

#[derive(Default)]
struct Values {
    /// The type of the object that the outermost braces fill.
    whole: Option<Kind>,
    /// In the order of their offsets.
    list: std::collections::BTreeMap<u32, ExprId>,
    /// The member that each union, by offset and type, was last given.
    members: FxHashMap<(u32, Kind), u32>,
    /// Computes the values that `list` uses more than once.
    shared: Vec<Statement>,
}

impl Level {
    fn part(self, types: &Types) -> Option<Object> {
        let Object { ty, offset } = self.object;
        if let Some(array) = types.array(ty) {
            let stride = u64::from(types.bytes(array.element));
            let room = (MAX_OBJECT_BYTES - u64::from(offset)) / stride.max(1);
            let fits = u64::from(self.next) < array.length.map_or(room, u64::from);
            return fits.then(|| Object { ty: array.element, offset: offset + self.next * stride as u32 });
        }
        let field = types.record(ty)?.fields.get(self.next as usize)?;
        types.layout(field.ty).map(|_| Object { ty: field.ty, offset: offset + field.offset })
    }

    fn advance(&mut self, types: &Types) {
        let is_union = types.record(self.object.ty).is_some_and(|record| record.is_union);
        self.next = if is_union { u32::MAX } else { self.next.saturating_add(1) };
    }
}

impl Parser<'_, '_> {
    /// Gives the type too, since the initialiser sets the length of an array that has none.
    pub(super) fn initialiser(&mut self, ty: Type) -> Parsed<(Type, Initialiser)> {
        let span = self.peek().span;
        if !ty.is_aggregate() {
            return Ok((ty, Initialiser::from_buf([(0, self.plain_initialiser(ty)?)])));
        }
        let (object, mut values) = (Object { ty, offset: 0 }, Values { whole: Some(ty.kind), ..Values::default() });
        let length = if self.is_at(TokenKind::LeftBrace) {
            self.braced_list(object, &mut values)?
        } else {
            let value = self.assignment_expression()?;
            if ty.is_array() && !self.initialises_whole(ty, value) && !self.check.ty(value).is_error() {
                return self.fail(span, "array initializer must be an initializer list");
            }
            self.place_value(object, value, &mut values)
        };
        let ty = match self.check.program.types.array(ty) {
            Some(array) if array.length.is_none() => self.check.array_of(array.element, Some(length.into()), span),
            _ => ty,
        };
        if let Some(first) = values.list.values_mut().next().filter(|_| !values.shared.is_empty()) {
            *first = self.check.after(values.shared, *first, self.check.span(*first));
        }
        Ok((ty, values.list.into_iter().collect()))
    }

    /// Of a scalar or a vector.
    fn plain_initialiser(&mut self, ty: Type) -> Parsed<ExprId> {
        let span = self.peek().span;
        if !self.eat(TokenKind::LeftBrace) {
            let value = self.assignment_expression()?;
            return Ok(self.check.implicit(value, ty, Purpose::Initialising));
        }
        let mut parts = Arguments::new();
        while !self.is_at(TokenKind::RightBrace) {
            parts.push(match ty.as_vector() {
                Some(_) if !self.is_at(TokenKind::LeftBrace) => self.assignment_expression()?,
                vector => {
                    self.nested(|parser| parser.plain_initialiser(vector.map_or(ty, |(element, _)| element.into())))?
                }
            });
            if !self.eat(TokenKind::Comma) {
                break;
            }
        }
        self.expect(TokenKind::RightBrace)?;
        if ty.is_vector() {
            return Ok(self.check.vector_literal(ty, &parts, true, self.span_from(span)));
        }
        if let Some(&excess) = parts.get(1).filter(|_| !ty.is_error()) {
            self.check.warning(
                Group::ExcessInitialisers,
                self.check.span(excess),
                "excess elements in scalar initializer",
            );
        }
        Ok(parts.first().copied().unwrap_or_else(|| self.check.constant(ty.unqualified(), 0, span)))
    }

    /// Gives the number of the object's parts that the list reaches.
    fn braced_list(&mut self, object: Object, values: &mut Values) -> Parsed<u32> {
        self.expect(TokenKind::LeftBrace)?;
        self.forget(object, values);
        let mut levels = Levels::from_slice(&[Level { object, next: 0 }]);
        let mut length = 0;
        if self.is_at(TokenKind::String) && self.is_text(object.ty) {
            let start = self.position;
            let value = self.assignment_expression()?;
            if self.initialises_whole(object.ty, value) {
                length = self.place_value(object, value, values);
                levels[0].next = u32::MAX;
                self.eat(TokenKind::Comma);
            } else {
                self.position = start;
            }
        }
        while !self.is_at(TokenKind::RightBrace) {
            let range = self.designation(&mut levels)?;
            if self.list_item(&mut levels, range, values)? {
                length = length.max(levels[0].next.saturating_add((levels.len() > 1).into()));
            }
            if !self.eat(TokenKind::Comma) {
                break;
            }
        }
        self.expect(TokenKind::RightBrace)?;
        Ok(length)
    }

    /// Reads the value of the next part, and of `repeats` more. Gives whether there was a part left.
    fn list_item(&mut self, levels: &mut Levels, repeats: u32, values: &mut Values) -> Parsed<bool> {
        let span = self.peek().span;
        let Some(mut part) = self.next_part(levels) else {
            return self.item_past_end(&mut levels[0], values).map(|()| false);
        };
        let (depth, first) = (levels.len(), part);
        for &level in levels.iter() {
            self.open(level, values)?;
        }
        if !self.is_at(TokenKind::LeftBrace) {
            let value = self.assignment_expression()?;
            while part.ty.is_aggregate() && !self.initialises_whole(part.ty, value) {
                let level = Level { object: part, next: 0 };
                let Some(inner) = level.part(&self.check.program.types) else {
                    return self.fail(span, "initializer for aggregate with no elements requires explicit braces");
                };
                self.open(level, values)?;
                levels.push(level);
                part = inner;
            }
            self.place_value(part, value, values);
        } else if part.ty.is_aggregate() {
            self.nested(|parser| parser.braced_list(part, values))?;
        } else {
            let value = self.plain_initialiser(part.ty)?;
            self.place_value(part, value, values);
        }
        self.repeat(first, repeats, values)?;
        levels[depth - 1].next += repeats;
        if let Some(level) = levels.last_mut() {
            level.advance(&self.check.program.types);
        }
        Ok(true)
    }

    /// An item for a member that has no length, or one too many.
    fn item_past_end(&mut self, level: &mut Level, values: &mut Values) -> Parsed<()> {
        let (span, types) = (self.peek().span, &self.check.program.types);
        let flexible = types.record(level.object.ty).and_then(|record| record.fields.get(level.next as usize).copied());
        let is_braced = self.is_at(TokenKind::LeftBrace);
        match flexible.filter(|_| !is_braced || self.peek_at(1).kind != TokenKind::RightBrace) {
            // Only a whole variable that outlives the call can grow to hold the elements.
            Some(field)
                if is_braced
                    && level.object.ty.space.is_some_and(|space| space != Space::Private)
                    && values.whole == Some(level.object.ty.kind) =>
            {
                self.check.warning(Group::Pedantic, span, "flexible array member is initialized");
                level.next += 1;
                return self.braced_list(Object { ty: field.ty, offset: field.offset }, values).map(drop);
            }
            Some(_) => {
                self.check.warning(Group::IgnoredMeaning, span, "this flexible array member cannot be initialized")
            }
            None => self.check.warning(Group::ExcessInitialisers, span, "excess elements in initializer"),
        }
        self.plain_initialiser(Type::ERROR).map(drop)
    }

    /// Makes an aggregate ready for one part to be set. Its other parts keep what earlier items gave them, unless it is
    /// a union that held another member.
    fn open(&mut self, level @ Level { object, next }: Level, values: &mut Values) -> Parsed<()> {
        let is_union = self.check.program.types.record(object.ty).is_some_and(|record| record.is_union);
        let whole =
            values.list.get(&object.offset).copied().filter(|&value| self.check.ty(value).kind == object.ty.kind);
        let switches = is_union
            && values.members.insert((object.offset, object.ty.kind), next).is_some_and(|earlier| earlier != next);
        if switches || whole.is_some() {
            self.forget(object, values);
        }
        let Some(whole) = whole.filter(|_| !is_union) else { return Ok(()) };
        let copy = self.share(whole, values);
        let ExprKind::Load(copy) = self.check.program[copy].kind else { return Ok(()) };
        let span = self.check.span(copy);
        for next in 0.. {
            let Some(part) = (Level { next, ..level }).part(&self.check.program.types) else { break };
            self.count_repeats(1)?;
            if self.check.program.types.bytes(part.ty) > 0 {
                let place = self.check.make(
                    ExprKind::Member(copy, part.offset - object.offset),
                    part.ty.in_space(Space::Private),
                    span,
                );
                values.list.insert(part.offset, self.check.make(ExprKind::Load(place), part.ty.unqualified(), span));
            }
        }
        Ok(())
    }

    /// Names a value, so that it is computed once however many parts take it.
    fn share(&mut self, value: ExprId, values: &mut Values) -> ExprId {
        let (statement, name) = self.check.remember(value);
        values.shared.push(statement);
        name
    }

    fn count_repeats(&mut self, count: usize) -> Parsed<()> {
        self.repeated_elements = self.repeated_elements.saturating_add(count);
        if self.repeated_elements > limits::DESIGNATED_ELEMENTS {
            let message = format!("designators set more than the limit of {} elements", limits::DESIGNATED_ELEMENTS);
            return self.fail(self.peek().span, message);
        }
        Ok(())
    }

    /// Leaves the aggregates that are full and had no braces of their own.
    fn next_part(&self, levels: &mut Levels) -> Option<Object> {
        let types = &self.check.program.types;
        loop {
            let part = levels.last()?.part(types);
            if part.is_some() || levels.len() == 1 {
                return part;
            }
            levels.pop();
            levels.last_mut()?.advance(types);
        }
    }

    /// Moves to the designated part, if any. Gives how many more a closing `[first ... last]` covers.
    fn designation(&mut self, levels: &mut Levels) -> Parsed<u32> {
        let mut object = Some(levels[0].object);
        let (mut repeats, start) = (0, self.position);
        while matches!(self.peek().kind, TokenKind::Dot | TokenKind::LeftBracket) {
            if self.position == start {
                levels.clear();
            }
            let token = self.advance();
            let Some(whole) = object.filter(|_| repeats == 0) else {
                return self.fail(token.span, "no designator can follow the previous one");
            };
            match token.kind {
                TokenKind::Dot => self.field_designator(whole, levels)?,
                _ => repeats = self.index_designator(whole, levels)?,
            }
            object = levels.last().and_then(|level| level.part(&self.check.program.types));
        }
        if self.position != start {
            self.expect(TokenKind::Equal)?;
        }
        Ok(repeats)
    }

    fn field_designator(&mut self, mut object: Object, levels: &mut Levels) -> Parsed<()> {
        let name = self.expect_name()?;
        let types = &self.check.program.types;
        while let Some(record) = types.record(object.ty)
            && let Some(&next) = record.field_indices.get(&name.symbol)
        {
            levels.push(Level { object, next });
            let field = record.fields[next as usize];
            if field.name.is_some() {
                return Ok(());
            }
            object = Object { ty: field.ty, offset: object.offset + field.offset };
        }
        let (field, ty) = (self.check.text(name.symbol), self.check.quote(object.ty.unqualified()));
        self.fail(name.span, format!("field designator '{field}' does not refer to any field in type {ty}"))
    }

    fn index_designator(&mut self, object: Object, levels: &mut Levels) -> Parsed<u32> {
        let span = self.peek().span;
        let first = self.constant_count()?;
        let last = if self.eat(TokenKind::Ellipsis) { self.constant_count()? } else { first };
        self.expect(TokenKind::RightBracket)?;
        if !object.ty.is_array()
            || last < first
            || (Level { object, next: last }).part(&self.check.program.types).is_none()
        {
            let ty = self.check.quote(object.ty.unqualified());
            return self.fail(span, format!("array designator does not name an element of type {ty}"));
        }
        levels.push(Level { object, next: first });
        Ok(last - first)
    }

    fn repeat(&mut self, first: Object, repeats: u32, values: &mut Values) -> Parsed<()> {
        if repeats == 0 {
            return Ok(());
        }
        let stride = self.check.program.types.bytes(first.ty);
        let mut pattern: Vec<_> =
            values.list.range(first.offset..first.offset + stride).map(|(&at, &value)| (at, value)).collect();
        self.count_repeats(pattern.len().max(1).saturating_mul(repeats as usize))?;
        for (_, value) in &mut pattern {
            if self.check.program.evaluate(*value).is_none() {
                *value = self.share(*value, values);
            }
        }
        for distance in (0..=repeats).map(|index| index * stride) {
            self.forget(Object { offset: first.offset + distance, ..first }, values);
            values.list.extend(pattern.iter().map(|&(at, value)| (at + distance, value)));
        }
        Ok(())
    }

    fn is_text(&self, ty: Type) -> bool {
        let element = self.check.program.types.array(ty).and_then(|array| array.element.as_scalar());
        matches!(element, Some(Scalar::Char | Scalar::UChar))
    }

    fn initialises_whole(&self, ty: Type, value: ExprId) -> bool {
        match ty.kind {
            Kind::Array(_) => self.is_text(ty) && self.check.as_string(value).is_some(),
            kind => kind == self.check.ty(value).kind,
        }
    }

    /// Gives the length of a string.
    fn place_value(&mut self, object: Object, value: ExprId, values: &mut Values) -> u32 {
        self.forget(object, values);
        let Some((array, text)) = self.check.program.types.array(object.ty).zip(self.check.as_string(value)) else {
            values.list.insert(object.offset, self.check.implicit(value, object.ty, Purpose::Initialising));
            return 0;
        };
        let (text, span) = (text.to_vec(), self.check.span(value));
        let length = array.length.unwrap_or(text.len() as u32);
        if text.len() > length as usize + 1 {
            self.check.warning(Group::ExcessInitialisers, span, "initializer-string for char array is too long");
        }
        for (offset, byte) in (object.offset..object.offset + length).zip(text) {
            values.list.insert(offset, self.check.constant(Scalar::Char, byte.into(), span));
        }
        length
    }

    /// Drops what an earlier item gave to an object that is initialised again.
    fn forget(&self, object: Object, values: &mut Values) {
        if values.list.last_key_value().is_some_and(|(&last, _)| last >= object.offset) {
            let range = object.offset..object.offset + self.check.program.types.bytes(object.ty);
            values.list.extract_if(range, |_, _| true).for_each(drop);
        }
    }
}
