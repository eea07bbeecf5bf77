//! What waiting, idling and a long life cost the host, on whichever OpenCL the ICD loader finds first.

use std::time::{Duration, Instant};

use clvk_tests::usage::{cpu_time, resident_kilobytes};
use clvk_tests::{Arg, Cl};

const LONG_WAIT: Duration = Duration::from_millis(100);
const WAITS: u32 = 10;
const ITEMS: usize = 64;
const LIFETIME: u32 = 1_000_000;

const SOURCE: &str = "
    kernel void spin(global uint *x, uint rounds) { while (rounds--) *x = *x * *x + rounds; }
    kernel void count(global uint *n) { n[get_global_id(0)]++; }";

/// The time that passed, and the CPU time that was used.
fn cost_of(work: impl FnOnce()) -> (Duration, Duration) {
    let (start, used) = (Instant::now(), cpu_time());
    work();
    (start.elapsed(), cpu_time() - used)
}

fn wait_and_idle(cl: &Cl) {
    let (mut kernel, value) = (cl.build(SOURCE, "").kernel("spin"), cl.buffer(&[3_u32]));
    let mut wait = |rounds: u32| {
        kernel.set_args(&[Arg::Buffer(&value), Arg::value(rounds)]);
        cl.queue.try_launch(&kernel, 1, &[]).unwrap();
        cost_of(|| cl.queue.finish())
    };
    wait(1);
    let rounds = (1e6 * LONG_WAIT.div_duration_f64(wait(1_000_000).0)) as u32;
    // A short wait comes between, since a long one makes the next poll less.
    let costs: Vec<_> = (0..WAITS).map(|_| [wait(1), wait(rounds)][1]).collect();
    let (passed, used): (Duration, Duration) = (costs.iter().map(|it| it.0).sum(), costs.iter().map(|it| it.1).sum());
    println!("a wait of {:.1?} uses {:.2?} of CPU time", passed / WAITS, used / WAITS);
    let (passed, used) = cost_of(|| std::thread::sleep(10 * LONG_WAIT));
    println!("an idle queue uses {used:.2?} in {passed:.1?}");
}

fn report_growth(what: &str, mut step: impl FnMut()) {
    (0..LIFETIME / 10).for_each(|_| step());
    let early = resident_kilobytes();
    (LIFETIME / 10..LIFETIME).for_each(|_| step());
    println!("{early} kB resident after {} {what}, {} kB after {LIFETIME}", LIFETIME / 10, resident_kilobytes());
}

fn main() {
    let cl = Cl::open();
    wait_and_idle(&cl);

    let (mut kernel, counters) = (cl.build(SOURCE, "").kernel("count"), cl.buffer(&[0_u32; ITEMS]));
    kernel.set_args(&[Arg::Buffer(&counters)]);
    report_growth("launches", || drop(cl.queue.try_launch(&kernel, ITEMS, &[]).unwrap()));
    assert_eq!(cl.read::<u32>(&counters), [LIFETIME; ITEMS]);

    report_growth("buffer lifetimes", || {
        let buffer = cl.buffer(&[0_u32; ITEMS]);
        kernel.set_args(&[Arg::Buffer(&buffer)]);
        cl.queue.try_launch(&kernel, ITEMS, &[]).unwrap();
    });
    cl.queue.finish();
}
