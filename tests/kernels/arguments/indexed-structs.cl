typedef struct { uint scale; uint table[40]; uchar bytes[4]; } Tables;

//! run reads_a_large_table global=3
//!   uint[] 0 7 39 => 52 66 130
//!   uint 2 1..41 0x32323232
//! run reads_a_large_table global=1
//!   uint[] 1 => 307
//!   uint 3 100..140 0x01020408
kernel void reads_a_large_table(global uint *values, Tables tables) {
    uint at = values[get_global_id(0)];
    values[get_global_id(0)] = tables.scale * tables.table[at] + tables.bytes[at & 3];
}

// Each work-item has its own copy.
//! run changes_a_large_table global=2
//!   uint[] 3 4 => 5 6
//!   uint 0 1..41 0
kernel void changes_a_large_table(global uint *values, Tables tables) {
    uint at = values[get_global_id(0)];
    tables.table[at] = 0;
    values[get_global_id(0)] = tables.table[3] + tables.table[4] + 2 * get_global_id(0);
}
