//! OpenCL C's built-in functions, written in OpenCL C and found by name. `library/README.md` gives the notation.
#![forbid(unsafe_code)]

mod environment;
mod index;
mod lanewise;
mod scalar;
mod template;
mod types;

pub use clvk_ir::Space;
pub use environment::Environment;
pub use scalar::*;
pub use types::*;

use index::Item;
use lanewise::Form;
use template::Bindings;

/// The built-ins of one environment. Making one costs nothing, and it caches nothing.
#[derive(Clone, Debug)]
pub struct Library {
    environment: Environment,
}

/// One signature of a built-in function, and the way to its definition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overload {
    pub result: Type,
    pub parameters: Vec<Type>,
    item: &'static Item,
    bindings: Bindings,
    form: Form,
}

impl Overload {
    /// Whether its own operations may flush double-precision denormals.
    pub fn may_flush(&self) -> bool {
        self.item.section().may_flush
    }
}

/// One top-level definition in OpenCL C, to be preprocessed alone with [`Library::macros`] and none of the user's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    pub text: String,
    pub file: &'static str,
    pub line: u32,
}

impl Library {
    pub fn new(environment: Environment) -> Self {
        Self { environment }
    }

    /// What library code sees besides OpenCL C's predefined macros.
    pub fn macros(&self) -> impl Iterator<Item = (&'static str, u32)> + use<> {
        self.environment.macros().into_iter()
    }

    /// Whether a name is meant only for library code and the compiler.
    pub fn is_private(name: &str) -> bool {
        name.starts_with("__") && !["__builtin_", "__atomic_", "__sync_"].iter().any(|public| name.starts_with(public))
    }

    /// Whether some environment has a function of this name.
    pub fn has_function(name: &str) -> bool {
        index::candidates(name).any(|item| !item.is_table && !Bindings::matching(item, name).is_empty())
    }

    /// The overloads of a name, of which there may be none. No two have the same parameters.
    pub fn overloads(&self, name: &str) -> Vec<Overload> {
        let mut overloads = Vec::new();
        for item in index::candidates(name).filter(|item| !item.is_table) {
            for bindings in Bindings::matching(item, name) {
                if !item
                    .section()
                    .conditions
                    .iter()
                    .all(|condition| self.environment.holds(&bindings.expand(item, condition)))
                {
                    continue;
                }
                let parse = |text| Type::parse(&bindings.expand(item, text), self.environment.target.address_bits());
                let result = parse(&item.result);
                let parameters: Vec<_> = item.parameters.iter().map(|parameter| parse(&parameter.spelling)).collect();
                let written = Overload { result, parameters, item, bindings, form: Form::WRITTEN };
                overloads.extend(lanewise::derive(&written));
                overloads.push(written);
            }
        }
        overloads
    }

    /// A function with exactly the overload's signature. Vector forms call the scalar one by name.
    pub fn definition(&self, overload: &Overload) -> Definition {
        let item = overload.item;
        let text = match overload.form {
            Form::WRITTEN => overload.bindings.expand(item, &item.text).into_owned(),
            _ => lanewise::source(overload),
        };
        Definition { text: self.environment.settle_fma(text), file: &item.section().file, line: item.line }
    }

    /// The declaration of a `constant` variable that library code names.
    pub fn table(&self, name: &str) -> Option<Definition> {
        let item = index::candidates(name).find(|item| item.is_table && *item.name == *name)?;
        Some(Definition {
            text: self.environment.settle_fma(item.text.to_string()),
            file: &item.section().file,
            line: item.line,
        })
    }

    /// Every function name that some environment has, sorted.
    pub fn names() -> Vec<String> {
        let functions = index::all().filter(|item| !item.is_table);
        let mut names: Vec<_> = functions.flat_map(Bindings::names).collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}
