//! Runs a tiny kernel to learn whether a driver's `Fma` rounds once, which no Vulkan query tells.

use std::sync::{Arc, OnceLock};

use clvk_compiler_bridge::{FmaProbe, Input};

use crate::cache::{self, Key};
use crate::{
    ArgumentValue, Buffer, Command, Contents, Context, Device, ErrorKind, Identity, Kernel, LoadedProgram, MapAccess,
    NdRange, Queue, QueueHints, QueueProperties, Result, Submission, bare_thread, compiler, devices, trace,
};

const WORK_ITEMS: usize = 64;

/// For halves, floats and doubles.
const OPERANDS: [&str; 3] = [
    "-DT=half -DA=3.0h -DB=341.5h -DC=0x1p-14h -DROUNDED_UP=1025.0h",
    "-DT=float -DA=97.0f -DB=172961.0f -DC=0x1p-40f -DROUNDED_UP=16777218.0f",
    "-DT=double -DA=3.0 -DB=3002399751580331.0 -DC=0x1p-70 -DROUNDED_UP=9007199254740994.0",
];

/// Each answer is found at most once in a process, and is kept in the disk cache.
pub(crate) fn fma_probe(identity: &Identity) -> FmaProbe {
    let driver = identity.driver_key();
    let answers: [OnceLock<bool>; 3] = Default::default();
    let ask = move |bits: u32| {
        let width = bits.ilog2() as usize - 4;
        *answers[width].get_or_init(|| stored_or_measured(driver, width))
    };
    FmaProbe { driver: driver.bytes(), ask: Arc::new(ask) }
}

fn stored_or_measured(driver: Key, width: usize) -> bool {
    let key = driver.with(&(include_str!("probe.cl"), OPERANDS[width]));
    if let Some(stored) = cache::load(&key) {
        return stored == [1];
    }
    let device = devices().iter().find(|device| device.capabilities().identity.driver_key() == driver);
    let Some(outcome) = device.filter(|_| bare_thread::is_loader_free()).map(|device| measure(device, width)) else {
        return false;
    };
    let outcome = outcome.inspect_err(|why| log::warn!("cannot find out whether fma is fused: {why}"));
    outcome.is_ok_and(|is_fused| {
        log::info!("the driver's fma of {} bits is {}", 16 << width, if is_fused { "fused" } else { "not fused" });
        cache::store(key, move || Some(vec![is_fused.into()]));
        is_fused
    })
}

fn measure(device: &'static Device, width: usize) -> Result<bool> {
    let _span = trace::span("probe fma");
    let mut trusting = device.capabilities().target.clone();
    trusting.fma_probe = Some(FmaProbe { driver: [0; 32], ask: Arc::new(|_| true) });
    let source = Input::Source { text: include_bytes!("probe.cl"), headers: &[] };
    let built = compiler(&trusting).build(source, OPERANDS[width]);
    let built = built.map_err(|why| ErrorKind::OutOfResources.because(why.to_string()))?;

    let context = Context::new(device);
    let kernel = Kernel::new(&LoadedProgram::new(&context, built), 0);
    let results = Buffer::new(&context, WORK_ITEMS, Contents::Undefined)?;
    kernel.set_argument(0, ArgumentValue::Buffer(&results, 0));
    kernel.set_argument(1, ArgumentValue::Bytes(&[0; 4]));
    let range = NdRange { dimensions: 1, offset: [0; 3], global: [WORK_ITEMS as u64, 1, 1], local: None };
    let queue = Queue::new(&context, QueueProperties::default(), QueueHints::default());
    queue.enqueue(Command::Launch(kernel.launch(&range)?), Submission::default())?;
    let mapping = results.map(0..WORK_ITEMS, MapAccess::Read)?;
    queue.enqueue(Command::Map(mapping.clone()), Submission { blocking: true, ..Submission::default() })?;
    // SAFETY: the mapping has this many bytes, and the finished command has made them readable.
    Ok(unsafe { mapping.pointer().cast::<[u8; WORK_ITEMS]>().read() } == [1; WORK_ITEMS])
}
