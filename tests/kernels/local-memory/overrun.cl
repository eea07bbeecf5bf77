// Undefined in OpenCL, but vendors' drivers let it work, and released programs depend on that.

//! run an_array_is_as_long_as_its_stores_need global=4 local=4
//!   uint[] 1 2 3 4 => 447 496 545 398
kernel void an_array_is_as_long_as_its_stores_need(global uint *values) {
    local uint table[8], neighbour[4];
    uint id = get_local_id(0), value = values[id];
    neighbour[id] = value;
#pragma unroll
    for (uint row = 0; row < 8; row++)
        table[row * 32 + id] = 6 * value + 11 * row;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint next = (id + 1) % 4, sum = 41 + neighbour[next];
    for (uint row = 0; row < 8; row++)
        sum += table[(row + value) % 8 * 32 + next];
    values[id] = sum;
}

//! run an_overrun_that_never_runs_takes_no_room global=1
//!   uint[] 5 => 6
kernel void an_overrun_that_never_runs_takes_no_room(global uint *value) {
    local uint table[8];
    table[*value] = *value + 1;
    if (*value == 0)
        table[1 << 20] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    *value = table[*value];
}
