//! Pointers that outlive a launch, and loads that no work-item reaches.

use clvk_tests::sys::*;
use clvk_tests::{Arg, Buffer, Cl, Program, call, tests};

tests!(
    a_list_outlives_the_launch_that_built_it,
    pointers_into_variables_and_sub_buffers_last,
    a_stored_pointer_is_set_against_an_argument,
    a_stored_pointer_is_only_as_aligned_as_its_type,
    loads_behind_a_return_touch_nothing,
);
tests!([Android7]: pointers_into_staged_buffers_last);
tests!([Bound, Android7, Android11]: a_stray_pointer_fails_its_launch, each_program_has_its_own_addresses);
tests!([Bound]: only_stored_pointers_use_up_addresses);

const SOURCE: &str = "
    typedef struct Node { global struct Node *next; uint value; } Node;
    kernel void link(global Node *n) {
        uint i = get_global_id(0);
        n[i].value = i + 1;
        n[i].next = i < 7 ? n + i + 1 : 0;
    }
    kernel void sum(global uint *out, global Node *n) { for (; n; n = n->next) *out += n->value; }

    global uint counter = 70;
    kernel void point(global ulong *slot, global uint *at, uint step) { *slot = (size_t)(at + step); }
    kernel void point_at_counter(global ulong *slot) { *slot = (size_t)&counter; }
    kernel void bump(global uint *out, global ulong *slot, global uint *target) {
        *out = ++*(global uint *)(size_t)*slot;
    }";

fn open() -> (Cl, Program) {
    let cl = Cl::open();
    let program = cl.build(SOURCE, "-cl-std=CL3.0");
    (cl, program)
}

/// Adds one to the word that `slot` points to, and gives the sum.
fn bump(cl: &Cl, program: &Program, slot: &Buffer, target: &Buffer) -> Result<u32, cl_int> {
    let (out, mut kernel) = (cl.buffer(&[0u32]), program.kernel("bump"));
    kernel.set_args(&[Arg::Buffer(&out), Arg::Buffer(slot), Arg::Buffer(target)]);
    cl.queue.try_launch(&kernel, 1, &[])?.try_wait()?;
    Ok(cl.read::<u32>(&out)[0])
}

fn point(cl: &Cl, program: &Program, at: &Buffer, step: u32) -> Result<Buffer, cl_int> {
    let (slot, mut kernel) = (cl.buffer(&[0u64]), program.kernel("point"));
    kernel.set_args(&[Arg::Buffer(&slot), Arg::Buffer(at), Arg::value(step)]);
    cl.queue.try_launch(&kernel, 1, &[]).map(|_| slot)
}

fn a_list_outlives_the_launch_that_built_it() {
    let (cl, program) = open();
    let (nodes, out) = (cl.buffer(&[0u32; 32]), cl.buffer(&[0u32]));
    cl.run(&program, "link", 8, &[Arg::Buffer(&nodes)]);
    cl.run(&program, "sum", 1, &[Arg::Buffer(&out), Arg::Buffer(&nodes)]);
    assert_eq!(cl.read::<u32>(&out), [36]);
}

fn pointers_into_variables_and_sub_buffers_last() {
    let (cl, program) = open();
    let whole = cl.buffer(&Vec::from_iter(0..2048u32));
    let tail = whole.sub_buffer(4096, 4096);
    let slot = point(&cl, &program, &tail, 3).unwrap();
    assert_eq!(bump(&cl, &program, &slot, &whole), Ok(1028));
    let slot = point(&cl, &program, &whole, 1027).unwrap();
    assert_eq!(bump(&cl, &program, &slot, &tail), Ok(1029));
    cl.run(&program, "point_at_counter", 1, &[Arg::Buffer(&slot)]);
    assert_eq!(bump(&cl, &program, &slot, &whole), Ok(71));
}

fn a_stored_pointer_is_only_as_aligned_as_its_type() {
    let cl = Cl::open();
    for (ty, bytes) in [("uchar", 1), ("ushort", 2), ("uint", 4), ("ulong", 8)] {
        let source = format!(
            "typedef struct {{ global {ty} *to; }} Slot;
             constant {ty} table[] = {{0, 1, 2, 3, 4, 5}};
             constant {ty} *constant rows[] = {{table + 1, table + 2}};
             kernel void point(global Slot *slot, global {ty} *all) {{ slot->to = all + 1; }}
             kernel void add(global Slot *slot, global {ty} *all) {{
                 constant {ty} *row = rows[get_global_id(0)];
                 vstore4(vload4(0, slot->to) + vload4(0, row), 0, slot->to);
             }}"
        );
        let (program, slot, all) = (cl.build(source, ""), cl.buffer(&[0u64]), cl.buffer(&vec![10u8; 6 * bytes]));
        for kernel in ["point", "add"] {
            cl.run(&program, kernel, 1, &[&slot, &all].map(Arg::Buffer));
        }
        assert_eq!(Vec::from_iter(cl.read::<u8>(&all).into_iter().step_by(bytes)), [10, 11, 12, 13, 14, 10], "{ty}");
    }
}

fn a_stored_pointer_is_set_against_an_argument() {
    let (cl, program) = open();
    let (out, words) = (cl.buffer(&[0u32]), cl.buffer(&[10u32, 11, 12, 13]));
    let slot = point(&cl, &program, &words, 2).unwrap();
    let uses = [
        "*slot == words + 2 ? 12 : 0",
        "*(global size_t *)slot - (size_t)words < 9 ? 12 : 0",
        "words[(*slot - words) & 0xffffff]",
    ];
    for expression in uses {
        let source = format!(
            "kernel void run(global uint *out, global uint *global *slot, global uint *words) {{ *out = {expression}; }}"
        );
        let args = [&out, &slot, &words].map(Arg::Buffer);
        cl.run(&cl.build(source, "-cl-std=CL3.0"), "run", 1, &args);
        assert_eq!(cl.read::<u32>(&out), [12], "{expression}");
    }
}

