//! Declarations and definitions of functions.

use clvk_ir::{Linkage, Space};
use rustc_hash::FxHashSet;

use super::{Binding, Checker, Declaration, Name, Purpose, StorageClass};
use crate::source::Span;
use crate::symbol::Symbol;
use crate::tree::{Body, ExprId, Function, FunctionId, Statement, Storage, Variable, VariableId};
use crate::types::{Kind, Signature, SignatureId, Type};
use crate::warnings::Group;

#[derive(Clone)]
pub struct Parameter {
    pub name: Option<Name>,
    pub ty: Type,
    pub span: Span,
    /// How the specifiers named the type, if the parameter has that type or points to it.
    pub written: Option<TypeName>,
}

/// A typedef's name, or a tag with its keyword.
#[derive(Clone, Copy)]
pub struct TypeName {
    pub keyword: Option<Symbol>,
    pub name: Symbol,
}

impl Checker<'_> {
    /// The type that a parameter has inside its function.
    pub fn parameter_type(&mut self, declared: Type, span: Span) -> Type {
        if let Some(array) = self.program.types.array(declared) {
            return self.pointer_to(array.element.in_space(array.element.space.unwrap_or(Space::Private)));
        }
        let message = match declared.kind {
            Kind::Function(_) => "pointers to functions are not allowed",
            Kind::Void => "'void' must be the first and only parameter if specified",
            Kind::Image(..) if declared.space == Some(Space::Global) => return declared.unqualified(),
            _ if declared.space.is_some_and(|space| space != Space::Private) => {
                "parameter may not be qualified with an address space"
            }
            _ => return declared,
        };
        self.error(span, message);
        Type::ERROR
    }

    pub fn function_type(&mut self, result: Type, parameters: &[Parameter], span: Span) -> Type {
        let problem = match result.kind {
            Kind::Array(_) | Kind::Function(_) | Kind::Image(..) | Kind::Sampler if !self.in_library => {
                Some(format!("function cannot return type {}", self.quote(result)))
            }
            _ if result.space.is_some() => Some("return value cannot be qualified with address space".into()),
            _ => None,
        };
        let result = problem.map_or(result.unqualified(), |problem| {
            self.error(span, problem);
            Type::ERROR
        });
        let parameters = parameters.iter().map(|parameter| parameter.ty.unqualified()).collect();
        Type::of(Kind::Function(self.program.types.intern_signature(Signature { result, parameters })))
            .spelled_as(result)
    }

    pub fn declare_function(&mut self, declaration: &Declaration, signature: SignatureId, defines: bool) -> FunctionId {
        let Declaration { name, ref attributes, .. } = *declaration;
        let linkage = match declaration.storage {
            Some(StorageClass::Static) => Linkage::Internal,
            _ if attributes.weak || declaration.is_inline && !declaration.is_kernel => Linkage::Weak,
            _ => Linkage::External,
        };
        if self.text(name.symbol) == "main" {
            self.warning(Group::Pedantic, name.span, "function cannot be called 'main'");
        }
        if linkage == Linkage::Internal && self.function.is_some() {
            self.warning(
                Group::Pedantic,
                name.span,
                "function declared in block scope cannot have 'static' storage class",
            );
        }
        if !defines {
            self.check_parameter_names(&declaration.parameters);
        }
        let id = self.earlier_declaration(declaration, signature, defines).unwrap_or_else(|| {
            let id = self.program.functions.push(Function {
                name: name.symbol,
                span: name.span,
                signature,
                result_spelling: declaration.ty.spelling,
                linkage,
                overloadable: attributes.overloadable,
                kernel: None,
                built_in: None,
                body: None,
            });
            self.user_functions.entry(name.symbol).or_default().push(id);
            id
        });
        let function = &mut self.program.functions[id];
        if function.linkage == Linkage::External || linkage == Linkage::Internal {
            function.linkage = linkage;
        }
        if defines {
            (function.span, function.signature) = (name.span, signature);
        }
        if declaration.is_kernel || function.kernel.is_some() {
            self.declare_kernel(id, declaration, defines);
        } else if attributes.kernel.is_some() {
            self.warning(Group::Attributes, name.span, "work-group attributes apply only to kernel functions");
        }
        if !matches!(self.names.get_here(name.symbol), Some(Binding::Function)) {
            self.bind(name, Binding::Function);
        }
        id
    }

    /// A definition's are checked as they enter its scope.
    fn check_parameter_names(&mut self, parameters: &[Parameter]) {
        let mut seen = FxHashSet::default();
        for name in parameters.iter().filter_map(|parameter| parameter.name).filter(|name| !seen.insert(name.symbol)) {
            self.warning(Group::Pedantic, name.span, format!("redefinition of parameter '{}'", self.text(name.symbol)));
        }
    }

    fn earlier_declaration(
        &mut self,
        declaration: &Declaration,
        signature: SignatureId,
        defines: bool,
    ) -> Option<FunctionId> {
        let Name { symbol, span } = declaration.name;
        let (types, functions) = (&self.program.types, &self.program.functions);
        let new = types.signature(signature);
        let id = *self.user_functions.get(&symbol)?.iter().find(|&&id| {
            types.signature(functions[id].signature).parameters == new.parameters
                || !functions[id].overloadable && !declaration.attributes.overloadable
        })?;
        let earlier = &functions[id];
        let message = match earlier.body {
            Some(_) if defines => format!("redefinition of '{}'", self.text(symbol)),
            _ if earlier.signature != signature => format!("conflicting types for '{}'", self.text(symbol)),
            _ if declaration.storage == Some(StorageClass::Static) && earlier.linkage == Linkage::External => {
                let name = self.text(symbol);
                self.warning(
                    Group::Pedantic,
                    span,
                    format!("static declaration of '{name}' follows non-static declaration"),
                );
                return Some(id);
            }
            _ => return Some(id),
        };
        let earlier_span = earlier.span;
        self.error(span, message);
        self.session.diagnostics.note(earlier_span, "previous declaration is here");
        Some(id)
    }

    /// Opens the scope of a function's parameters, which is also its body's.
    pub fn begin_function(&mut self, id: FunctionId, parameters: &[Parameter]) -> Vec<VariableId> {
        self.function = Some(id);
        self.enter_scope();
        let (result, span) = (self.result_type(id), self.program.functions[id].span);
        if !result.is_void() && self.program.types.layout(result).is_none() {
            self.error(span, format!("incomplete result type {} in function definition", self.quote(result)));
        }
        let declare = |&Parameter { name, ty, span, .. }: &Parameter| {
            if self.program.types.layout(ty).is_none() {
                self.error(span, format!("variable has incomplete type {}", self.quote(ty)));
            }
            let variable = self.program.variables.push(Variable {
                name: name.map(|name| name.symbol),
                ty: ty.in_space(Space::Private),
                span,
                storage: if ty.is_aggregate() { Storage::Slot } else { Storage::Value },
                align: 1,
                data: None,
                has_initialiser: false,
            });
            if let Some(name) = name {
                self.bind(name, Binding::Parameter(variable));
            }
            variable
        };
        parameters.iter().map(declare).collect()
    }

    pub fn end_function(&mut self, id: FunctionId, parameters: Vec<VariableId>, code: Vec<Statement>) {
        self.leave_scope();
        self.settle_tables();
        self.function = None;
        let code = self.program.code.push(code);
        self.program.functions[id].body = Some(Body { parameters, code, is_library: self.in_library });
    }

    pub(super) fn result_type(&self, function: FunctionId) -> Type {
        self.program.types.signature(self.program.functions[function].signature).result
    }

    pub fn return_statement(&mut self, value: Option<ExprId>, span: Span) -> Statement {
        let Some(function) = self.function else { return Statement::Return(None) };
        let (result, name) = (self.result_type(function), self.program.functions[function].name);
        let value = value.map(|value| self.rvalue(value));
        let problem = match value.map(|value| self.ty(value).kind) {
            Some(Kind::Void | Kind::Error) if result.is_void() => return Statement::Return(value),
            Some(_) if result.is_void() => "void function '{}' should not return a value",
            None if !result.is_void() && !result.is_error() => "non-void function '{}' should return a value",
            _ => return Statement::Return(value.map(|value| self.implicit(value, result, Purpose::Returning))),
        };
        self.error(span, problem.replace("{}", self.text(name)));
        Statement::Return(None)
    }
}
