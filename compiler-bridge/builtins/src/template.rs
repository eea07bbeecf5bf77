//! Template variables: matching a family's name, and substituting values into text.

use std::borrow::Cow;
use std::fmt::Write;

use crate::Scalar;
use crate::index::Item;

const MAX_LOOPS: usize = 8;

/// The row chosen in each of an item's loops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bindings([Option<u8>; MAX_LOOPS]);

impl Bindings {
    /// Every choice under which the item has this name.
    pub fn matching(item: &Item, name: &str) -> Vec<Self> {
        let mut found = Vec::new();
        Self::default().match_name(item, &item.name, name, &mut found);
        (0..item.section().loops.len()).fold(found, |found, index| Self::choose(found, item, index))
    }

    pub fn names(item: &Item) -> impl Iterator<Item = String> {
        let in_name = item.name.split('$').skip(1).map(|text| locate(item, split_variable(text).0).0);
        let choices = in_name.fold(vec![Self::default()], |found, index| Self::choose(found, item, index));
        choices.into_iter().map(|bindings| bindings.expand(item, &item.name).into_owned())
    }

    fn choose(partial: Vec<Self>, item: &Item, index: usize) -> Vec<Self> {
        partial.into_iter().flat_map(|bindings| bindings.choices(item, index)).collect()
    }

    /// These bindings with each row of a loop, unless one is chosen already.
    fn choices(self, item: &Item, index: usize) -> impl Iterator<Item = Self> + use<> {
        let rows = self.0[index].map_or(0..item.section().loops[index].rows.len() as u8, |row| row..row + 1);
        rows.map(move |row| {
            let mut bindings = self;
            bindings.0[index] = Some(row);
            bindings
        })
    }

    fn match_name(self, item: &Item, pattern: &str, name: &str, found: &mut Vec<Self>) {
        let Some((literal, rest)) = pattern.split_once('$') else {
            return found.extend((pattern == name).then_some(self));
        };
        let Some(name) = name.strip_prefix(literal) else { return };
        let (variable, pattern) = split_variable(rest);
        let place = locate(item, variable);
        for bindings in self.choices(item, place.0) {
            if let Some(name) = name.strip_prefix(bindings.value_at(item, place)) {
                bindings.match_name(item, pattern, name, found);
            }
        }
    }

    fn value(self, item: &Item, variable: &str) -> &'static str {
        self.value_at(item, locate(item, variable))
    }

    fn value_at(self, item: &Item, (index, column): (usize, usize)) -> &'static str {
        &item.section().loops[index].rows[usize::from(self.0[index].expect("a row is chosen before its use"))][column]
    }

    pub fn expand<'a>(self, item: &Item, text: &'a str) -> Cow<'a, str> {
        if !text.contains('$') {
            return text.into();
        }
        let mut out = String::with_capacity(text.len() * 2);
        self.expand_into(&mut out, item, text, 0);
        out.into()
    }

    fn expand_into(self, out: &mut String, item: &Item, mut text: &str, lane: u32) {
        while let Some((literal, rest)) = text.split_once('$') {
            out.push_str(literal);
            text = &rest[1..];
            match rest.as_bytes()[0] {
                b'[' => {
                    let repeated;
                    (repeated, text) = text.split_once("$]").expect("`$[` is closed");
                    for lane in 0..lane_count(self.value(item, "N")) {
                        out.push_str(if lane == 0 { "" } else { "," });
                        self.expand_into(out, item, repeated, lane);
                    }
                }
                b'#' => push(out, lane),
                b'.' if self.value(item, "N").is_empty() => {}
                b'.' => push(out, format_args!(".s{lane:x}")),
                b'{' => text = &self.expand_variable(out, item, text)[1..],
                _ => text = self.expand_variable(out, item, rest),
            }
        }
        out.push_str(text);
    }

    /// Gives the text after the variable and its properties.
    fn expand_variable<'a>(self, out: &mut String, item: &Item, text: &'a str) -> &'a str {
        let (variable, mut rest) = split_variable(text);
        let mut value = self.expand(item, self.value(item, variable));
        while let Some(suffix) = rest.strip_prefix('.') {
            let length = suffix.bytes().take_while(u8::is_ascii_lowercase).count();
            let Some(derived) = property(&value, &suffix[..length]) else { break };
            (value, rest) = (derived, &suffix[length..]);
        }
        out.push_str(&value);
        rest
    }
}

pub fn push(out: &mut String, value: impl std::fmt::Display) {
    write!(out, "{value}").expect("writing to a string succeeds");
}

fn split_variable(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_uppercase).count())
}

/// The loop and column of a variable.
fn locate(item: &Item, variable: &str) -> (usize, usize) {
    let columns = item.section().loops.iter().map(|each| each.variables.iter().position(|name| **name == *variable));
    columns.enumerate().find_map(|(index, column)| Some((index, column?))).expect("the build checks variables")
}

fn lane_count(width: &str) -> u32 {
    width.parse().unwrap_or(1)
}

fn property(value: &str, name: &str) -> Option<Cow<'static, str>> {
    match name {
        "count" => return Some(lane_count(value).to_string().into()),
        "isempty" => return Some(u8::from(value.is_empty()).to_string().into()),
        _ => {}
    }
    let (scalar, 1) = Scalar::parse(value)? else { return None };
    let (bytes, is_signed) = (scalar.bytes(), scalar.is_signed() || scalar.is_float());
    let bits = bytes * 8;
    let precision = match scalar {
        Scalar::Half => 11,
        Scalar::Float => 24,
        Scalar::Double => 53,
        _ => bits - u32::from(is_signed),
    };
    let suffix = match (is_signed, bits) {
        (true, 64) => "L",
        (false, 64) => "UL",
        (false, 32) => "U",
        _ => "",
    };
    let greatest = u64::MAX >> (64 - precision);
    Some(match name {
        "bits" => bits.to_string().into(),
        "bytes" => bytes.to_string().into(),
        "precision" => precision.to_string().into(),
        "signed" => Scalar::integer(bytes, true).name().into(),
        "unsigned" => Scalar::integer(bytes, false).name().into(),
        "kind" if scalar.is_float() => "f".into(),
        "kind" => if is_signed { "s" } else { "u" }.into(),
        "isfloat" => u8::from(scalar.is_float()).to_string().into(),
        "issigned" => u8::from(is_signed).to_string().into(),
        "min" if scalar.is_float() => format!("(({value})-INFINITY)").into(),
        "max" if scalar.is_float() => format!("(({value})INFINITY)").into(),
        "min" if is_signed => format!("(({value})(-{greatest}{suffix} - 1))").into(),
        "min" => format!("(({value})0)").into(),
        "max" => format!("(({value}){greatest}{suffix})").into(),
        _ => return None,
    })
}
