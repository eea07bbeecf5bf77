//! Rewrites what OpenCL has in terms of what Vulkan has. No step here may be skipped.

pub mod frames;
pub mod half_texels;
pub mod image_choice;
pub mod legalise;
pub mod library_calls;
pub mod memory;
pub mod printf;
pub mod printf_text;
pub mod same_bits;
pub mod samplers;
pub mod sequential_fences;
pub mod soft_doubles;
pub mod soft_halves;
pub mod spare_invocations;
pub mod specialise;
pub mod structurise;
pub mod subgroups;
pub mod work_item_loops;
pub mod work_items;
pub mod written_constants;
