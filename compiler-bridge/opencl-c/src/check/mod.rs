//! The rules of the language. The parser calls these as it reads, and gets the typed tree back.

mod access;
mod calls;
mod clang_builtins;
mod conversions;
mod functions;
mod generic_builtins;
mod int128;
mod intrinsics;
mod kernels;
mod library;
mod literals;
mod measures;
mod operators;
mod overloads;
mod predeclared;
mod records;
mod scopes;
mod tables;
mod variables;

use clvk_ir::{FloatFlags, Space};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub use calls::Arguments;
pub use conversions::Purpose;
pub use functions::{Parameter, TypeName};
pub use kernels::KernelAttributes;
pub use measures::Measure;
pub use operators::{Binary, Unary};
pub use records::RecordBuilder;
use scopes::Scopes;

use crate::limits;
use crate::options::Version;
use crate::session::Session;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::tree::{Expr, ExprId, ExprKind, FunctionId, Program, Storage, VariableId};
use crate::types::{RecordId, Scalar, Type};
use crate::warnings::Group;

#[derive(Clone, Copy)]
pub struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum Binding {
    /// With the number of labels that came before its declaration.
    Variable(VariableId, u32),
    Parameter(VariableId),
    /// `Checker::user_functions` has its overloads.
    Function,
    Typedef(Type),
    Constant(Scalar, u64),
}

#[derive(Clone, Copy)]
pub enum Tag {
    Record(RecordId),
    Enum(Scalar),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StorageClass {
    Typedef,
    Extern,
    Static,
}

#[derive(Clone, Default)]
pub struct Attributes {
    pub aligned: Option<u32>,
    pub packed: bool,
    pub overloadable: bool,
    pub weak: bool,
    /// An address space that has yet to be put on the type that it qualifies.
    pub space: Option<Space>,
    pub vector: Option<VectorSize>,
    pub unroll: Option<clvk_ir::Unroll>,
    pub kernel: Option<Box<KernelAttributes>>,
}

#[derive(Clone, Copy)]
pub enum VectorSize {
    Lanes(u32),
    Bytes(u32),
}

/// One declared name with everything that was said about it.
pub struct Declaration {
    pub name: Name,
    pub ty: Type,
    pub storage: Option<StorageClass>,
    pub is_inline: bool,
    pub is_kernel: bool,
    pub attributes: Attributes,
    pub parameters: Vec<Parameter>,
}

pub struct Checker<'s> {
    pub session: &'s mut Session,
    pub program: Program,
    pub tags: Scopes<Tag>,
    /// The function whose body is being read.
    pub function: Option<FunctionId>,
    /// The liberties with floats that pragmas have taken away.
    pub barred: FloatFlags,
    /// Whether an unsuffixed floating literal may be a double.
    pub double_literals: bool,
    /// How many labels and `case`s have been read.
    pub labels_seen: u32,
    initialised_bytes: u64,
    in_library: bool,
    names: Scopes<Binding>,
    predeclared: FxHashMap<Symbol, Option<Binding>>,
    user_functions: FxHashMap<Symbol, SmallVec<[FunctionId; 1]>>,
    /// Those with linkage, which a block may name again with `extern`.
    file_variables: FxHashMap<Symbol, VariableId>,
    device_sized_typedefs: FxHashSet<Symbol>,
    built_ins: library::BuiltIns,
    tables: tables::Tables,
}

impl<'s> Checker<'s> {
    pub fn new(session: &'s mut Session) -> Self {
        Self {
            program: Program::new(session.target.address_bits()),
            tags: Scopes::default(),
            function: None,
            barred: FloatFlags::empty(),
            double_literals: session.features.double && session.options.version >= Version::V1_2,
            labels_seen: 0,
            initialised_bytes: 0,
            in_library: false,
            names: Scopes::default(),
            predeclared: FxHashMap::default(),
            user_functions: FxHashMap::default(),
            file_variables: FxHashMap::default(),
            device_sized_typedefs: FxHashSet::default(),
            built_ins: library::BuiltIns::new(session),
            tables: tables::Tables::default(),
            session,
        }
    }

    pub fn text(&self, symbol: Symbol) -> &str {
        self.session.symbols.text(symbol)
    }

    pub fn ty(&self, expr: ExprId) -> Type {
        self.program[expr].ty
    }

    pub fn span(&self, expr: ExprId) -> Span {
        self.program[expr].span
    }

