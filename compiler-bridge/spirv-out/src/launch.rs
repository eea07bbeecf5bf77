//! Reads the words that the runtime passes for a dispatch.

use clvk_interface::LaunchWord;
use clvk_ir::{Builder, Cast, Op, Type, Value};

pub fn launch(builder: &mut Builder, word: LaunchWord) -> Value {
    builder.emit(Op::Launch(word), Type::I32, &[])
}

/// A value of 32 or 64 bits from the launch words of its halves.
pub fn launch_number(builder: &mut Builder, ty: Type, word: impl Fn(bool) -> LaunchWord) -> Value {
    let low = launch(builder, word(false));
    if ty != Type::I64 {
        return low;
    }
    let high = launch(builder, word(true));
    let pair = builder.build(&[low, high]);
    builder.cast(Cast::Bits, ty, pair)
}
