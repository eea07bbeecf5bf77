//! The compiler's SSA form. Memory is bytes: types appear only at a load or store.
#![forbid(unsafe_code)]

pub mod analysis;
mod builder;
mod function;
pub mod half;
mod module;
mod op;
mod ssa;
pub mod text;
mod types;
mod verify;

pub use builder::*;
pub use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap, entity_impl};
pub use function::*;
pub use module::*;
pub use op::*;
pub use ssa::*;
pub use types::*;
pub use verify::*;

/// Declares a plain enum whose variants have names in the text form.
macro_rules! named_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            pub fn from_name(text: &str) -> Option<Self> {
                match text {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}
pub(crate) use named_enum;

/// Collects into a `BTreeMap` or a `BTreeSet` by insertion. `collect` would sort first, and each type's copy of that sort
/// adds about 10 KB to the library.
pub fn ordered<C: Default + Extend<T>, T>(items: impl IntoIterator<Item = T>) -> C {
    let mut collection = C::default();
    collection.extend(items);
    collection
}
