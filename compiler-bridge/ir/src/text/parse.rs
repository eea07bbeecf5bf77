//! Reads a module, a line at a time. Values and blocks may have any name; the result is not verified.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use rustc_hash::FxHashMap;

use super::{parse_op, parse_type};
use crate::{
    Block, Edge, FloatFlags, Function, Global, GlobalData, Initialiser, Inst, Linkage, Module, Op, Relocation, Scalar,
    Slot, SlotData, Space, Terminator, Type, Unroll, Value, Values,
};

/// Where and why text is not a module.
#[derive(Debug, PartialEq, Eq)]
pub struct ParseError {
    pub line: usize,
    pub message: String,
}

impl Display for ParseError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for ParseError {}

type Result<T> = std::result::Result<T, ParseError>;

/// Pointers have 64 bits unless the text says otherwise.
pub fn parse_module(text: &str) -> Result<Module> {
    let mut module = Module::new(64);
    let mut lines = (1..).zip(text.lines()).map(|(number, rest)| Line { number, rest }).filter(|line| !line.is_done());
    while let Some(mut line) = lines.next() {
        if line.eat("pointer_bits") {
            module.pointer_bits = line.number()?;
        } else if line.eat(&module.globals.next_key().to_string()) {
            module.globals.push(global(&mut line)?);
        } else if line.eat(&module.functions.next_key().to_string()) {
            let mut function = signature(&mut line)?;
            if line.eat("{") {
                Body { function: &mut function, values: FxHashMap::default(), blocks: FxHashMap::default() }
                    .read(&mut lines)?;
            }
            module.functions.push(function);
        }
        line.end()?;
    }
    Ok(module)
}

#[derive(Clone, Copy)]
struct Line<'t> {
    number: usize,
    rest: &'t str,
}

impl<'t> Line<'t> {
    /// A quoted name, a punctuation mark or a word; empty at the end. Commas count as space.
    fn token(&mut self) -> &'t str {
        let text = self.rest.trim_start_matches([' ', '\t', ',']);
        let length = match text.chars().next() {
            None | Some(';') => 0,
            Some('"') => text[1..].find('"').map_or(text.len(), |end| end + 2),
            Some('(' | ')' | '=' | ':' | '{' | '}') => 1,
            Some(_) => text.find([' ', '\t', ',', '(', ')', '=', ':', ';']).unwrap_or(text.len()),
        };
        self.rest = &text[length..];
        &text[..length]
    }

    fn peek(mut self) -> &'t str {
        self.token()
    }

    fn is_done(self) -> bool {
        self.peek().is_empty()
    }

    fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && !self.token().is_empty()
    }

    fn read<T>(&mut self, what: &str, convert: impl FnOnce(&'t str) -> Option<T>) -> Result<T> {
        let token = self.token();
        let message = || format!("expected {what}, found '{token}'");
        convert(token).ok_or_else(|| ParseError { line: self.number, message: message() })
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        self.read(token, |found| (found == token).then_some(()))
    }

    fn end(&mut self) -> Result<()> {
        self.read("the line's end", |found| found.is_empty().then_some(()))
    }

    fn number<T: FromStr>(&mut self) -> Result<T> {
        self.read("a number", |token| token.parse().ok())
    }

    fn ty(&mut self) -> Result<Type> {
        self.read("a type", parse_type)
    }

    fn quoted(&mut self) -> Result<&'t str> {
        self.read("a quoted name", |token| token.strip_prefix('"')?.strip_suffix('"'))
    }

    fn linkage(&mut self) -> Result<Linkage> {
        self.expect("=")?;
        self.read("a linkage", Linkage::from_name)
    }

    fn size_and_alignment(&mut self) -> Result<(u32, u32)> {
        let bytes = self.number()?;
        self.expect("align")?;
        Ok((bytes, self.number()?))
    }

    /// `name:` or `name(`.
    fn is_label(mut self) -> bool {
        self.token();
        matches!(self.token(), ":" | "(")
    }
}

