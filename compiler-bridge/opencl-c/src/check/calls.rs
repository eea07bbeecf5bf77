//! Calls of the program's functions and of the library's.

use smallvec::SmallVec;

use super::overloads::Choice;
use super::{Binding, Checker, Name, Purpose};
use crate::source::Span;
use crate::tree::{ExprId, ExprKind, FunctionId};
use crate::types::Type;
use crate::warnings::Group;

pub type Arguments = SmallVec<[ExprId; 8]>;

impl Checker<'_> {
    pub fn call(&mut self, name: Name, arguments: &[ExprId], span: Span) -> ExprId {
        let arguments: Arguments = arguments.iter().map(|&argument| self.rvalue(argument)).collect();
        if arguments.iter().any(|&argument| self.ty(argument).is_error()) {
            return self.poison(span);
        }
        let own = match self.names.get(name.symbol) {
            Some(Binding::Function) => self.user_functions.get(&name.symbol).cloned().unwrap_or_default(),
            _ => match self.intrinsic(name, &arguments, span) {
                Some(result) => return result,
                None => SmallVec::new(),
            },
        };
        match self.callee(name, &own, &arguments) {
            Some(function) => self.call_function(function, &arguments, span),
            None => self.poison(span),
        }
    }

    /// Chooses among the program's `own` functions of this name and the library's.
    fn callee(&mut self, name: Name, own: &[FunctionId], arguments: &[ExprId]) -> Option<FunctionId> {
        let ordinary = match *own {
            [only] if !self.program.functions[only].overloadable => Some(only),
            _ => None,
        };
        // An ordinary function hides the built-ins of its name from every call that it can take.
        if ordinary.is_some() && matches!(self.choose(self.parameter_lists(own), arguments), Choice::Best(_)) {
            return ordinary;
        }
        let built_ins = self.built_ins_named(name.symbol);
        let built_ins =
            built_ins.filter(|_| own.is_empty() || !self.is_from_newer_version(name.symbol)).unwrap_or_default();
        let is_hidden = |parameters: &[_]| self.parameter_lists(own).any(|own| own == parameters);
        let visible: Vec<usize> =
            (0..built_ins.len()).filter(|&index| !is_hidden(&built_ins[index].signature.parameters)).collect();
        let library_lists = visible.iter().map(|&index| &built_ins[index].signature.parameters[..]);
        let choice = self.choose(self.parameter_lists(own).chain(library_lists), arguments);
        let describe = |checker: &Self| {
            let types: Vec<_> = arguments.iter().map(|&argument| checker.ty(argument)).collect();
            format!("'{}({})'", checker.text(name.symbol), checker.program.types.spell_list(&types))
        };
        let message = match choice {
            Choice::Best(index) | Choice::Likeliest(index) => {
                let function = own.get(index).copied();
                let function = function
                    .unwrap_or_else(|| self.built_in_function(name.symbol, &built_ins, visible[index - own.len()]));
                if matches!(choice, Choice::Likeliest(_)) && !self.in_library {
                    let types = &self.program.types;
                    let taken =
                        types.spell_list(&types.signature(self.program.functions[function].signature).parameters);
                    self.warning(
                        Group::Pedantic,
                        name.span,
                        format!("call to {} is ambiguous; the overload for ({taken}) is taken", describe(self)),
                    );
                }
                return Some(function);
            }
            _ if ordinary.is_some() => return ordinary,
            Choice::Ambiguous => format!("call to {} is ambiguous", describe(self)),
            Choice::NoMatch if own.is_empty() && built_ins.is_empty() => {
                format!("use of undeclared identifier '{}'", self.text(name.symbol))
            }
            Choice::NoMatch => format!("no matching function for call to {}", describe(self)),
        };
        let is_own = !own.is_empty() || self.text(name.symbol).starts_with("__");
        let lacked = if is_own { None } else { self.extension_lacked_by(name.symbol, arguments) };
        let cause = lacked.map(|extension| format!("; it needs {extension}, which this device lacks"));
        self.error(name.span, message + &cause.unwrap_or_default());
        None
    }

    fn parameter_lists<'a>(&'a self, functions: &'a [FunctionId]) -> impl Iterator<Item = &'a [Type]> {
        functions.iter().map(|&id| &self.program.types.signature(self.program.functions[id].signature).parameters[..])
    }

    pub(super) fn call_function(&mut self, function: FunctionId, arguments: &[ExprId], span: Span) -> ExprId {
        let signature = self.program.types.signature(self.program.functions[function].signature).clone();
        if !self.check_argument_count(arguments, signature.parameters.len(), span) {
            return self.poison(span);
        }
        if !signature.result.is_void() && self.program.types.layout(signature.result).is_none() {
            return self.invalid(
                span,
                format!("calling function with incomplete return type {}", self.quote(signature.result)),
            );
        }
        let converted =
            arguments.iter().zip(signature.parameters).map(|(&value, ty)| self.implicit(value, ty, Purpose::Passing));
        let converted: Arguments = converted.collect();
        let list = self.program.list(&converted);
        let spelling = self.program.functions[function].result_spelling;
        self.make(ExprKind::Call(function, list), Type { spelling, ..signature.result }, span)
    }

    pub(super) fn check_argument_count(&mut self, arguments: &[ExprId], expected: usize, span: Span) -> bool {
        let given = arguments.len();
        if given != expected {
            let (problem, span) =
                arguments.get(expected).map_or(("too few", span), |&extra| ("too many", self.span(extra)));
            self.error(span, format!("{problem} arguments to function call, expected {expected}, have {given}"));
        }
        given == expected
    }
}