    pub fn quote(&self, ty: Type) -> String {
        format!("'{}'", self.program.types.spell(ty))
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) {
        self.session.diagnostics.error(span, message);
    }

    pub fn warning(&mut self, group: Group, span: Span, message: impl Into<String>) {
        self.session.diagnostics.warning(group, span, message);
    }

    /// Reports an error, and gives an expression that causes no further one.
    pub fn invalid(&mut self, span: Span, message: impl Into<String>) -> ExprId {
        self.error(span, message);
        self.poison(span)
    }

    pub fn poison(&mut self, span: Span) -> ExprId {
        self.make(ExprKind::Error, Type::ERROR, span)
    }

    pub fn make(&mut self, kind: ExprKind, ty: Type, span: Span) -> ExprId {
        let depth = self.program.depth_below(kind) + 1;
        if usize::from(depth) > limits::EXPRESSION_DEPTH {
            let message = format!("expression is deeper than the limit of {} operations", limits::EXPRESSION_DEPTH);
            self.session.diagnostics.fatal(span, message);
            return self.poison(span);
        }
        let expr = self.program.exprs.push(Expr { kind, ty, span, depth });
        // Operators on literals become literals, so a device without doubles never meets those of `(float)(M_PI / 2)`.
        if depth == 2
            && ty.as_scalar().is_some()
            && !matches!(kind, ExprKind::Load(_) | ExprKind::Comma(..))
            && let Some(bits) = self.program.bits(expr)
        {
            self.program.exprs[expr] = Expr { kind: ExprKind::Constant(bits[0]), ty, span, depth: 1 };
        }
        expr
    }

    pub fn constant(&mut self, ty: impl Into<Type>, bits: u64, span: Span) -> ExprId {
        self.make(ExprKind::Constant(bits), ty.into(), span)
    }

    /// Reports an expression that is not a constant integer.
    pub fn integer_constant(&mut self, expr: ExprId) -> Option<i128> {
        let expr = self.rvalue(expr);
        let value = match self.ty(expr).is_int128() {
            true => self.wide_bits(expr).map(|bits| bits as i128),
            false => self.program.integer(expr),
        };
        if value.is_none() && !self.ty(expr).is_error() {
            self.error(self.span(expr), "expression is not an integer constant expression");
        }
        value
    }

    pub fn lookup(&mut self, name: Symbol) -> Option<Binding> {
        self.names.get(name).or_else(|| self.predeclared(name))
    }

    pub fn bind(&mut self, name: Name, binding: Binding) {
        if let Some(previous) = self.names.get_here(name.symbol) {
            let same_kind = std::mem::discriminant(&previous) == std::mem::discriminant(&binding)
                || matches!((previous, binding), (Binding::Parameter(_), Binding::Variable(..)));
            let detail = if same_kind { "" } else { " as different kind of symbol" };
            self.error(name.span, format!("redefinition of '{}'{detail}", self.text(name.symbol)));
            if let Binding::Variable(variable, _) | Binding::Parameter(variable) = previous {
                self.session.diagnostics.note(self.program.variables[variable].span, "previous definition is here");
            }
        }
        self.rebind(name, binding);
    }

    pub fn rebind(&mut self, name: Name, binding: Binding) {
        self.names.declare(name.symbol, binding);
    }

    pub fn enter_scope(&mut self) {
        self.names.enter();
        self.tags.enter();
    }

    pub fn leave_scope(&mut self) {
        self.tags.leave(|_| ());
        self.names.leave(|binding| {
            // A jump to a label in the variable's scope may pass its initialiser by.
            if let Binding::Variable(variable, labels_before) = binding
                && labels_before != self.labels_seen
                && self.program.variables[variable].storage == Storage::Value
            {
                self.program.variables[variable].storage = Storage::Slot;
            }
        });
    }

    pub fn is_in_library(&self) -> bool {
        self.in_library
    }

    pub fn has_generic_space(&self) -> bool {
        self.session.features.generic_address_space || self.in_library
    }

    /// A pointee with no address space of its own takes the language's default.
    pub fn pointer_to(&mut self, pointee: Type) -> Type {
        let is_generic = self.session.features.generic_address_space && !self.in_library;
        let default = if is_generic { Space::Generic } else { Space::Private };
        self.program.types.pointer_to(pointee.in_space(pointee.space.unwrap_or(default)))
    }
}
