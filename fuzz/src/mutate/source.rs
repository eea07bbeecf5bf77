//! Changes to OpenCL C: by line, by word, and by bracketed expression.

use std::ops::Range;

use fastrand::Rng;

use super::{index, rearrange};

/// Words that can stand in for one another.
const FAMILIES: &[&str] = &[
    "bool char uchar short ushort int uint long ulong half float double size_t void",
    "char2 uchar3 uchar4 char16 short8 ushort2 short3 int2 int3 int4 uint4 uint16 long2 ulong3 long16 half2 half4 \
     float2 float3 float4 float8 double2",
    "global local constant private generic const volatile static",
    "+ - * / % & | ^ << >> < > <= >= == != && || ,",
    "= += -= *= /= %= &= |= ^= <<= >>=",
    "0 1 2 3 4 7 8 16 31 32 63 64 255 65536 -1 0x7fffffff 0x80000000 0xffffffffffffffff 0.0f 1e38f 1.5 \
     get_global_id(0) get_local_id(1)",
    "if while switch",
    "break continue return",
    "struct union",
    "x y w xy xyz lo hi odd s0 s7",
    "min max mul_hi rotate add_sat sub_sat hadd abs_diff fmin fmod copysign dot",
    "abs clz popcount fabs sqrt rint any isnan convert_char_sat convert_ulong convert_half_rtz as_uint as_float",
    "atomic_add atomic_sub atomic_min atomic_max atomic_and atomic_xchg atom_add",
    "get_global_id get_local_id get_group_id get_local_size get_global_size get_num_groups get_global_offset",
    "image1d_t image1d_buffer_t image1d_array_t image2d_t image2d_array_t image3d_t",
    "read_only write_only read_write",
    "vload2 vload3 vload4 vload16 vload_half vloada_half4",
    "barrier mem_fence sub_group_barrier",
];

/// What to put around lines. `@` stands for a condition.
const AROUND_LINES: &[(&str, &str)] = &[
    ("if (@) {", "}"),
    ("if (@) {", "return; }"),
    ("if (@) break;", ""),
    ("if (@) continue;", ""),
    ("while (@) {", "}"),
    ("do {", "} while (@);"),
    ("for (;;) {", "}"),
    ("for (int i = 0; i < 3; i++) {", "}"),
    ("for (char i = 0; i < (@); i += 2) {", "}"),
    ("switch ((int)(@)) { case 1:;", "default:; }"),
    ("switch ((long)(@)) while (@) { case 1:;", "case 2:; }"),
    ("again:;", "if (@) goto again;"),
    ("if (@) goto skip;", "skip:;"),
    ("if (@) goto inside; while (@) {", "inside:; }"),
    ("barrier(CLK_LOCAL_MEM_FENCE);", "barrier(CLK_GLOBAL_MEM_FENCE);"),
    ("printf(\"%d\", @);", ""),
];

const CONDITIONS: &[&str] = &["get_global_id(0) & 1", "get_local_id(0) < 3", "get_work_dim() - 1", "0", "1", "i"];

/// What to make of an expression, which `#` stands for.
const AROUND_EXPRESSION: &[&str] = &[
    "(char)(#)",
    "(ushort)(#)",
    "(long)(#)",
    "(half)(#)",
    "(float)(#)",
    "(bool)(#)",
    "(__typeof__(#))(ulong)(#)",
    "(__typeof__(#))0",
    "-(#)",
    "~(#)",
    "(#) + 1",
    "(#) * (#)",
    "(#) >> 33",
    "(#) + get_global_id(0)",
    "(@) ? (#) : 0",
    "(@) ? (#) : (#) + 1",
    "({ __typeof__(#) a[3] = {#}; a[(@) & 1]; })",
    "({ union { __typeof__(#) v; uchar b[9]; } u = {#}; u.b[(@) & 7]++; u.v; })",
    "({ volatile __typeof__(#) v = #; v; })",
];