fn numbered(token: &str, prefix: char) -> Option<u32> {
    token.strip_prefix(prefix)?.parse().ok()
}

fn global(line: &mut Line) -> Result<GlobalData> {
    let linkage = line.linkage()?;
    let space = line.read("an address space", Space::from_name)?;
    let name = line.quoted()?.into();
    let (bytes, align) = line.size_and_alignment()?;
    let initialiser = if line.is_done() { None } else { Some(initialiser(line)?) };
    Ok(GlobalData { name, linkage, space, bytes, align, initialiser })
}

fn initialiser(line: &mut Line) -> Result<Initialiser> {
    let bytes = line.read("hexadecimal bytes in brackets", |token| {
        let digits = token.strip_prefix('[')?.strip_suffix(']')?;
        (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok()).collect()
    })?;
    let mut pointers = Vec::new();
    while line.eat("pointer") {
        let offset = line.number()?;
        let target = Global::from_u32(line.read("a global", |token| numbered(token, 'g'))?);
        pointers.push(Relocation { offset, target, addend: line.number()? });
    }
    Ok(Initialiser { bytes, pointers })
}

fn signature(line: &mut Line) -> Result<Function> {
    let linkage = line.linkage()?;
    let name = line.quoted()?;
    line.expect("(")?;
    let mut params = Vec::new();
    while !line.eat(")") {
        params.push(line.ty()?);
    }
    Ok(Function::new(name, linkage, params, line.ty()?))
}

fn constant_bits(text: &str, ty: Type) -> Option<u64> {
    match (text.strip_prefix("0x"), ty.scalar) {
        (Some(digits), _) => u64::from_str_radix(digits, 16).ok(),
        (None, Scalar::F32) => text.parse().ok().map(|number: f32| number.to_bits().into()),
        (None, Scalar::F64) => text.parse().ok().map(f64::to_bits),
        (None, Scalar::F16) => None,
        (None, _) => text.parse().ok().map(|number: i128| number as u64),
    }
}

struct Body<'f, 't> {
    function: &'f mut Function,
    values: FxHashMap<&'t str, Value>,
    blocks: FxHashMap<&'t str, Block>,
}

