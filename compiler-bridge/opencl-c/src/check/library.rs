//! The built-in library as the checker sees it: signatures on demand, and text only for what a kernel reaches.

use std::rc::Rc;

use clvk_builtins::{Base, Definition, Environment, Library, Overload};
use clvk_interface::Target;
use clvk_ir::{FloatFlags, Linkage};
use rustc_hash::FxHashMap;

use super::overloads::Choice;
use super::{Checker, Name, Scopes};
use crate::options::Options;
use crate::session::Session;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::token::Token;
use crate::tree::{ExprId, Function, FunctionId};
use crate::types::{Kind, Qualifiers, Signature, Type};

pub(super) struct BuiltIns {
    library: Library,
    overloads: FxHashMap<Symbol, Rc<[BuiltIn]>>,
    functions: FxHashMap<(Symbol, usize), FunctionId>,
}

pub(super) struct BuiltIn {
    pub signature: Signature,
    overload: Overload,
}

impl BuiltIns {
    pub fn new(session: &Session) -> Self {
        let library = library(&session.options, session.target.clone());
        Self { library, overloads: FxHashMap::default(), functions: FxHashMap::default() }
    }
}

fn library(options: &Options, target: Target) -> Library {
    Library::new(Environment {
        target,
        language_version: options.library_version() as u32,
        relaxed_math: options.fast_relaxed_math || options.unsafe_math,
        round_divide_sqrt: options.correctly_rounded_divide_sqrt,
    })
}

