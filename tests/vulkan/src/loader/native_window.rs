//! The simulated phones' `AHardwareBuffer`. The end-to-end tests, which make them, include this file too.

pub const BLOB: u32 = 0x21;
pub const SAMPLED_IMAGE: u64 = 1 << 8;
pub const DATA_BUFFER: u64 = 1 << 24;

/// `AHardwareBuffer_Desc`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Description {
    pub size: [u32; 3],
    pub format: u32,
    pub usage: u64,
    pub stride: u32,
    pub reserved: [u32; 3],
}

/// What a test passes as an `AHardwareBuffer`.
#[repr(C)]
pub struct HardwareBuffer {
    pub description: Description,
    pub bytes: *mut u8,
    pub references: u32,
}