pub fn change(text: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    match random.u8(..10) {
        0 | 1 => {
            let mut lines = lines(text);
            rearrange(&mut lines, random)?;
            Some(lines.concat())
        }
        2 | 3 => surround_lines(text, random),
        4 | 5 => replace_expression(text, random),
        _ => replace_word(text, random),
    }
}

fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|&byte| byte == b'\n').collect()
}

fn with_condition(template: &str, random: &mut Rng) -> Option<String> {
    Some(template.replace('@', random.choice(CONDITIONS)?))
}

fn surround_lines(text: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let mut lines = lines(text);
    let is_statement = |line: &[u8]| line.starts_with(b" ") && line.ends_with(b";\n");
    let first = index(&lines, random).filter(|&at| is_statement(lines[at]))?;
    let count = lines[first..].iter().take(random.usize(1..5)).take_while(|line| is_statement(line)).count();
    let (before, after) = random.choice(AROUND_LINES)?;
    let (before, after) = (with_condition(before, random)?, with_condition(after, random)?);
    let (before, after) = (format!(" {before}\n"), format!(" {after}\n"));
    lines.insert(first + count, after.as_bytes());
    lines.insert(first, before.as_bytes());
    Some(lines.concat())
}

/// What stands between brackets, or between `=` and `;`, on indented lines.
fn expressions(text: &[u8]) -> Vec<Range<usize>> {
    let (mut open, mut found, mut is_indented) = (Vec::new(), Vec::new(), false);
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            b'(' | b'[' => open.push(at + 1),
            b'=' if open.is_empty() && text[..at].ends_with(b" ") && text[at..].starts_with(b"= ") => open.push(at + 1),
            b')' | b']' | b';' => found.extend(open.pop().filter(|_| is_indented).map(|start| start..at)),
            b'\n' => (open, is_indented) = (Vec::new(), text[at..].starts_with(b"\n ")),
            _ => {}
        }
    }
    found
}

fn replace_expression(text: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let found = expressions(text);
    let chosen = index(&found, random)?;
    let place = found[chosen].clone();
    let new = if random.u8(..3) == 0 {
        text[found[random.usize(chosen.saturating_sub(12)..=chosen)].clone()].to_vec()
    } else {
        let template = with_condition(random.choice(AROUND_EXPRESSION)?, random)?;
        template.replace('#', str::from_utf8(&text[place.clone()]).ok()?).into_bytes()
    };
    Some([&text[..place.start], &new, &text[place.end..]].concat())
}

fn replace_word(text: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let is_operator = |byte: &u8| b"+-*/%&|^<>=!".contains(byte);
    let mut words: Vec<_> =
        text.chunk_by(|a, b| is_word(a) && is_word(b) || is_operator(a) && is_operator(b)).collect();
    let places: Vec<_> = (0..words.len()).filter(|&at| is_word(&words[at][0]) || is_operator(&words[at][0])).collect();
    let chosen = index(&places, random)?;
    let members = |family: &'static str| family.split(' ').map(str::as_bytes).collect::<Vec<_>>();
    let family_of = |word: &[u8]| {
        let word = if word[0].is_ascii_digit() { b"0" } else { word };
        FAMILIES.iter().position(|family| members(family).contains(&word))
    };
    let old = words[places[chosen]];
    let Some(family) = family_of(old) else {
        let near = places[chosen.saturating_sub(30)..chosen].iter().map(|&at| words[at]);
        words[places[chosen]] = random.choice(near.filter(|word| family_of(word).is_none()).collect::<Vec<_>>())?;
        return Some(words.concat());
    };
    // Scalars and vectors change places too.
    let family = if family < 2 && random.u8(..4) == 0 { 1 - family } else { family };
    let new = random.choice(members(FAMILIES[family]))?;
    words[places[chosen]] = new;
    // A type or an address space is more often legal if it changes everywhere.
    if family < 3 && random.bool() {
        words.iter_mut().filter(|word| **word == old).for_each(|word| *word = new);
    }
    Some(words.concat())
}
