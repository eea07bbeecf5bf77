//! Builds structs, unions, arrays and vector types.

use rustc_hash::FxHashMap;

use super::{Attributes, Checker, Name, Tag, VectorSize};
use crate::source::Span;
use crate::tree::ExprId;
use crate::types::{Field, Kind, Layout, MAX_OBJECT_BYTES, Record, RecordId, Scalar, Type, VECTOR_WIDTHS};
use crate::warnings::Group;

/// The members read so far. They are laid out at the end, since attributes may follow the closing brace.
#[derive(Default)]
pub struct RecordBuilder {
    members: Vec<Member>,
    pub holds_device_sized: bool,
}

struct Member {
    name: Option<Name>,
    ty: Type,
    span: Span,
    packed: bool,
    aligned: Option<u32>,
}

impl Checker<'_> {
    /// The record that `struct tag` names. One that `declares` hides any of an outer scope.
    pub fn record_named(&mut self, tag: Option<Name>, is_union: bool, declares: bool) -> RecordId {
        if let Some(Name { symbol, span }) = tag {
            match if declares { self.tags.get_here(symbol) } else { self.tags.get(symbol) } {
                Some(Tag::Record(id)) if self.program.types.records[id].is_union == is_union => return id,
                Some(_) => self.mismatched_tag(Name { symbol, span }),
                None => (),
            }
        }
        let keyword = if is_union { "union" } else { "struct" };
        let name = tag.map(|tag| format!("{keyword} {}", self.text(tag.symbol)));
        let record = Record {
            name,
            is_union,
            fields: Vec::new(),
            field_indices: FxHashMap::default(),
            layout: None,
            holds_pointer: false,
            holds_const: false,
            holds_device_sized: false,
        };
        let id = self.program.types.records.push(record);
        if let Some(tag) = tag {
            self.tags.declare(tag.symbol, Tag::Record(id));
        }
        id
    }

    pub fn mismatched_tag(&mut self, tag: Name) {
        let text = self.text(tag.symbol);
        self.error(tag.span, format!("use of '{text}' with tag type that does not match previous declaration"));
    }

    pub fn add_member(
        &mut self,
        record: &mut RecordBuilder,
        name: Option<Name>,
        mut ty: Type,
        attributes: &Attributes,
        span: Span,
    ) {
        let types = &self.program.types;
        let problem = match types.innermost(ty).kind {
            Kind::Function(_) => Some("field declared as a function".into()),
            Kind::Image(..) | Kind::Sampler | Kind::Event => {
                Some(format!("the {} type cannot be used to declare a structure or union field", self.quote(ty)))
            }
            _ if ty.space.is_some() => Some("field may not be qualified with an address space".into()),
            _ if types.layout(ty).is_none() && !ty.is_array() => {
                Some(format!("field has incomplete type {}", self.quote(ty)))
            }
            _ => None,
        };
        if let Some(problem) = problem {
            self.error(span, problem);
            ty = Type::ERROR;
        }
        record.members.push(Member { name, ty, span, packed: attributes.packed, aligned: attributes.aligned });
    }

    /// `pack` is the state of `#pragma pack`.
    pub fn define_record(
        &mut self,
        id: RecordId,
        builder: RecordBuilder,
        attributes: &Attributes,
        pack: Option<u32>,
        span: Span,
    ) {
        if self.program.types.records[id].layout.is_some() {
            return self.error(span, format!("redefinition of {}", self.quote(Kind::Record(id).into())));
        }
        let is_union = self.program.types.records[id].is_union;
        let (mut fields, mut field_indices) = (Vec::with_capacity(builder.members.len()), FxHashMap::default());
        let (mut end, mut align) = (0_u64, attributes.aligned.unwrap_or(1));
        for (index, member) in builder.members.iter().enumerate() {
            let types = &self.program.types;
            let natural = if member.packed || attributes.packed { 1 } else { types.align(member.ty) };
            let member_align = natural.max(member.aligned.unwrap_or(1)).min(pack.unwrap_or(u32::MAX));
            let offset = if is_union { 0 } else { end.next_multiple_of(member_align.into()) };
            let layout = types.layout(member.ty);
            end = end.max(offset + layout.map_or(0, |layout| layout.bytes.into()));
            align = align.max(member_align);
            fields.push(Field { name: member.name.map(|name| name.symbol), ty: member.ty, offset: offset as u32 });

            let names: Vec<_> = match (member.name, types.record(member.ty)) {
                (Some(name), _) => vec![name.symbol],
                (None, inner) => inner.iter().flat_map(|inner| inner.field_indices.keys().copied()).collect(),
            };
            for name in names {
                if field_indices.insert(name, index as u32).is_some() {
                    self.error(member.span, format!("duplicate member '{}'", self.text(name)));
                }
            }
            if layout.is_none() && index + 1 != builder.members.len() {
                self.error(member.span, "flexible array member is not at the end of struct");
            } else if layout.is_none() && is_union {
                self.warning(Group::Pedantic, member.span, "a union cannot have a flexible array member");
            }
        }
        let bytes = end.next_multiple_of(align.into());
        if bytes > MAX_OBJECT_BYTES {
            self.error(span, format!("type is larger than the limit of {MAX_OBJECT_BYTES} bytes"));
            fields.iter_mut().for_each(|field| *field = Field { ty: Type::ERROR, offset: 0, ..*field });
        }
        let holds_pointer = fields.iter().any(|field| self.program.types.holds_pointer(field.ty));
        let holds_const = fields.iter().any(|field| self.program.types.holds_const(field.ty));
        let layout = Some(Layout { bytes: if bytes > MAX_OBJECT_BYTES { 0 } else { bytes as u32 }, align });
        let record = &mut self.program.types.records[id];
        *record = Record {
            name: record.name.take(),
            is_union,
            fields,
            field_indices,
            layout,
            holds_pointer,
            holds_const,
            holds_device_sized: builder.holds_device_sized,
        };
    }

    pub fn array_length(&mut self, expr: ExprId) -> u64 {
        let expr = self.rvalue(expr);
        let (ty, span) = (self.ty(expr), self.span(expr));
        match self.program.integer(expr).map(u64::try_from) {
            Some(Ok(length)) => return length,
            Some(Err(_)) => self.error(span, "array size is negative"),
            None if ty.is_integer() => self.error(span, "variable length arrays are not supported in OpenCL"),
            None if ty.is_error() => (),
            None => self.error(span, format!("size of array has non-integer type {}", self.quote(ty))),
        }
        1
    }

    pub fn array_of(&mut self, element: Type, length: Option<u64>, span: Span) -> Type {
        let message = match element.kind {
            Kind::Error => return element,
            Kind::Image(..) | Kind::Sampler => format!("array of {} type is invalid in OpenCL", self.quote(element)),
            _ if self.program.types.layout(element).is_none() => {
                format!("array has incomplete element type {}", self.quote(element))
            }
            _ => match self.program.types.array_of(element, length) {
                Some(array) => return array,
                None => format!("array is larger than the limit of {MAX_OBJECT_BYTES} bytes"),
            },
        };
        self.error(span, message);
        Type::ERROR
    }

    /// Applies `ext_vector_type` or `vector_size`.
    pub fn vector_of(&mut self, element: Type, size: VectorSize, span: Span) -> Type {
        let vector = element.as_scalar().filter(|&scalar| scalar != Scalar::Bool).and_then(|scalar| {
            let lanes = match size {
                VectorSize::Lanes(lanes) => lanes,
                VectorSize::Bytes(bytes) => bytes.is_multiple_of(scalar.bytes()).then(|| bytes / scalar.bytes())?,
            };
            let lanes = u8::try_from(lanes).ok().filter(|lanes| VECTOR_WIDTHS.contains(lanes))?;
            Some(Type::number(scalar, lanes).part_of(element))
        });
        vector.unwrap_or_else(|| {
            self.error(span, "a vector type must have 2, 3, 4, 8 or 16 integer or floating-point elements");
            Type::ERROR
        })
    }
}
