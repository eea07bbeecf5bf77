//! Declarations of variables and typedefs.

use clvk_ir::{Linkage, Space};

use super::tables::TABLE_BYTES;
use super::{Binding, Checker, Declaration, StorageClass, TypeName};
use crate::limits;
use crate::source::Span;
use crate::tree::{Data, ExprId, ExprKind, Initialiser, Statement, Storage, Variable, VariableId};
use crate::types::{Kind, Type};

impl Checker<'_> {
    pub fn declare_typedef(&mut self, declaration: &Declaration, written: Option<TypeName>) {
        let (name, mut ty) = (declaration.name, declaration.ty);
        if self.function.is_none() && self.is_device_sized(ty, written) {
            self.device_sized_typedefs.insert(name.symbol);
        }
        ty.align_log2 = declaration.attributes.aligned.map(|align| align.ilog2() as u8).or(ty.align_log2);
        if let Kind::Record(id) = ty.kind {
            let spelling = self.session.symbols.text(name.symbol);
            self.program.types.records[id].name.get_or_insert_with(|| spelling.into());
        }
        match self.names.get_here(name.symbol) {
            Some(Binding::Typedef(previous)) if previous == ty => (),
            Some(Binding::Typedef(previous)) => {
                let (new, old) = (self.quote(ty), self.quote(previous));
                self.error(name.span, format!("typedef redefinition with different types ({new} vs {old})"));
            }
            _ => self.bind(name, Binding::Typedef(ty)),
        }
    }

    pub fn declare_variable(&mut self, declaration: &Declaration, has_initialiser: bool) -> VariableId {
        let Declaration { name, storage: class, .. } = *declaration;
        let at_file_scope = self.function.is_none();
        let lasts = at_file_scope || class.is_some();
        let space = declaration.ty.space.unwrap_or(match declaration.ty.kind {
            _ if !lasts => Space::Private,
            Kind::Sampler => Space::Constant,
            _ => Space::Global,
        });
        let mut ty = declaration.ty.in_space(space);
        if let Some(problem) = self.variable_problem(declaration, space, has_initialiser).filter(|_| !ty.is_error()) {
            self.error(name.span, problem);
            ty = Type::ERROR;
        }
        let has_linkage = at_file_scope || class == Some(StorageClass::Extern);
        let storage = match space {
            Space::Private if ty.is_aggregate() || ty.is_volatile() => Storage::Slot,
            Space::Private => Storage::Value,
            _ if !has_linkage || class == Some(StorageClass::Static) => Storage::Static(Linkage::Internal),
            _ if declaration.attributes.weak => Storage::Static(Linkage::Weak),
            _ => Storage::Static(Linkage::External),
        };
        let align = declaration.attributes.aligned.unwrap_or(1);
        let variable = Variable {
            name: Some(name.symbol),
            ty,
            span: name.span,
            storage,
            align,
            data: None,
            has_initialiser: false,
        };
        let earlier = self.file_variables.get(&name.symbol).copied().filter(|_| has_linkage);
        let id = match earlier {
            Some(earlier) => self.redeclare_variable(earlier, &variable, has_initialiser),
            None => self.program.variables.push(variable),
        };
        if has_linkage {
            self.file_variables.insert(name.symbol, id);
        }
        if space != Space::Private && class != Some(StorageClass::Extern) {
            self.program.variables[id].data.get_or_insert_default();
        }
        if !matches!(self.names.get_here(name.symbol), Some(Binding::Variable(same, _)) if same == id) {
            self.bind(name, Binding::Variable(id, self.labels_seen));
        }
        id
    }

    fn redeclare_variable(&mut self, id: VariableId, new: &Variable, has_initialiser: bool) -> VariableId {
        let old = &self.program.variables[id];
        let (old_span, name) = (old.span, old.name.map_or("", |name| self.text(name)));
        let message = if old.ty.is_error() || new.ty.is_error() {
            return id;
        } else if !self.program.types.compatible(old.ty, new.ty) || old.ty.space != new.ty.space {
            format!("redefinition of '{name}' with a different type: {} vs {}", self.quote(new.ty), self.quote(old.ty))
        } else if old.has_initialiser && has_initialiser {
            format!("redefinition of '{name}'")
        } else {
            let ty = if self.program.types.layout(old.ty).is_some() { old.ty } else { new.ty };
            let old = &mut self.program.variables[id];
            (old.ty, old.align) = (ty, old.align.max(new.align));
            return id;
        };
        self.error(new.span, message);
        self.session.diagnostics.note(old_span, "previous definition is here");
        id
    }

    fn variable_problem(&self, declaration: &Declaration, space: Space, has_initialiser: bool) -> Option<String> {
        let Declaration { ty, storage: class, .. } = *declaration;
        let (types, is_extern) = (&self.program.types, class == Some(StorageClass::Extern));
        let lasts = self.function.is_none() || class.is_some();
        let in_kernel = self.function.is_some_and(|function| self.program.functions[function].kernel.is_some());
        let has_globals = self.session.features.program_scope_variables;
        let element = types.innermost(ty);
        Some(match (space, element.kind) {
            _ if declaration.is_kernel || declaration.is_inline => {
                "'kernel' and 'inline' can only appear on functions".into()
            }
            (_, Kind::Image(..)) => format!("type {} can only be used as a function parameter", self.quote(ty)),
            (Space::Local | Space::Global, Kind::Sampler) => {
                "sampler type cannot be used with the __local and __global address space qualifiers".into()
            }
            (_, Kind::Event) if space != Space::Private => {
                "the event_t type can only be used with __private address space qualifier".into()
            }
            _ if types.layout(ty).is_none() && !is_extern && !(ty.is_array() && has_initialiser) => {
                format!("variable has incomplete type {}", self.quote(ty))
            }
            _ if is_extern && has_initialiser && self.function.is_some() => {
                "declaration of block scope identifier with linkage cannot have an initializer".into()
            }
            (Space::Constant, _) if !has_initialiser && !is_extern => {
                "variable in constant address space must be initialized".into()
            }
            (Space::Constant, _) if lasts || self.in_library => return None,
            (Space::Global, _) if lasts && has_globals => return None,
            _ if lasts => {
                let what = match class {
                    _ if self.function.is_none() => "program scope",
                    Some(StorageClass::Extern) => "extern",
                    _ => "static local",
                };
                let spaces = if has_globals { "global or constant" } else { "constant" };
                format!("{what} variable must reside in {spaces} address space")
            }
            (Space::Private, _) => return None,
            (Space::Global | Space::Generic, _) => {
                format!("function scope variable cannot be declared in {} address space", space.name())
            }
            _ if !in_kernel => {
                format!("non-kernel function variable cannot be declared in {} address space", space.name())
            }
            _ if self.names.depth() > 1 => format!(
                "variables in the {} address space can only be declared in the outermost scope of a kernel function",
                space.name()
            ),
            (Space::Local, _) if has_initialiser => "'__local' variable cannot have an initializer".into(),
            _ => return None,
        })
    }

    /// `ty` is the variable's, with the length that the initialiser gave it. Gives what must run in its place.
    pub fn initialise(&mut self, id: VariableId, ty: Type, values: Initialiser) -> Option<Statement> {
        let variable = &mut self.program.variables[id];
        variable.ty = ty;
        let (span, is_static) = (variable.span, matches!(variable.storage, Storage::Static(_)));
        let may_be_table =
            ty.is_aggregate() && variable.name.is_some() && TABLE_BYTES.contains(&self.program.types.bytes(ty));
        if is_static || may_be_table {
            self.initialised_bytes += u64::from(self.program.types.bytes(ty));
        }
        if (is_static || may_be_table) && self.initialised_bytes > limits::STATIC_BYTES {
            self.too_many_static_bytes(span);
        } else if is_static || may_be_table || ty.is_read_only() && !ty.is_aggregate() && !ty.is_pointer() {
            let mut data = Data::default();
            match values.iter().find(|&&(offset, value)| self.program.write(&mut data, offset, value).is_none()) {
                None => {
                    let variable = &mut self.program.variables[id];
                    (variable.data, variable.has_initialiser) = (Some(Box::new(data)), true);
                    if may_be_table && !is_static {
                        self.tables.add_candidate(id);
                    }
                }
                Some(&(_, value)) if is_static && !self.ty(value).is_error() => {
                    self.error(self.span(value), "initializer element is not a compile-time constant");
                }
                Some(_) => (),
            }
        }
        (!is_static).then_some(Statement::Initialise(id, values))
    }

    pub fn too_many_static_bytes(&mut self, span: Span) {
        self.error(span, format!("the program's variables exceed the limit of {} bytes", limits::STATIC_BYTES));
    }

    pub fn compound_literal(&mut self, ty: Type, values: Initialiser, span: Span) -> ExprId {
        if self.program.types.layout(ty).is_none() || matches!(ty.kind, Kind::Image(..)) {
            return self.invalid(span, format!("a compound literal cannot have type {}", self.quote(ty)));
        }
        let (space, storage) = match self.function {
            Some(_) => (Space::Private, Storage::Slot),
            None if self.session.features.program_scope_variables && ty.space != Some(Space::Constant) => {
                (Space::Global, Storage::Static(Linkage::Internal))
            }
            None => (Space::Constant, Storage::Static(Linkage::Internal)),
        };
        let ty = ty.in_space(space);
        let id = self.program.variables.push(Variable::unnamed(ty, span, storage));
        let object = self.variable(id, span);
        match self.initialise(id, ty, values) {
            Some(statement) => self.after(vec![statement], object, span),
            None => object,
        }
    }

    /// Names a value, so that it is computed once however often it is used.
    pub fn remember(&mut self, value: ExprId) -> (Statement, ExprId) {
        let value = self.rvalue(value);
        let (ty, span) = (self.ty(value).in_space(Space::Private), self.span(value));
        let storage = if ty.is_aggregate() { Storage::Slot } else { Storage::Value };
        let id = self.program.variables.push(Variable::unnamed(ty, span, storage));
        let name = self.variable(id, span);
        (
            Statement::Initialise(id, Initialiser::from_buf([(0, value)])),
            self.make(ExprKind::Load(name), ty.unqualified(), span),
        )
    }

    pub fn after(&mut self, statements: Vec<Statement>, value: ExprId, span: Span) -> ExprId {
        let code = self.program.code.push(statements);
        self.make(ExprKind::After(code, value), self.ty(value), span)
    }
}
