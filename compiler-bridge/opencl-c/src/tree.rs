//! A checked program: typed expression trees with every conversion spelled out, under flat lists of statements.

use std::ops::Index;

use clvk_builtins::Overload;
use clvk_interface::KernelSignature;
use clvk_ir::{FloatFlags, Linkage, Op, PrimaryMap, Space, Unroll, entity_impl};

use crate::source::Span;
use crate::symbol::Symbol;
use crate::types::{SignatureId, Spelling, Type, Types};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ExprId(u32);
entity_impl!(ExprId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct VariableId(u32);
entity_impl!(VariableId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FunctionId(u32);
entity_impl!(FunctionId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Label(u32);
entity_impl!(Label);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CodeId(u32);
entity_impl!(CodeId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct OperationId(u32);
entity_impl!(OperationId);

/// A run of `Program::operands`.
#[derive(Clone, Copy)]
pub struct ExprList {
    start: u32,
    end: u32,
}

#[derive(Clone, Copy)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub span: Span,
    /// The height of the tree, which bounds the recursion of whatever walks it.
    pub depth: u16,
}

#[derive(Clone, Copy)]
pub enum ExprKind {
    Error,
    /// The bits of a scalar, or of every lane of a vector. A pointer constant is null.
    Constant(u64),

    // Lvalues.
    Variable(VariableId),
    Dereference(ExprId),
    /// An lvalue and an offset into it.
    Member(ExprId, u32),
    /// An lvalue only if the vector is one.
    Swizzle(ExprId, Lanes),
    /// A private copy of a value, so that its parts can be named.
    Temporary(ExprId),

    Load(ExprId),
    AddressOf(ExprId),
    /// To the expression's own type.
    Convert(ExprId),
    Reinterpret(ExprId),
    Negate(ExprId),
    /// Of each bit, or of a `bool`.
    Not(ExprId),
    /// Both operands have the result's type.
    Arithmetic {
        op: Arithmetic,
        left: ExprId,
        right: ExprId,
        /// The liberties that pragmas have taken away.
        barred: FloatFlags,
    },
    /// Gives a `bool`, or for vectors a mask. The flags are barred, as in arithmetic.
    Compare(Comparison, ExprId, ExprId, FloatFlags),
    /// `condition ? a : b`, which `&&` and `||` become too. A vector condition selects by each lane's top bit.
    Conditional(ExprId, ExprId, ExprId),
    PointerAdd {
        pointer: ExprId,
        index: ExprId,
        subtract: bool,
    },
    Assign(ExprId, ExprId),
    /// A compound assignment, increment or decrement. `value` reads the target through `Current`.
    Update {
        target: ExprId,
        value: ExprId,
        gives_old: bool,
    },
    Current,
    /// Scalars and vectors, laid end to end.
    Vector(ExprList),
    Call(FunctionId, ExprList),
    Operation(OperationId, ExprList),
    Comma(ExprId, ExprId),
    /// Runs statements first: a statement expression, or a compound literal. An lvalue if the second part is one.
    After(CodeId, ExprId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

/// Five bits for each of up to 16 selected lanes. `.hi` and `.odd` of three lanes select a fourth, which is undefined.
#[derive(Clone, Copy)]
pub struct Lanes([u8; 10]);

/// An IR operation applied to values as they are.
#[derive(Clone, Copy)]
pub struct Operation {
    pub op: Op,
    pub relaxed: bool,
}

pub enum Statement {
    Evaluate(ExprId),
    Initialise(VariableId, Initialiser),
    Label(Label),
    LoopHeader(Label, Option<Unroll>),
    Jump(Label),
    /// Goes on with the next statement if the `bool` holds.
    JumpUnless(ExprId, Label),
    Switch(Box<Switch>),
    Return(Option<ExprId>),
}

pub struct Switch {
    pub value: ExprId,
    pub cases: Vec<(u64, Label)>,
    /// GNU C's `case low ... high`.
    pub ranges: Vec<(u64, u64, Label)>,
    pub default: Label,
}

/// Values at offsets, in ascending order. What they leave out is zero.
pub type Initialiser = smallvec::SmallVec<[(u32, ExprId); 1]>;

/// The contents of an object, known at compile time.
#[derive(Default)]
pub struct Data {
    /// Zeros follow.
    pub bytes: Vec<u8>,
    /// At each offset, a pointer so many bytes into a variable.
    pub pointers: Vec<(u32, VariableId, i64)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    /// Private, never assigned and never pointed at: only a name for its first value.
    Value,
    Slot,
    /// Outlives the call.
    Static(Linkage),
}

pub struct Variable {
    /// `None` for a literal.
    pub name: Option<Symbol>,
    pub ty: Type,
    pub span: Span,
    pub storage: Storage,
    /// What an attribute asks for, else 1.
    pub align: u32,
    /// The contents of a static variable that this unit defines; else the first value, where that is constant and of
    /// use.
    pub data: Option<Box<Data>>,
    pub has_initialiser: bool,
}

pub struct Function {
    pub name: Symbol,
    pub span: Span,
    pub signature: SignatureId,
    /// A signature is shared by all functions of one type, however they spell it.
    pub result_spelling: Spelling,
    pub linkage: Linkage,
    pub overloadable: bool,
    pub kernel: Option<Box<KernelSignature>>,
    /// The overload, if this is a function of the library. Its body is parsed only when a kernel reaches it.
    pub built_in: Option<Box<Overload>>,
    pub body: Option<Body>,
}

pub struct Body {
    pub parameters: Vec<VariableId>,
    pub code: CodeId,
    /// The build options that relax arithmetic do not apply to the library.
    pub is_library: bool,
}

pub struct Program {
    pub types: Types,
    pub exprs: PrimaryMap<ExprId, Expr>,
    pub variables: PrimaryMap<VariableId, Variable>,
    pub functions: PrimaryMap<FunctionId, Function>,
    pub code: PrimaryMap<CodeId, Vec<Statement>>,
    pub operations: PrimaryMap<OperationId, Operation>,
    operands: Vec<ExprId>,
}

impl Lanes {
    pub fn new(lanes: &[u8]) -> Self {
        let packed = lanes.iter().rev().fold(0, |packed, &lane| packed << 5 | u128::from(lane));
        Self(std::array::from_fn(|byte| (packed >> (8 * byte)) as u8))
    }

    pub fn get(self, position: u8) -> u8 {
        let packed = self.0.iter().rev().fold(0, |packed, &byte| packed << 8 | u128::from(byte));
        (packed >> (5 * position) & 31) as u8
    }

    pub fn first(self, count: u8) -> impl Iterator<Item = u8> {
        (0..count).map(move |position| self.get(position))
    }
}

impl Variable {
    pub fn unnamed(ty: Type, span: Span, storage: Storage) -> Self {
        Self { name: None, ty, span, storage, align: 1, data: None, has_initialiser: false }
    }

    /// Where a static variable lies. One whose type is private is a table that nothing writes.
    pub fn static_space(&self) -> Space {
        self.ty.space.filter(|&space| space != Space::Private).unwrap_or(Space::Constant)
    }
}

impl Program {
    pub fn new(pointer_bits: u32) -> Self {
        Self {
            types: Types::new(pointer_bits),
            exprs: PrimaryMap::new(),
            variables: PrimaryMap::new(),
            functions: PrimaryMap::new(),
            code: PrimaryMap::new(),
            operations: PrimaryMap::new(),
            operands: Vec::new(),
        }
    }

    pub fn list(&mut self, exprs: &[ExprId]) -> ExprList {
        let start = self.operands.len() as u32;
        self.operands.extend_from_slice(exprs);
        ExprList { start, end: self.operands.len() as u32 }
    }

    pub fn is_lvalue(&self, expr: ExprId) -> bool {
        match self[expr].kind {
            ExprKind::Variable(_) | ExprKind::Dereference(_) | ExprKind::Member(..) | ExprKind::Temporary(_) => true,
            ExprKind::Swizzle(inner, _) | ExprKind::After(_, inner) => self.is_lvalue(inner),
            _ => false,
        }
    }

    /// The height of the tallest operand.
    pub fn depth_below(&self, kind: ExprKind) -> u16 {
        use ExprKind::*;
        let tallest = |operands: &[ExprId]| operands.iter().map(|&operand| self[operand].depth).max().unwrap_or(0);
        match kind {
            Error | Constant(_) | Variable(_) | Current => 0,
            Dereference(a)
            | Member(a, _)
            | Swizzle(a, _)
            | Temporary(a)
            | Load(a)
            | AddressOf(a)
            | Convert(a)
            | Reinterpret(a)
            | Negate(a)
            | Not(a) => self[a].depth,
            Arithmetic { left: a, right: b, .. }
            | Compare(_, a, b, _)
            | PointerAdd { pointer: a, index: b, .. }
            | Assign(a, b)
            | Update { target: a, value: b, .. }
            | Comma(a, b) => tallest(&[a, b]),
            Conditional(a, b, c) => tallest(&[a, b, c]),
            Vector(list) | Call(_, list) | Operation(_, list) => tallest(&self[list]),
            After(code, last) => {
                let below = self.code[code].iter().map(|statement| match statement {
                    Statement::Evaluate(expr) | Statement::JumpUnless(expr, _) | Statement::Return(Some(expr)) => {
                        self[*expr].depth
                    }
                    Statement::Switch(switch) => self[switch.value].depth,
                    Statement::Initialise(_, values) => {
                        values.iter().map(|&(_, expr)| self[expr].depth).max().unwrap_or(0)
                    }
                    _ => 0,
                });
                below.fold(self[last].depth, u16::max)
            }
        }
    }
}

impl Index<ExprId> for Program {
    type Output = Expr;

    fn index(&self, expr: ExprId) -> &Expr {
        &self.exprs[expr]
    }
}

impl Index<ExprList> for Program {
    type Output = [ExprId];

    fn index(&self, list: ExprList) -> &[ExprId] {
        &self.operands[list.start as usize..list.end as usize]
    }
}