impl<'t> Body<'_, 't> {
    fn read(&mut self, lines: &mut impl Iterator<Item = Line<'t>>) -> Result<()> {
        let lines: Vec<_> = lines.take_while(|line| line.peek() != "}").collect();
        // Names first: a use may come before its definition.
        for mut line in lines.iter().copied() {
            self.declare(&mut line)?;
        }
        let mut current = None;
        for mut line in lines {
            if line.is_label() {
                current = Some(self.blocks[line.peek()]);
                continue;
            }
            match current {
                Some(block) => self.statement(&mut line, block)?,
                None => self.slot(&mut line)?,
            }
            line.end()?;
        }
        Ok(())
    }

    fn declare(&mut self, line: &mut Line<'t>) -> Result<()> {
        let is_label = line.is_label();
        let name = line.token();
        if !is_label {
            if line.eat("=") && !self.blocks.is_empty() {
                self.values.insert(name, self.function.values.push(Inst::new(Op::Undef, Type::VOID, &[])));
            }
            return Ok(());
        }
        let block = self.function.add_block();
        self.blocks.insert(name, block);
        if line.eat("(") {
            while !line.eat(")") {
                self.values.insert(line.token(), self.function.add_block_param(block, line.ty()?));
            }
        }
        line.expect(":")?;
        if line.eat("unroll") {
            self.function[block].unroll = Some(if line.is_done() { Unroll::Full } else { Unroll::By(line.number()?) });
        } else if line.eat("dispatch") {
            self.function[block].unroll = Some(Unroll::Dispatch);
        }
        line.end()
    }

    fn slot(&mut self, line: &mut Line) -> Result<()> {
        [&self.function.slots.next_key().to_string(), "=", "slot"].iter().try_for_each(|token| line.expect(token))?;
        let (bytes, align) = line.size_and_alignment()?;
        self.function.slots.push(SlotData { bytes, align });
        Ok(())
    }

    fn statement(&mut self, line: &mut Line<'t>, block: Block) -> Result<()> {
        if let Some(terminator) = self.terminator(line)? {
            self.function[block].terminator = terminator;
            return Ok(());
        }
        let mut after_name = *line;
        let named = self.values.get(after_name.token()).copied().filter(|_| after_name.eat("="));
        if named.is_some() {
            *line = after_name;
        }
        let op = line.read("an operation", parse_op)?;
        let mut inst = Inst::new(op, if named.is_some() { line.ty()? } else { Type::VOID }, &[]);
        while let Some(flag) = FloatFlags::from_name(&line.peek().to_uppercase()) {
            line.token();
            inst.flags |= flag;
        }
        while !line.is_done() {
            inst.args.push(self.operand(line)?);
        }
        let value = named.unwrap_or_else(|| self.function.values.push(inst.clone()));
        self.function[value] = inst;
        self.function[block].insts.push(value);
        Ok(())
    }

    fn terminator(&mut self, line: &mut Line<'t>) -> Result<Option<Terminator>> {
        Ok(Some(if line.eat("jump") {
            Terminator::Jump(self.edge(line)?)
        } else if line.eat("branch") {
            Terminator::Branch(self.operand(line)?, [self.edge(line)?, self.edge(line)?])
        } else if line.eat("switch") {
            let (value, mut cases, mut edges) = (self.operand(line)?, Vec::new(), Vec::new());
            while !line.eat("default") {
                cases.push(line.number()?);
                edges.push(self.edge(line)?);
            }
            edges.push(self.edge(line)?);
            Terminator::Switch { value, cases, edges }
        } else if line.eat("return") {
            Terminator::Return(if line.is_done() { None } else { Some(self.operand(line)?) })
        } else if line.eat("unreachable") {
            Terminator::Unreachable
        } else {
            return Ok(None);
        }))
    }

    fn edge(&mut self, line: &mut Line<'t>) -> Result<Edge> {
        let block = line.read("a block", |name| self.blocks.get(name).copied())?;
        let mut args = Values::new();
        if line.eat("(") {
            while !line.eat(")") {
                args.push(self.operand(line)?);
            }
        }
        Ok(Edge { block, args })
    }

    fn operand(&mut self, line: &mut Line<'t>) -> Result<Value> {
        let mut start = *line;
        line.token();
        let ty = if line.eat(":") { Some(line.ty()?) } else { None };
        start.read("a value", |text| match ty {
            Some(ty) => self.typed_operand(text, ty),
            None => self.plain_operand(text),
        })
    }

    fn plain_operand(&mut self, text: &str) -> Option<Value> {
        if let Some(&value) = self.values.get(text) {
            Some(value)
        } else if let Ok(truth) = text.parse::<bool>() {
            Some(self.function.constant(Type::BOOL, truth.into()))
        } else if let Some(index) = numbered(text, '$') {
            ((index as usize) < self.function.params.len()).then(|| self.function.param(index))
        } else {
            let slot = Slot::from_u32(numbered(text, 's')?);
            Some(self.function.floating(Op::SlotAddress(slot), Type::pointer(Space::Private)))
        }
    }

    fn typed_operand(&mut self, text: &str, ty: Type) -> Option<Value> {
        let op = (constant_bits(text, ty).map(|bits| Op::Const(bits & ty.mask())))
            .or_else(|| numbered(text, 'g').map(|index| Op::GlobalAddress(Global::from_u32(index))))
            .or_else(|| parse_op(text).filter(|op| op.is_floating()))?;
        Some(self.function.floating(op, ty))
    }
}