/// Buffers this large have blocks of their own, and with the variables and the report there are too many to bind.
fn pointers_into_staged_buffers_last() {
    let (cl, program) = open();
    let [out, slot, target] = [18, 18, 17].map(|mebibytes| cl.try_allocate(0, mebibytes << 20).unwrap());
    cl.queue.try_write(&target, 20, &[8u32]).unwrap();
    cl.run(&program, "point", 1, &[Arg::Buffer(&slot), Arg::Buffer(&target), Arg::value(5)]);
    cl.run(&program, "bump", 1, &[Arg::Buffer(&out), Arg::Buffer(&slot), Arg::Buffer(&target)]);
    assert_eq!((cl.queue.try_read(&out, 0, 1), cl.queue.try_read(&target, 20, 1)), (Ok(vec![9u32]), Ok(vec![9u32])));
}

fn a_stray_pointer_fails_its_launch() {
    let (cl, program) = open();
    let (absent, present) = (cl.buffer(&[1u32; 4]), cl.buffer(&[2u32; 4]));
    let strays = [point(&cl, &program, &absent, 0), point(&cl, &program, &present, 4), cl.try_buffer(&[0u64])];
    for slot in strays {
        let decoy = cl.buffer(&[3u32; 4]);
        assert!(bump(&cl, &program, &slot.unwrap(), &decoy).is_err());
    }
    assert_eq!((cl.read::<u32>(&absent), cl.read::<u32>(&present)), (vec![1; 4], vec![2; 4]));
    // Neither the buffers that were not arguments nor the program's variables are spoiled.
    assert_eq!(bump(&cl, &program, &point(&cl, &program, &present, 3).unwrap(), &present), Ok(3));
}

fn each_program_has_its_own_addresses() {
    let (cl, first) = open();
    let second = cl.build(SOURCE, "-cl-std=CL3.0");
    let (slot, target) = (cl.buffer(&[0u64]), cl.buffer(&[0u32]));
    cl.run(&first, "point_at_counter", 1, &[Arg::Buffer(&slot)]);
    assert_eq!(bump(&cl, &first, &slot, &target), Ok(71));
    assert!(bump(&cl, &second, &slot, &target).is_err());
}

/// The buffers are host pages that are hardly touched, so they take no real memory.
fn only_stored_pointers_use_up_addresses() {
    const SIZE: usize = 512 << 20;
    if usize::BITS < 64 {
        clvk_tests::skip("the host cannot address more than 4 GiB");
    }
    let mut memory: Vec<_> = (0..9).map(|_| vec![0u8; SIZE + 4096]).collect();
    let (cl, program) = open();
    let chooser = cl.build(
        "kernel void choose(global uint *a, global uint *b, uint which) {
             global uint *all[] = {a, b, a + 1, b + 1};
             *(global uint *)(((size_t)all[which] + 15) & ~(size_t)15) = 7 + (size_t)a % 16;
         }",
        "",
    );
    let over = |bytes: &mut Vec<u8>| {
        let skipped = bytes.as_ptr().align_offset(4096);
        let pages = bytes[skipped..].as_mut_ptr().cast();
        let buffer = call!(new clCreateBuffer(cl.context.raw(), CL_MEM_USE_HOST_PTR, SIZE, pages)).unwrap();
        // SAFETY: the call gave us this reference.
        unsafe { Buffer::from_raw(buffer) }
    };
    let mut buffers: Vec<_> = memory.iter_mut().map(over).collect();
    let slots: Vec<_> = buffers.iter().map(|buffer| point(&cl, &program, buffer, 0).map(drop)).collect();
    assert_eq!((slots[0], slots[slots.len() - 1]), (Ok(()), Err(CL_OUT_OF_RESOURCES)));
    for pair in buffers.windows(2) {
        cl.run(&chooser, "choose", 1, &[Arg::Buffer(&pair[0]), Arg::Buffer(&pair[1]), Arg::value(3)]);
        assert_eq!(cl.queue.try_read::<u32>(&pair[1], 16, 1).unwrap(), [7]);
    }
    let last = buffers.pop().unwrap();
    buffers.clear();
    cl.queue.finish();
    cl.queue.try_write(&last, 0, &[4u32]).unwrap();
    assert_eq!(bump(&cl, &program, &point(&cl, &program, &last, 0).unwrap(), &last), Ok(5));
}

fn loads_behind_a_return_touch_nothing() {
    let cl = Cl::open();
    let (out, table) = (cl.buffer(&[5u32; 64]), cl.buffer(&[0u32; 16]));
    for load in
        ["in[at]", "in[0x1ff00000]", "in[at * (get_group_id(0) + 1)]", "atomic_load((global atomic_uint *)in + at)"]
    {
        let source = format!(
            "kernel void run(global uint *out, global uint *in, uint n, uint at) {{
                 uint i = get_global_id(0), x = out[i];
                 if (at >= n) return;
                 out[i] = x + {load};
             }}"
        );
        let args = [Arg::Buffer(&out), Arg::Buffer(&table), Arg::value(16), Arg::value(0x1fff_ffff)];
        cl.run(&cl.build(source, "-cl-std=CL3.0"), "run", 64, &args);
        assert_eq!(cl.read::<u32>(&out), [5; 64]);
    }
}
