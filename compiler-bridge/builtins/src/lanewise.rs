//! The vector forms of functions that are written for scalars.

use crate::index::Lanes;
use crate::template::push;
use crate::{Base, Overload, Pointer, Space, Type};

/// How an overload differs from the function as it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    lanes: u8,
    /// Parameters marked `@shared` stay scalar.
    shares: bool,
    /// Of the pointers through which results are given.
    space: Space,
}

impl Form {
    pub const WRITTEN: Self = Self { lanes: 1, shares: false, space: Space::Private };
}

/// Every form but the written one.
pub fn derive(written: &Overload) -> impl Iterator<Item = Overload> {
    let widths: &[u8] = if written.item.section().lanes == Lanes::AsWritten { &[] } else { &[1, 2, 3, 4, 8, 16] };
    let has_shared = written.item.parameters.iter().any(|parameter| parameter.shared);
    let spaces: &[Space] = match written.parameters.iter().any(|ty| ty.pointer.is_some()) {
        true => &[Space::Private, Space::Local, Space::Global, Space::Generic],
        false => &[Space::Private],
    };
    let shapes = widths
        .iter()
        .flat_map(move |&lanes| [(lanes, false)].into_iter().chain((has_shared && lanes > 1).then_some((lanes, true))));
    let forms = shapes.flat_map(|(lanes, shares)| spaces.iter().map(move |&space| Form { lanes, shares, space }));
    forms.filter(|&form| form != Form::WRITTEN).map(|form| in_form(written, form))
}

fn with_lanes(base: Base, lanes: u8) -> Base {
    match base {
        Base::Number(scalar, _) => Base::Number(scalar, lanes),
        other => other,
    }
}

fn in_form(written: &Overload, form: Form) -> Overload {
    let parameters = written.parameters.iter().zip(&*written.item.parameters).map(|(ty, parameter)| Type {
        base: with_lanes(ty.base, if form.shares && parameter.shared { 1 } else { form.lanes }),
        pointer: ty.pointer.map(|pointer| Pointer { space: form.space, ..pointer }),
    });
    let result = match (written.item.section().lanes, written.parameters[0].base) {
        (Lanes::Mask, Base::Number(first, _)) => Base::Number(first.mask(), form.lanes),
        _ => with_lanes(written.result.base, form.lanes),
    };
    Overload { result: Type { base: result, pointer: None }, parameters: parameters.collect(), form, ..*written }
}

/// A function that calls the written one for each lane. Parameter `p0` gives lane 1's pointer result to `p0_1`.
pub fn source(overload: &Overload) -> String {
    let Overload { result, parameters, item, .. } = overload;
    let name = overload.bindings.expand(item, &item.name);
    let lanes = 0..overload.form.lanes;
    let declarations = parameters.iter().enumerate().map(|(index, ty)| format!("{ty} p{index}"));
    let mut text = format!("{result} {name}({}) {{", join(declarations));
    let mut stores = String::new();
    for (index, ty) in parameters.iter().enumerate().filter(|(_, ty)| ty.pointer.is_some()) {
        let variables = join(lanes.clone().map(|lane| format!("p{index}_{lane}")));
        push(&mut text, format_args!(" {} {variables};", with_lanes(ty.base, 1)));
        push(&mut stores, format_args!(" *p{index} = ({})({variables});", ty.base));
    }
    let negation = if item.section().lanes == Lanes::Mask { "-" } else { "" };
    let calls = lanes.map(|lane| {
        let arguments = parameters.iter().enumerate().map(|(index, ty)| match ty.base {
            _ if ty.pointer.is_some() => format!("&p{index}_{lane}"),
            Base::Number(_, 2..) => format!("p{index}.s{lane:x}"),
            _ => format!("p{index}"),
        });
        format!("({}){negation}{name}({})", with_lanes(result.base, 1), join(arguments))
    });
    push(&mut text, format_args!(" {result} result = ({result})({});{stores} return result; }}", join(calls)));
    text
}

fn join(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}
