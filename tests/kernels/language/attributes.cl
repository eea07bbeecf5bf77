struct __attribute__((packed)) record;
struct record { char tag; int value; };

typedef __attribute__((opencl_local)) int shared_int;

int first(const int __attribute__((opencl_constant)) *table) { return *table; }
constant int TABLE[] = {7};

kernel void a_forward_declaration_packs_the_definition(CHECKS) {
    CHECK(sizeof(struct record) == 5);
}

//! run address_spaces
//!   int[] 1 => 8
kernel void address_spaces(__attribute__((address_space(1))) int *out) {
    shared_int tile[1];
    local int *same = tile;
    *same = first(TABLE);
    *out += tile[0];
}
