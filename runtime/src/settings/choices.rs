//! The choices that tuning on the device tries, which are also the value of the `tuning` setting.

use std::fmt;
use std::sync::LazyLock;

use clvk_compiler_bridge::{Hoisting, KernelUsage, Optimisations, Tuning, Unrolling};

use super::value::Value;

/// One thing about a shader or its launch that can be varied without changing any result.
struct Knob {
    name: &'static str,
    /// Whether it is likely to change the kernel at all. Finding that out otherwise takes a compilation.
    concerns: fn(&KernelUsage) -> bool,
    /// Worth trying on a device, the likeliest to win first.
    candidates: &'static [u32],
    most: u32,
    turn: fn(Tuning, u32) -> Tuning,
}

static KNOBS: &[Knob] = &[
    Knob {
        name: "group_size",
        concerns: has_free_groups,
        candidates: &[256, 64, 128, 512, 32],
        most: 1024,
        turn: |tuning, size| Tuning { group_size: size.next_power_of_two(), regroups: true, ..tuning },
    },
    Knob {
        name: "least_shared_percent",
        concerns: |usage| usage.may_coarsen_groups,
        candidates: &[25, 0, 100],
        most: 100,
        turn: |tuning, least_shared_percent| Tuning { least_shared_percent, ..tuning },
    },
    Knob {
        name: "unrolled_size",
        concerns: |usage| usage.streams || !has_free_groups(usage),
        candidates: &[192, 768, 0],
        most: 4096,
        turn: |tuning, size| Tuning {
            unrolling: Unrolling { partial_size: size as usize, ..tuning.unrolling },
            ..tuning
        },
    },
    Knob {
        name: "early_words",
        concerns: |_| true,
        candidates: &[24, 64, 0],
        most: 256,
        turn: |tuning, early_words| Tuning { early_words, ..tuning },
    },
    Knob {
        name: "fewest_to_coarsen",
        concerns: |usage| usage.coarsened_axis.is_some() || usage.may_coarsen_groups,
        candidates: &[1 << 14, u32::MAX],
        most: u32::MAX,
        turn: |tuning, count| Tuning { fewest_to_coarsen: count.into(), ..tuning },
    },
    Knob {
        name: "sparse_work_items",
        concerns: |usage| usage.streams,
        candidates: &[512, 0],
        most: u32::MAX,
        turn: |tuning, sparse_work_items| Tuning { sparse_work_items, ..tuning },
    },
    Knob {
        name: "narrow_groups",
        concerns: has_free_groups,
        candidates: &[1, 0],
        most: 1,
        turn: |tuning, on| Tuning { narrows_groups: on == 1, ..tuning },
    },
    Knob {
        name: "hoisted_words",
        concerns: |usage| usage.streams || !has_free_groups(usage),
        candidates: &[32, 0],
        most: 64,
        turn: |tuning, words| {
            let hoisting = Hoisting { loaded_words: words, computed_values: (words == 0).then_some(0) };
            Tuning { hoisting, promoted_read_words: words, ..tuning }
        },
    },
    Knob {
        name: "fold_arguments",
        concerns: |_| true,
        candidates: &[0],
        most: 1,
        turn: |tuning, on| switched(tuning, Optimisations::FOLD_ARGUMENTS, on),
    },
    Knob {
        name: "advised_group_size",
        concerns: |_| false,
        candidates: &[],
        most: 1024,
        turn: |tuning, size| Tuning { advised_group_size: size.max(1), ..tuning },
    },
    Knob {
        name: "counter_bytes",
        concerns: |usage| !usage.counter_arguments.is_empty(),
        candidates: &[16 << 10, 0],
        most: 64 << 10,
        turn: |tuning, counter_bytes| Tuning { counter_bytes, ..tuning },
    },
    Knob {
        name: "transpose",
        concerns: |usage| !has_free_groups(usage),
        candidates: &[0, 1],
        most: 1,
        turn: |tuning, on| switched(tuning, Optimisations::TRANSPOSE, on),
    },
    Knob {
        name: "merge_accesses",
        concerns: |_| true,
        candidates: &[0],
        most: 1,
        turn: |tuning, on| switched(tuning, Optimisations::MERGE_ACCESSES, on),
    },
    Knob {
        name: "mark_read_only",
        concerns: |_| true,
        candidates: &[1],
        most: 1,
        turn: |tuning, on| Tuning { marks_read_only: on == 1, ..tuning },
    },
    Knob {
        name: "adds_in_multiplier",
        concerns: |_| true,
        candidates: &[0],
        most: 1,
        turn: |tuning, on| Tuning { adds_in_multiplier: on == 1, ..tuning },
    },
];

fn has_free_groups(usage: &KernelUsage) -> bool {
    !usage.observes_work_groups
}

fn switched(mut tuning: Tuning, optimisation: Optimisations, on: u32) -> Tuning {
    tuning.skipped.set(optimisation, on == 0);
    tuning
}

/// A knob, and a value for it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Choice {
    knob: usize,
    value: u32,
}

impl Choice {
    /// Each knob's first candidate, then each one's second, and so on.
    pub fn candidates() -> &'static [Self] {
        static CANDIDATES: LazyLock<Vec<Choice>> = LazyLock::new(|| {
            let rounds = KNOBS.iter().map(|knob| knob.candidates.len()).max().unwrap_or(0);
            let choice = |knob: usize, round: usize| Some(Choice { knob, value: *KNOBS[knob].candidates.get(round)? });
            (0..rounds).flat_map(|round| (0..KNOBS.len()).filter_map(move |knob| choice(knob, round))).collect()
        });
        &CANDIDATES
    }

    pub fn concerns(self, usage: &KernelUsage) -> bool {
        (KNOBS[self.knob].concerns)(usage)
    }

    pub fn apply(self, tuning: Tuning) -> Tuning {
        (KNOBS[self.knob].turn)(tuning, self.value)
    }
}

/// As the setting takes it.
impl fmt::Debug for Choice {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}={}", KNOBS[self.knob].name, self.value)
    }
}

impl Value for Vec<Choice> {
    fn parse(text: &str) -> Result<Self, String> {
        let text = text.split('=').map(str::trim).collect::<Vec<_>>().join("=");
        let choice = |item: &String| {
            let (name, value) = item.split_once('=')?;
            let knob = KNOBS.iter().position(|knob| knob.name == name)?;
            Some(Choice { knob, value: u32::parse(value).ok().filter(|&value| value <= KNOBS[knob].most)? })
        };
        Vec::<String>::parse(&text)?.iter().map(choice).collect::<Option<_>>().ok_or_else(|| {
            let forms: Vec<_> = KNOBS.iter().map(|knob| format!("{}=0 to {}", knob.name, knob.most)).collect();
            format!("a list of these: {}", forms.join(", "))
        })
    }
}
