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

uint look_up(Tables tables, uint at) { return tables.table[at]; }
uint pass_on(Tables tables, uint at) { return look_up(tables, at); }
uint look_up_after_clearing(Tables tables, uint at) { tables.table[at] = 0; return tables.table[1] + tables.table[2]; }

//! run passes_a_large_table_on global=1
//!   uint[] 1 2 => 5 7
//!   uint 0 1..41 0
kernel void passes_a_large_table_on(global uint *values, Tables tables) {
    uint first = values[0], second = values[1];
    values[0] = look_up_after_clearing(tables, first) + look_up(tables, first);
    values[1] = pass_on(tables, second) + pass_on(tables, second + 1);
}

//! run copies_before_a_change global=1
//!   uint[] 1 => 2
//!   uint 0 1..41 0
kernel void copies_before_a_change(global uint *value, Tables tables) {
    Tables before = tables;
    tables.table[*value] = 100;
    *value = before.table[*value] + tables.table[*value] - 100;
}
