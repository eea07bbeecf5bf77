//! Built-ins that the Khronos translator has no instruction for, and leaves as imports under clang's mangled names.

use clvk_builtins::Library;

use crate::library::Sign;

#[derive(Clone)]
pub(crate) struct BuiltIn {
    pub name: String,
    /// The sign of each parameter. The rest of its type is in the module.
    pub signs: Vec<Sign>,
}

/// `None` unless the symbol is that of a library function on numbers and vectors.
pub(crate) fn built_in(symbol: &str) -> Option<BuiltIn> {
    let (length, rest) = split_number(symbol.strip_prefix("_Z")?)?;
    let (name, mut rest) = rest.split_at_checked(length)?;
    if Library::is_private(name) || !Library::has_function(name) {
        return None;
    }
    // `S_`, `S0_` and so on repeat the vector types that came before.
    let (mut signs, mut vectors) = (Vec::new(), Vec::new());
    while !matches!(rest, "" | "v") {
        let sign;
        if let Some(vector) = rest.strip_prefix("Dv") {
            (sign, rest) = scalar(vector.split_once('_')?.1)?;
            vectors.push(sign);
        } else if let Some(repeat) = rest.strip_prefix('S') {
            let (number, after) = repeat.split_once('_')?;
            let index = if number.is_empty() { 0 } else { usize::from(number.parse::<u8>().ok()?) + 1 };
            (sign, rest) = (*vectors.get(index)?, after);
        } else {
            (sign, rest) = scalar(rest)?;
        }
        signs.push(sign);
    }
    Some(BuiltIn { name: name.into(), signs })
}

fn split_number(text: &str) -> Option<(usize, &str)> {
    let (digits, rest) = text.split_at(text.find(|letter: char| !letter.is_ascii_digit())?);
    Some((digits.parse().ok()?, rest))
}

fn scalar(text: &str) -> Option<(Sign, &str)> {
    let signed = text.strip_prefix("Dh").or(text.strip_prefix(['c', 'a', 's', 'i', 'l', 'f', 'd']));
    signed
        .map(|rest| (Sign::Signed, rest))
        .or(text.strip_prefix(['h', 't', 'j', 'm']).map(|rest| (Sign::Unsigned, rest)))
}
