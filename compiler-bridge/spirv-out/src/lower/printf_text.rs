//! `%s` of text that is not a literal. The host cannot read it later, so the kernel copies it into the record.

use clvk_ir::{Alu, Builder, Compare, Edge, Function, MemoryAccess, Module, Op, Space, Type, Value};

/// How much of a string a conversion prints at most.
enum Precision {
    Fixed(u32),
    /// That of the argument before it.
    Passed,
}

/// Puts an `Op::Text` in place of each such argument. Measuring them here shows what the kernel reads.
pub fn measure(function: &mut Function, module: &Module) {
    if !function.values.values().any(|inst| inst.op == Op::Printf) {
        return;
    }
    Builder::rewrite(function, |builder, call| {
        let mut arguments = (builder.function[call].op == Op::Printf).then(|| builder.function[call].args.clone())?;
        for (position, precision) in string_conversions(literal(builder.function, arguments[0], module)?) {
            let Some(&text) = arguments.get(position) else { break };
            let is_known =
                literal(builder.function, text, module).is_some() || builder.function.as_constant(text).is_some();
            if builder.ty(text).space().is_some() && !is_known {
                let most = match precision {
                    Precision::Passed if builder.ty(arguments[position - 1]) == Type::I32 => arguments[position - 1],
                    Precision::Passed => builder.word(u32::MAX),
                    Precision::Fixed(most) => builder.word(most),
                };
                let length = length(builder, text, most);
                arguments[position] = builder.emit(Op::Text, Type::I32, &[text, length]);
            }
        }
        builder.function[call].args = arguments;
        None
    });
}

fn literal<'m>(function: &Function, pointer: Value, module: &'m Module) -> Option<&'m [u8]> {
    let Op::GlobalAddress(global) = function[pointer].op else { return None };
    let variable = Some(&module.globals[global]).filter(|variable| variable.space == Space::Constant)?;
    variable.initialiser.as_ref()?.bytes.split(|&byte| byte == 0).next()
}

/// The position of each argument that a format prints as a string, where the format's own is 0.
fn string_conversions(mut format: &[u8]) -> Vec<(usize, Precision)> {
    let (mut found, mut position) = (Vec::new(), 0);
    while let Some(percent) = format.iter().position(|&byte| byte == b'%') {
        format = &format[percent + 1..];
        let Some(end) = format.iter().position(|byte| b"diouxXfFeEgGaAcsp%".contains(byte)) else { break };
        let (modifiers, letter) = (String::from_utf8_lossy(&format[..end]), format[end]);
        position += modifiers.matches('*').count() + usize::from(letter != b'%');
        let precision = match modifiers.split_once('.').map(|(_, digits)| digits) {
            Some("*") => Precision::Passed,
            Some("") => Precision::Fixed(0),
            digits => Precision::Fixed(digits.and_then(|digits| digits.parse().ok()).unwrap_or(u32::MAX)),
        };
        found.extend((letter == b's').then_some((position, precision)));
        format = &format[end + 1..];
    }
    found
}

/// Null is empty, and nothing past `most` bytes is read.
fn length(builder: &mut Builder, text: Value, most: Value) -> Value {
    let [test, read, done] = [(); 3].map(|()| builder.function.add_block());
    let (count, zero) = (builder.function.add_block_param(test, Type::I32), builder.word(0));
    let is_null = builder.compare_with(Compare::Eq, text, 0);
    let most = builder.select(is_null, zero, most);
    builder.jump(test, &[zero]);
    builder.block = test;
    let has_room = builder.compare(Compare::ULt, count, most);
    builder.branch(has_room, read, done);
    builder.block = read;
    let byte = byte_at(builder, text, count);
    let (ends, next) = (builder.compare_with(Compare::Eq, byte, 0), builder.alu_with(Alu::Add, count, 1));
    builder.branch(ends, done, Edge::new(test, &[next]));
    builder.block = done;
    count
}

fn byte_at(builder: &mut Builder, text: Value, index: Value) -> Value {
    let place = builder.pointer_add(text, index, 1);
    let byte = builder.load(Type::I8, place, MemoryAccess::aligned(1));
    builder.resize(byte, Type::I32, false)
}

/// Writes `length` bytes of `text` to the words at `record`, one in each.
pub fn copy(builder: &mut Builder, record: Value, text: Value, length: Value) {
    let [test, write, done] = [(); 3].map(|()| builder.function.add_block());
    let (index, zero) = (builder.function.add_block_param(test, Type::I32), builder.word(0));
    builder.jump(test, &[zero]);
    builder.block = test;
    let goes_on = builder.compare(Compare::ULt, index, length);
    builder.branch(goes_on, write, done);
    builder.block = write;
    let (byte, place) = (byte_at(builder, text, index), builder.pointer_add(record, index, 4));
    builder.store(place, byte, MemoryAccess::aligned(4));
    let next = builder.alu_with(Alu::Add, index, 1);
    builder.jump(test, &[next]);
    builder.block = done;
}
