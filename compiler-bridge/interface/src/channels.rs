//! The numbers by which OpenCL names image formats.

/// The values of `cl_channel_order`.
pub mod channel_order {
    pub const R: u32 = 0x10b0;
    pub const A: u32 = 0x10b1;
    pub const RG: u32 = 0x10b2;
    pub const RA: u32 = 0x10b3;
    pub const RGB: u32 = 0x10b4;
    pub const RGBA: u32 = 0x10b5;
    pub const BGRA: u32 = 0x10b6;
    pub const ARGB: u32 = 0x10b7;
    pub const INTENSITY: u32 = 0x10b8;
    pub const LUMINANCE: u32 = 0x10b9;
    pub const RX: u32 = 0x10ba;
    pub const RGX: u32 = 0x10bb;
    pub const RGBX: u32 = 0x10bc;
    pub const DEPTH: u32 = 0x10bd;
    pub const SRGB: u32 = 0x10bf;
    pub const SRGBX: u32 = 0x10c0;
    pub const SRGBA: u32 = 0x10c1;
    pub const SBGRA: u32 = 0x10c2;
    pub const ABGR: u32 = 0x10c3;
}

/// The values of `cl_channel_type`.
pub mod channel_type {
    pub const SNORM_INT8: u32 = 0x10d0;
    pub const SNORM_INT16: u32 = 0x10d1;
    pub const UNORM_INT8: u32 = 0x10d2;
    pub const UNORM_INT16: u32 = 0x10d3;
    pub const UNORM_SHORT_565: u32 = 0x10d4;
    pub const UNORM_SHORT_555: u32 = 0x10d5;
    pub const UNORM_INT_101010: u32 = 0x10d6;
    pub const SIGNED_INT8: u32 = 0x10d7;
    pub const SIGNED_INT16: u32 = 0x10d8;
    pub const SIGNED_INT32: u32 = 0x10d9;
    pub const UNSIGNED_INT8: u32 = 0x10da;
    pub const UNSIGNED_INT16: u32 = 0x10db;
    pub const UNSIGNED_INT32: u32 = 0x10dc;
    pub const HALF_FLOAT: u32 = 0x10dd;
    pub const FLOAT: u32 = 0x10de;
    pub const UNORM_INT_101010_2: u32 = 0x10e0;
}
