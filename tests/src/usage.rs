//! What this process has used of the machine.

use std::time::Duration;

/// Of all its threads.
pub fn cpu_time() -> Duration {
    // SAFETY: zeros are a valid time, which the call then overwrites.
    let time = unsafe {
        let mut time = std::mem::zeroed();
        assert_eq!(libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time), 0);
        time
    };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

pub fn resident_kilobytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("reading the process's status");
    let size = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim().strip_suffix(" kB")?.parse().ok());
    size.expect("the status has a resident size")
}