impl Checker<'_> {
    /// Forgets every name read so far. From here on, source text is the library's.
    pub fn enter_library(&mut self) {
        (self.names, self.tags) = (Scopes::default(), Scopes::default());
        self.user_functions.clear();
        self.file_variables.clear();
        if !self.in_library {
            self.predeclared.clear();
            self.session.diagnostics.policy = self.session.options.warnings;
            (self.in_library, self.barred, self.double_literals) = (true, FloatFlags::CONTRACT, true);
            for (name, value) in self.built_ins.library.macros() {
                self.session.define_for_library(name, &value.to_string());
            }
        }
    }

    pub(super) fn built_ins_named(&mut self, name: Symbol) -> Option<Rc<[BuiltIn]>> {
        if Library::is_private(self.text(name)) && !self.in_library {
            return None;
        }
        self.overloads_named(name)
    }

    /// Whether a program that names no version sees this built-in only for that reason.
    pub(super) fn is_from_newer_version(&self, name: Symbol) -> bool {
        let Session { options, target, .. } = &*self.session;
        let own_version = || library(&Options { names_version: true, ..options.clone() }, target.clone());
        !options.names_version && !self.in_library && own_version().overloads(self.text(name)).is_empty()
    }

    /// Calls a function of the library, private or not, whatever the program has declared.
    pub(super) fn call_library(&mut self, name: &str, arguments: &[ExprId], span: Span) -> ExprId {
        let symbol = self.session.symbols.intern(name);
        let overloads = self.overloads_named(symbol).unwrap_or_default();
        match self.choose(overloads.iter().map(|it| &it.signature.parameters[..]), arguments) {
            Choice::Best(index) | Choice::Likeliest(index) => {
                let function = self.built_in_function(symbol, &overloads, index);
                self.call_function(function, arguments, span)
            }
            _ => {
                let types: Vec<_> = arguments.iter().map(|&argument| self.ty(argument)).collect();
                self.invalid(
                    span,
                    format!("no matching function for arguments ({})", self.program.types.spell_list(&types)),
                )
            }
        }
    }

    fn overloads_named(&mut self, name: Symbol) -> Option<Rc<[BuiltIn]>> {
        if !self.built_ins.overloads.contains_key(&name) {
            let overloads = self.built_ins.library.overloads(self.text(name));
            let built_ins = overloads.into_iter().map(|overload| {
                let parameters = overload.parameters.iter().map(|&ty| self.library_type(ty)).collect();
                BuiltIn { signature: Signature { result: self.library_type(overload.result), parameters }, overload }
            });
            let built_ins = built_ins.collect();
            self.built_ins.overloads.insert(name, built_ins);
        }
        self.built_ins.overloads.get(&name).filter(|overloads| !overloads.is_empty()).cloned()
    }

    /// The extension with which the device would have a built-in for this call.
    pub(super) fn extension_lacked_by(&mut self, name: Symbol, arguments: &[ExprId]) -> Option<&'static str> {
        let own = self.session.target.clone();
        let extended = [
            ("cl_khr_int64_base_atomics", Target { int64_atomics: true, ..own.clone() }),
            ("cl_khr_kernel_clock", Target { subgroup_clock: true, device_clock: true, ..own }),
        ];
        extended.into_iter().find_map(|(extension, target)| {
            let overloads = library(&self.session.options, target).overloads(self.text(name));
            let mut types = |overload: &Overload| overload.parameters.iter().map(|&ty| self.library_type(ty)).collect();
            let lists: Vec<Vec<Type>> = overloads.iter().map(&mut types).collect();
            matches!(self.choose(lists.iter().map(Vec::as_slice), arguments), Choice::Best(_)).then_some(extension)
        })
    }

    fn library_type(&mut self, ty: clvk_builtins::Type) -> Type {
        let base = Type::of(match ty.base {
            Base::Void => Kind::Void,

            Base::Number(element, lanes) => Kind::Number(element, lanes),
            Base::Atomic(element) => Kind::Atomic(element),
            Base::Image(shape, access) => Kind::Image(shape, access),
            Base::Sampler => Kind::Sampler,
            Base::Event => Kind::Event,
        });
        let Some(pointer) = ty.pointer else { return base };
        let mut pointee = base.in_space(pointer.space);
        pointee.qualifiers.set(Qualifiers::CONST, pointer.is_const);
        pointee.qualifiers.set(Qualifiers::VOLATILE, pointer.is_volatile);
        self.pointer_to(pointee)
    }

    pub(super) fn built_in_function(&mut self, name: Symbol, overloads: &[BuiltIn], index: usize) -> FunctionId {
        *self.built_ins.functions.entry((name, index)).or_insert_with(|| {
            self.program.functions.push(Function {
                name,
                span: Span::NONE,
                signature: self.program.types.intern_signature(overloads[index].signature.clone()),
                result_spelling: overloads[index].signature.result.spelling,
                linkage: Linkage::Internal,
                overloadable: true,
                kernel: None,
                built_in: Some(Box::new(overloads[index].overload.clone())),
                body: None,
            })
        })
    }

    /// The built-in that a program's own prototype describes.
    pub fn built_in_like(&mut self, prototype: FunctionId) -> Option<FunctionId> {
        let Function { name, signature, .. } = self.program.functions[prototype];
        let overloads = self.built_ins_named(name)?;
        let index =
            overloads.iter().position(|built_in| built_in.signature == *self.program.types.signature(signature))?;
        Some(self.built_in_function(name, &overloads, index))
    }

    /// The text of a built-in that has not been read yet.
    pub fn unread_definition(&mut self, function: FunctionId) -> Option<Vec<Token>> {
        let overload = self.program.functions[function].built_in.take()?;
        self.enter_library();
        let definition = self.built_ins.library.definition(&overload);
        Some(self.library_tokens(&definition))
    }

    /// The declaration of a library table that has not been read yet. `keep_table` must follow its reading.
    pub fn unread_table(&mut self, name: Name) -> Option<Vec<Token>> {
        if !self.in_library || self.lookup(name.symbol).is_some() {
            return None;
        }
        let definition = self.built_ins.library.table(self.text(name.symbol))?;
        Some(self.library_tokens(&definition))
    }

    pub fn keep_table(&mut self, name: Name) {
        self.predeclared.insert(name.symbol, self.names.get(name.symbol));
    }

    fn library_tokens(&mut self, definition: &Definition) -> Vec<Token> {
        self.session.preprocess_library(&format!("<{}:{}>", definition.file, definition.line), &definition.text)
    }
}
