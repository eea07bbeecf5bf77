// Words are stored one by one, at places known only at run time, and loaded in wide pieces. Neighbours' stores to one
// wide element must all stay.

//! run rows_of_an_odd_length global=36 local=36
//!   uint[] 0..36 => 630*36
kernel void rows_of_an_odd_length(global uint *values) {
    local uint tile[4][9];
    uint id = get_local_id(0), sum = 0;
    tile[id % 4][id / 4] = values[id];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint i = 0; i < 36; i++)
        sum += tile[i / 9][i % 9];
    values[id] = sum;
}

//! run counted_from_the_end global=8 local=8
//!   uint[] 1..9 => 8765432 8765433 8765434 8765435 8765436 8765437 8765438 8765439
kernel void counted_from_the_end(global uint *values) {
    local uint digits[8];
    int id = get_local_id(0);
    digits[7 - id] = values[id];
    barrier(CLK_LOCAL_MEM_FENCE);
    uint8 all = vload8(0, digits);
    uint number = 0;
#pragma unroll
    for (int i = 0; i < 7; i++)
        number = 10 * number + ((uint *)&all)[i];
    values[id] = number + id + all.s7 - 1;
}
