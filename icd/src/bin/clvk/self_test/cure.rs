//! Finds the fewest changes of settings with which a failing check passes.

use anyhow::Result;
use clvk_runtime::Workarounds;
use clvk_runtime::settings::{self, Disabled};

/// A name to add to a setting that takes a list.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    setting: &'static str,
    name: String,
}

impl std::fmt::Display for Change {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} = {}", self.setting, self.name)
    }
}

const SETTINGS: [&str; 2] = ["workarounds", "disable"];

/// The settings that the changes touch. Each value starts with what the user has set already.
pub fn settings(changes: &[Change]) -> Vec<(&'static str, String)> {
    let value = |setting| {
        let given = settings::loaded().applied.iter().rfind(|given| given.name == setting);
        let added = changes.iter().filter(|change| change.setting == setting).map(|change| &*change.name);
        let added: Vec<_> = added.collect();
        let is_kept = |name: &&str| !name.is_empty() && added.iter().all(|added| !same_switch(name, added));
        let kept = given.into_iter().flat_map(|given| given.value.split(',')).map(str::trim).filter(is_kept);
        let names: Vec<_> = kept.chain(added.iter().copied()).collect();
        (setting, names.join(","))
    };
    SETTINGS.into_iter().filter(|&setting| changes.iter().any(|change| change.setting == setting)).map(value).collect()
}

/// Whether two entries of a list name one thing, to turn it on or off.
fn same_switch(first: &str, second: &str) -> bool {
    first.trim_start_matches(['+', '-']).eq_ignore_ascii_case(second.trim_start_matches(['+', '-']))
}

/// The same as lines for `clvk.conf`.
pub fn lines(changes: &[Change]) -> Vec<String> {
    settings(changes).into_iter().map(|(setting, value)| format!("{setting} = {value}")).collect()
}

/// Tries what has cured earlier checks, then workarounds, which cost least, then doing without things, then both.
pub fn find(earlier: &[Change], mut passes: impl FnMut(&[Change]) -> Result<bool>) -> Result<Option<Vec<Change>>> {
    let workarounds: Vec<_> =
        Workarounds::names().map(|name| Change { setting: SETTINGS[0], name: format!("+{name}") }).collect();
    let mut disabled: Vec<_> = Disabled::names().map(|name| Change { setting: SETTINGS[1], name }).collect();
    // Optimisations come before features, since an application may need a feature.
    disabled.reverse();
    for candidates in [earlier, &workarounds, &disabled, &[&*workarounds, &*disabled].concat()] {
        if !candidates.is_empty() && passes(candidates)? {
            return minimise(candidates, &mut passes).map(Some);
        }
    }
    Ok(None)
}

/// Bisects for the shortest prefix that passes. Its last change is needed, and the search goes on before that one.
fn minimise(mut candidates: &[Change], passes: &mut impl FnMut(&[Change]) -> Result<bool>) -> Result<Vec<Change>> {
    let mut needed = Vec::new();
    while !candidates.is_empty() && !passes(&needed)? {
        let (mut failing, mut passing) = (0, candidates.len());
        while passing - failing > 1 {
            let middle = failing.midpoint(passing);
            *if passes(&[&candidates[..middle], &needed].concat())? { &mut passing } else { &mut failing } = middle;
        }
        needed.insert(0, candidates[failing].clone());
        candidates = &candidates[..failing];
    }
    Ok(needed)
}
