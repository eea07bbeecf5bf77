//! Reads on phones whose buffers the host does not cache.

use clvk_tests::sys::*;
use clvk_tests::{Buffer, Cl, tests, vulkan};

tests!([Android7]: nothing_is_staged_where_no_memory_is_cached);
tests!([Android11]: only_large_reads_are_staged_through_cached_memory, a_read_that_stays_stale_fails);

const WORDS: usize = 100_000;

/// Reads the start of a buffer that the device has just filled, and says whether that took the device too.
fn read_is_staged(cl: &Cl, buffer: &Buffer, value: u32, words: usize) -> bool {
    cl.queue.try_fill((buffer, 0), value, buffer.size(), &[]).unwrap().try_wait().unwrap();
    let submissions = vulkan::count("vkQueueSubmit");
    assert!(cl.queue.try_read::<u32>(buffer, 0, words).unwrap() == vec![value; words], "the read is stale");
    vulkan::count("vkQueueSubmit") > submissions
}

fn nothing_is_staged_where_no_memory_is_cached() {
    let cl = Cl::open();
    assert!(!read_is_staged(&cl, &cl.buffer(&[0u32; WORDS]), 1, WORDS));
}

fn only_large_reads_are_staged_through_cached_memory() {
    let cl = Cl::open();
    let (buffer, invalidations) = (cl.buffer(&[0u32; WORDS]), vulkan::count("vkInvalidateMappedMemoryRanges"));
    let staged = [(1, 16), (2, WORDS), (3, WORDS - 1)].map(|(value, words)| read_is_staged(&cl, &buffer, value, words));
    assert_eq!(staged, [false, true, true]);
    assert_eq!(vulkan::count("vkInvalidateMappedMemoryRanges"), invalidations + 2);
}

fn a_read_that_stays_stale_fails() {
    let cl = Cl::open();
    let buffer = cl.buffer(&[7u32; WORDS]);
    let read = || cl.queue.try_read::<u32>(&buffer, 0, WORDS).map(|words| words[WORDS - 1]);
    assert_eq!(vulkan::with_fault("vkInvalidateMappedMemoryRanges", 0, read), (Err(CL_OUT_OF_RESOURCES), true));
    assert_eq!(read(), Ok(7));
}
