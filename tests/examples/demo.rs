//! `make demo`: draws the Mandelbrot set with a kernel, and checks every pixel against the host's own.

use clvk_tests::sys::CL_DEVICE_NAME;
use clvk_tests::{Arg, Cl};

const WIDTH: usize = 78;
const HEIGHT: usize = 25;
const SHADES: &[u8] = b" .,:;-=+*oO#%@";

/// In fixed point with 12 fraction bits, so that host and device must agree exactly.
const SOURCE: &str = "
kernel void mandelbrot(global uchar *steps, int limit) {
    int2 c = (int2)((int)get_global_id(0) * 150 - 8800, ((int)get_global_id(1) - 12) * 390), z = 0;
    int step = 0;
    for (; step < limit && z.x * z.x + z.y * z.y <= 4 << 24; step++)
        z = ((int2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) >> 12) + c;
    steps[get_global_id(1) * get_global_size(0) + get_global_id(0)] = step;
}";

fn steps_on_host(column: i32, row: i32, limit: i32) -> u8 {
    let (mut x, mut y, mut step) = (0, 0, 0);
    while step < limit && x * x + y * y <= 4 << 24 {
        (x, y) = (((x * x - y * y) >> 12) + column * 150 - 8800, ((2 * x * y) >> 12) + (row - 12) * 390);
        step += 1;
    }
    step as u8
}

fn main() {
    let cl = Cl::open();
    let limit = 2 * (SHADES.len() as i32 - 1);
    let buffer = cl.buffer(&[u8::MAX; WIDTH * HEIGHT]);
    cl.run(&cl.build(SOURCE, ""), "mandelbrot", [WIDTH, HEIGHT], &[Arg::Buffer(&buffer), Arg::value(limit)]);
    for (row, steps) in (0..).zip(cl.read::<u8>(&buffer).chunks(WIDTH)) {
        let expected: Vec<u8> = (0..WIDTH as i32).map(|column| steps_on_host(column, row, limit)).collect();
        assert_eq!(steps, expected, "row {row} differs from the host's");
        println!("{}", steps.iter().map(|&step| char::from(SHADES[usize::from(step) / 2])).collect::<String>());
    }
    println!("Computed on {}. All {} pixels match the host's.", cl.device_text(CL_DEVICE_NAME), WIDTH * HEIGHT);
}
