//! Generated loops over buffers give the same bits under every choice that tuning may make, as with no optimisation.

use std::fmt::Write;

use clvk_tests::{Arg, Cl, Range, output_of, process, processes, tests};
use fastrand::Rng;

tests!([Physical, Android11]: every_choice_gives_the_same_bits);
processes!(print_digests);

const WIDTH: usize = 24;
const HEIGHT: usize = 144;
/// Each work-item owns this many words of each buffer that is written.
const OWNED: usize = 80;
const MOST_TRIPS: usize = 76;

const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);";

/// Between them, they have each knob's extremes.
const CHOICES: [&str; 4] = [
    "",
    "group_size=32,unrolled_size=768,early_words=64,fewest_to_coarsen=0,hoisted_words=32,least_shared_percent=0,narrow_groups=1",
    "group_size=512,unrolled_size=192,early_words=2,sparse_work_items=100000,narrow_groups=0,merge_accesses=0,adds_in_multiplier=1",
    "group_size=64,unrolled_size=0,early_words=24,hoisted_words=0,transpose=0,least_shared_percent=10,fewest_to_coarsen=0",
];

struct Generator {
    random: Rng,
    /// A work-item's words are next to each other, and not a plane apart.
    is_contiguous: bool,
    has_barriers: bool,
}

impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }

    /// One of the work-item's own words, near the counter or at a fixed place.
    fn place(&mut self, in_loop: bool) -> String {
        let (buffer, near) = (self.pick(&["a", "a", "b", "(pick ? a : b)"]), self.random.usize(..3));
        let word = if in_loop && self.random.bool() { format!("i + {near}") } else { near.to_string() };
        match self.is_contiguous {
            true => format!("{buffer}[id * {OWNED} + {word}]"),
            false => format!("{buffer}[({word}) * {} + id]", self.pick(&["plane", "PLANE"])),
        }
    }

    fn term(&mut self, in_loop: bool) -> String {
        match self.random.u8(..5) {
            0 | 1 => self.place(in_loop),
            2 if in_loop => self.pick(&["in[x * n + i]", "in[i * 24 + x]", "in[y * n + i]", "in[at[i] + y]"]).into(),
            2 => self.pick(&["in[x * n + y]", "in[at[y] + x]", "in[n]"]).into(),
            _ => self.pick(&["s", "t", "0.75f", "x / (n + 0.5f)"]).into(),
        }
    }

    fn statement(&mut self, in_loop: bool, depth: u32) -> String {
        let terms = [(); 3].map(|()| self.term(in_loop));
        let value = format!("({} * {} - {}) * 0.25f", terms[0], terms[1], terms[2]);
        match self.random.u8(..if depth < 2 { 9 } else { 5 }) {
            0 | 1 => format!("{} = {value};", self.place(in_loop)),
            2 => format!("{} += {} * 0.01f;", self.place(in_loop), terms[0]),
            3 | 4 => format!("{} = {value};", self.pick(&["s", "t"])),
            5 => format!("if ({} < {}) {{ {} }}", terms[0], terms[1], self.block(in_loop, depth + 1)),
            6 | 7 if depth == 0 && self.has_barriers => {
                let place = self.pick(&["own", "127 - own", "own / 2", "get_local_id(0)", "(own + 8) % 128"]);
                let test = self.pick(&["1", "own < 40", "get_local_id(0) > 2", "s > t"]);
                let store = self.pick(&[
                    "tile[own] =",
                    "tile[own] =",
                    "tile[own] +=",
                    "tile[127 - own] =",
                    "if (s > 0) tile[own] =",
                ]);
                format!(
                    "{store} {value}; {BARRIER} if ({test}) t = tile[{place}] / (own < 64 ? 3.0f : 7.0f); {BARRIER}"
                )
            }
            7 if !in_loop => {
                // The first could run past its buffer's end, were it not sure to find what it seeks.
                let search = self
                    .pick(&["0; i < 1 << 28; i++) if (at[i] == at[y])", "x; i < n; i++) if (in[y * n + i] > 0.9f)"]);
                format!("for (int i = {search} {{ t += i; break; }}")
            }
            _ if in_loop => format!("s += {} * 0.01f;", terms[0]),
            _ => {
                let counting =
                    ["0; i < n; i++", "0; i < n; i++", "y % 5; i <= n; i += 2", "n; i > x; i--", "0; i < 70; i++"];
                let counting = self.pick(&counting);
                let is_uniform = counting.starts_with('0');
                format!("for (int i = {counting}) {{ {} }}", self.block(true, depth.max((!is_uniform).into())))
            }
        }
    }

    fn block(&mut self, in_loop: bool, depth: u32) -> String {
        (0..self.random.usize(1..4)).map(|_| self.statement(in_loop, depth) + "\n").collect()
    }
}

fn source(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let mut generator = Generator { is_contiguous: random.bool(), has_barriers: seed % 3 == 1, random };
    // Only a short kernel whose work-items all take one path is coarsened.
    let body = match seed % 3 {
        0 => format!("for (int i = 0; i < n; i++) {{ {} t -= in[i * 24 + x]; }}", generator.block(true, 2)),
        _ => (0..2).map(|_| generator.block(false, 0)).collect(),
    };
    let body = if generator.has_barriers { format!("tile[own] = 2; {BARRIER} {body} s += tile[own];") } else { body };
    let guard = if generator.has_barriers { "1" } else { generator.pick(&["1", "x < 23 && y < 130"]) };
    let id = generator.pick(&["y * 24 + x", "x * 144 + y"]);
    format!(
        "#define PLANE ({WIDTH} * {HEIGHT})
         kernel void k(global float *a, global float *b, global const float *in, global const int *at,
                       int n, int plane, int pick) {{
             int x = get_global_id(0), y = get_global_id(1), id = {id};
             int own = get_local_id(1) * 8 + get_local_id(0);
             local float tile[128];
             float s = 0, t = 1;
             if ({guard}) {{ {body} {} += s + t; }}
         }}",
        generator.place(false)
    )
}

