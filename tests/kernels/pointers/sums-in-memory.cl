// A loop may keep a place in a register, but must leave memory as if it had not.

typedef struct { uint count, sum; } Total;

//! run sums global=3
//!   uint[] 5 5 6 6 7 7 => 5 5 7 7 9 10
//!   uint[] 1 2 0 4
//! run sums global=1
//!   uint[] 5 5 => 5 5
//!   null
kernel void sums(global Total *totals, global const uint *terms) {
    uint i = get_global_id(0);
    for (uint j = 0; j < i; j++) {
        totals[i].count++;
        totals[i].sum += terms[j];
    }
}

//! run leaves_early global=1
//!   uint[] 10 0 => 13 2
//!   uint[] 1 2 0 4
//!   uint 4
kernel void leaves_early(global uint *result, global const uint *terms, uint count) {
    for (uint j = 0; j < count; j++) {
        result[0] += terms[j];
        if (terms[j] == 0) {
            result[1] = j;
            return;
        }
    }
}

// The second work-item's place is outside the buffer, and its loop makes no pass.
//! run makes_no_pass global=2
//!   uint[] 1 => 8
//!   uint[] 3 0
kernel void makes_no_pass(global uint *values, global const uint *passes) {
    for (uint j = 0; j < passes[get_global_id(0)]; j++)
        values[get_global_id(0) << 28] *= 2;
}
