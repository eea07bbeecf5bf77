//! The `//!` lines of a kernel file.

use super::values::Element;
use crate::Range;

#[derive(Default)]
pub struct Directives {
    pub options: String,
    pub requires: Vec<String>,
    pub errors: Vec<String>,
    pub launches: Vec<Launch>,
}

pub struct Launch {
    pub kernel: String,
    pub range: Range,
    pub arguments: Vec<Argument>,
    pub prints: String,
}

pub enum Argument {
    Buffer { element: Element, initial: Vec<u8>, expected: Option<Vec<u8>> },
    SameAs(usize),
    Value(Vec<u8>),
    Local(usize),
    Null,
}

/// What a buffer holds when the file gives no values for it, so that a missing store shows.
const POISON: u8 = 0xcd;

impl Directives {
    pub fn parse(source: &str) -> Self {
        let lines: Vec<&str> = source.lines().filter_map(|line| line.trim_start().strip_prefix("//!")).collect();
        let mut directives = Self::default();
        for line in lines.join("\n").replace("\\\n", " ").lines() {
            let (name, rest) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
            match (name, directives.launches.last_mut()) {
                ("options", _) => directives.options = rest.to_owned(),
                ("requires", _) => directives.requires.extend(rest.split_whitespace().map(str::to_owned)),
                ("error", _) => directives.errors.push(rest.to_owned()),
                ("run", _) => directives.launches.push(Launch::parse(rest)),
                ("prints", Some(launch)) => launch.prints += &format!("{rest}\n"),
                (_, Some(launch)) => launch.arguments.push(Argument::parse(name, rest)),
                (_, None) => panic!("unknown directive, or no `run` before it: {line}"),
            }
        }
        directives
    }

    /// The file's launches, then one of a single work-item for each of `kernels` that has none.
    pub fn launches_of(self, kernels: &[String]) -> Vec<Launch> {
        let mut launches = self.launches;
        for kernel in kernels {
            if launches.iter().all(|launch| launch.kernel != *kernel) {
                launches.push(Launch::single(kernel));
            }
        }
        launches
    }
}

impl Launch {
    pub fn single(kernel: &str) -> Self {
        Self { kernel: kernel.to_owned(), range: 1.into(), arguments: Vec::new(), prints: String::new() }
    }

    fn parse(text: &str) -> Self {
        let mut words = text.split_whitespace();
        let mut launch = Self::single(words.next().expect("`run` needs a kernel's name"));
        for word in words {
            let sizes = |list: &str| list.split(',').map(count).collect();
            match word.split_once('=') {
                Some(("global", list)) => launch.range.global = sizes(list),
                Some(("local", list)) => launch.range.local = sizes(list),
                Some(("offset", list)) => launch.range.offset = sizes(list),
                _ => panic!("{word:?} is not global=, local= or offset="),
            }
        }
        launch
    }
}

impl Argument {
    fn parse(name: &str, rest: &str) -> Self {
        match name {
            "null" => Self::Null,
            "local" => Self::Local(count(rest)),
            "same" => Self::SameAs(count(rest)),
            _ => match name.strip_suffix("[]") {
                None => Self::Value(Element::named(name).encode(rest)),
                Some(name) => Self::buffer(Element::named(name), rest),
            },
        }
    }

    fn buffer(element: Element, text: &str) -> Self {
        let (initial, expected) = text.split_once("=>").map_or((text, None), |(before, after)| (before, Some(after)));
        let (mut initial, expected) = (element.encode(initial), expected.map(|text| element.encode(text)));
        if let Some(expected) = &expected {
            if initial.is_empty() {
                initial = vec![POISON; expected.len()];
            }
            assert_eq!(initial.len(), expected.len(), "the two sides of `=>` differ in length: {text}");
        }
        Self::Buffer { element, initial, expected }
    }
}

fn count(text: &str) -> usize {
    text.trim().parse().unwrap_or_else(|_| panic!("{text:?} is not a count"))
}