/// A loop over tiles whose contents follow the group's row, its column, both, neither, or another tile.
fn tiled_source(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
    let tiles = ["first", "second", "passed"];
    let mut body = String::new();
    for (number, tile) in tiles.into_iter().enumerate() {
        let loaded = pick(&[
            "in[x * n + i + v]",
            "in[y * n + i + u]",
            "in[y * n + i + u]",
            "in[own + i]",
            "in[id + i]",
            "in[at[get_group_id(0)] + own] * get_num_groups(1)",
            "(y < 70 ? in[y + i] : 0)",
        ]);
        let earlier = if number > 0 { pick(&["0", "0", "first[127 - own]", "s"]) } else { "1" };
        let test = pick(&["1", "1", "1", "own < 100", "get_group_id(0) != 1", "y % 32 < 20"]);
        let pointer = if number == 2 { pick(&[tile, tile, "(u & 1 ? second : passed)"]) } else { tile };
        write!(body, "if ({test}) {pointer}[own] {} {loaded} + {earlier}; {BARRIER}", pick(&["=", "=", "+="])).unwrap();
    }
    let sum = pick(&["s", "s", "a[id]"]);
    let (left, right) = (pick(&tiles), pick(&tiles));
    format!(
        "kernel void k(global float *a, global float *b, global const float *in, global const int *at,
                       int n, int plane, int pick, local float *passed) {{
             int x = get_global_id(0), y = get_global_id(1), id = y * get_global_size(0) + x;
             int u = get_local_id(0), v = get_local_id(1), own = v * 8 + u;
             local float first[128], second[128];
             float s = 0;
             first[own] = second[own] = passed[own] = own;
             for (int i = 0; i < n; i += 8) {{
                 {body}
                 for (int j = 0; j < 8; j++) {sum} += {left}[v * 8 + j] * {right}[j * 8 + u] * 1e-5f;
                 {BARRIER}
             }}
             if ({}) b[id + plane] = s + first[own] + second[own] * passed[own];
         }}",
        pick(&["1", "x < 30 && y < 90"])
    )
}

/// Each kernel, with its range.
fn kernels() -> impl Iterator<Item = (String, [usize; 2])> {
    // Groups are merged only along an axis that has an even number of them.
    let even = |seed: u64| [[32, 64], [16, 192], [24, 128]][seed as usize % 3];
    seeds().flat_map(move |seed| [(source(seed), [WIDTH, HEIGHT]), (tiled_source(seed), even(seed))])
}

/// `CLVK_TEST_SEEDS=FIRST..END` makes the run longer.
fn seeds() -> std::ops::Range<u64> {
    let text = std::env::var("CLVK_TEST_SEEDS").unwrap_or("0..6".into());
    let (first, end) = text.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

fn print_digests() {
    let cl = Cl::open();
    let start = Vec::from_iter((0..WIDTH * HEIGHT * OWNED).map(|index| (index * 37 % 201) as f32 / 101.0 - 1.0));
    let (input, at) = (cl.buffer(&start), cl.buffer(&Vec::from_iter((0..HEIGHT as i32).map(|index| index * 53 % 997))));
    for (number, (source, range)) in kernels().enumerate() {
        let program = cl.build(&source, "");
        let mut line = format!("kernel {number}:");
        for (trips, is_aliased) in [(MOST_TRIPS - 1, false), (11, false), (MOST_TRIPS - 2, number % 4 < 2)] {
            let [a, b] = [(); 2].map(|()| cl.buffer(&start));
            let mut kernel = program.kernel("k");
            let buffers = [&a, if is_aliased { &a } else { &b }, &input, &at].map(Arg::Buffer);
            let numbers = [trips, WIDTH * HEIGHT, trips % 2].map(|number| Arg::value(number as i32));
            let tile = source.contains("passed").then_some(Arg::Local(128 * size_of::<f32>()));
            kernel.set_args(&Vec::from_iter(buffers.into_iter().chain(numbers).chain(tile)));
            cl.queue.try_launch(&kernel, Range::grouped(range, [8, 16]), &[]).unwrap();
            let words = [a, b].into_iter().flat_map(|buffer| cl.read::<f32>(&buffer));
            let bits = words.map(|word| if word.is_nan() { 1 } else { word.to_bits() });
            write!(line, " {:x}", bits.fold(0u64, |sum, bits| sum.wrapping_mul(0x100_0000_01b3) ^ u64::from(bits)))
                .unwrap();
        }
        println!("{line}");
    }
}

fn every_choice_gives_the_same_bits() {
    let digests = |choices: &str, disabled: &str| {
        let mut command = process(print_digests);
        let output =
            output_of(command.env("CLVK_TUNING", choices).env("CLVK_DISABLE", format!("generalise,{disabled}")));
        Vec::from_iter(output.lines().filter(|line| line.starts_with("kernel")).map(String::from))
    };
    let plain = digests("narrow_groups=0", "unroll_partly,scalar_promotion,early_loads,coarsen,licm,merge_accesses");
    assert_eq!(plain.len(), kernels().count());
    for choices in CHOICES {
        for ((found, expected), (source, _)) in digests(choices, "").iter().zip(&plain).zip(kernels()) {
            assert_eq!(found, expected, "with `{choices}`:\n{source}");
        }
    }
}
