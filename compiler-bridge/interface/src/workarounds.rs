//! Driver faults that generated code or the runtime must avoid.

use serde::{Deserialize, Serialize};

macro_rules! workarounds {
    ($(#[doc = $fault:literal] $name:ident,)*) => {
        /// The faults of one driver. The runtime's `vulkan/adapter/workarounds.rs` says which drivers have each.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub struct Workarounds {
            $(#[doc = $fault] pub $name: bool,)*
        }

        impl Workarounds {
            /// Each fault's name, as the `workarounds` setting takes it, and what goes wrong.
            pub const TABLE: &[(&str, &str)] = &[$((stringify!($name), $fault.trim_ascii())),*];

            /// The switch of the fault with this name.
            pub fn named(&mut self, name: &str) -> Option<&mut bool> {
                match name {
                    $(stringify!($name) => Some(&mut self.$name),)*
                    _ => None,
                }
            }

            /// The names of the faults that are being worked around.
            pub fn faults(&self) -> Vec<&'static str> {
                [$(self.$name.then_some(stringify!($name))),*].into_iter().flatten().collect()
            }
        }
    };
}

workarounds! {
    /// A conversion to float and back is folded into nothing.
    drops_float_conversions,
    /// Double-precision denormals are flushed.
    flushes_doubles,
    /// A minimum or maximum takes a denormal for zero, but may then give it back unflushed.
    misorders_denormals,
    /// `x + 0` and `x * 0` are folded, although special values are to be preserved.
    loses_special_values,
    /// A float's negation or absolute value is optimised wrongly.
    mishandles_float_signs,
    /// Loops silently end after 65,535 iterations. Such a launch is made to fail.
    caps_loop_iterations,
    /// A load of uniform address is performed, and may fault, even when all work-items have left.
    loads_for_no_one,
    /// Each row of a group is padded with invocations that run loops, and sub-groups end with their row.
    pads_rows,
    /// A fence or an atomic's ordering waits like a barrier, and drops the work-items that have more of them.
    waits_at_fences,
    /// A sub-group's barrier waits for the whole group, and drops the sub-groups that have more of them.
    widens_subgroup_barriers,
    /// The process ends if a shader makes a float of the half in a word.
    crashes_unpacking_halves,
    /// A 16-bit value that is another with its bytes swapped becomes zero.
    loses_byte_swaps,
    /// `(int)(char)-x` gives 128 where `x` is -128.
    negates_after_extending,
    /// `(long)x << 31` is negated where `x` is an `int`.
    negates_long_shifts,
    /// `(long)x >> 63` compares as zero where `x` is a negative `int`.
    loses_long_signs,
    /// A kernel that divides 64-bit integers is miscompiled in other places.
    miscompiles_long_division,
    /// A test for equality with zero is optimised wrongly next to bitwise operations and selections.
    miscompares_with_zero,
    /// A `switch` whose cases lie 2^31 or so apart is miscompiled.
    miscompiles_wide_switches,
    /// An atomic store to local memory is wrong.
    loses_local_atomic_stores,
    /// The process ends if a large group has a barrier and deeply nested branches.
    overflows_branch_stack,
    /// The process ends if a shader needs more registers than there are.
    aborts_spilling,
    /// A `switch` keeps the values of all its cases live at once, so that one in a loop may take minutes to compile.
    chains_switches,
    /// Spilling takes memory as the square of a shader's length, and may end the process.
    spills_badly,
    /// The compiler never finishes a loop whose variables pass their values on, and outnumber the registers.
    hangs_spilling_rotations,
    /// Each shuffle becomes a loop that holds a register, so that a loop with a few reductions takes minutes to compile.
    loops_over_shuffles,
    /// The process ends if a shader joins four 16-bit values from local memory into a long word.
    crashes_packing_shorts,
    /// The process ends if a shader chooses between zero and a long word that has the bits of the double 1.
    crashes_choosing_doubles,
    /// What a work-item loaded in its last iteration of a loop is lost if its neighbours iterate longer.
    forgets_loop_results,
    /// An unsigned word of 2^31 or more is rounded twice on its way to a float.
    rounds_unsigned_twice,
    /// A 64-bit integer is rounded to a double on its way to a float.
    rounds_longs_twice,
    /// The logarithm of a denormal is neither right nor that of zero, and the exponential of a NaN is a number.
    misreads_odd_exponents,
    /// SPIR-V 1.4 and later is miscompiled.
    miscompiles_new_spirv,
    /// A pipeline is compiled at its first dispatch, which would count as the launch's time.
    compiles_at_first_dispatch,
    /// A submission that overlaps the making of a pipeline may run stale code, or lose the device.
    races_pipelines,
    /// Lanes of a sub-group that pass values through `volatile` local memory do not stay in step.
    lets_lanes_drift,
    /// A storage buffer binding of more than 256 MiB is offered, but does not work.
    overstates_storage_range,
    /// A fill of 4,096 bytes or more that does not start at a multiple of 16 covers the wrong range.
    misplaces_long_fills,
    /// A copy between a buffer and several layers or slices of an image puts only the first in the right place.
    misplaces_layers,
    /// The device is still at work for a moment after it is reported lost.
    outruns_device_loss,
}

impl Workarounds {
    /// Every name that the `workarounds` setting takes.
    pub fn names() -> impl Iterator<Item = &'static str> {
        Self::TABLE.iter().map(|&(name, _)| name)
    }
}
