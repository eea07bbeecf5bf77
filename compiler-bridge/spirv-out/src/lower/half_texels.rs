//! Converts between floats and the texels of a half image that Vulkan sees as integers, because the kernel
//! also has `read_imageh` or `write_imageh` for it.

use clvk_interface::{ArgumentVariant, TexelKind, channel_type};
use clvk_ir::{Builder, Function, ImageOp, Inst, Op, Type, Value, Values};

use super::library_calls::call;
use crate::{Error, Job};

pub fn lower(function: &mut Function, job: Job) -> Result<(), Error> {
    let mut outcome = Ok(());
    Builder::rewrite(function, |builder, value| {
        let inst = &builder.function[value];
        let colour = match inst.op {
            Op::Image(ImageOp::Fetch) => value,
            Op::Image(ImageOp::Write) => inst.args[1],
            _ => return None,
        };
        let Op::Param(argument) = builder.function[inst.args[0]].op else { return None };
        let ArgumentVariant::Image(image) = job.variant.arguments[argument as usize] else { return None };
        let holds_bits = (image.channel_type, image.texel) == (channel_type::HALF_FLOAT, TexelKind::Unsigned);
        let inst = (holds_bits && builder.ty(colour).is_float()).then(|| inst.clone())?;
        access_bits(builder, inst, job).map_err(|error| outcome = Err(error)).ok()
    });
    outcome
}

fn access_bits(builder: &mut Builder, mut inst: Inst, job: Job) -> Result<Value, Error> {
    let is_write = inst.op == Op::Image(ImageOp::Write);
    let texel = if is_write { inst.args[1] } else { builder.emit(inst.op, Type::I32.with_lanes(4), &inst.args) };
    let mut channels = Values::new();
    for lane in 0..4 {
        let channel = builder.extract(texel, lane);
        channels.push(if is_write {
            let bits = call(builder, "__half_bits_rte", &[channel], job)?;
            builder.resize(bits, Type::I32, false)
        } else {
            let bits = builder.resize(channel, Type::I16, false);
            call(builder, "__from_half_bits", &[bits], job)?
        });
    }
    let converted = builder.build(&channels);
    if !is_write {
        return Ok(converted);
    }
    inst.args[1] = converted;
    Ok(builder.push(inst))
}
