//! options -cl-std=CL3.0
//! requires __opencl_c_generic_address_space

int counter = 5;
global int table[3] = {1, 2, 3};
global int *global middle = &table[1];

int exchange(int *place, int value) {
    int old = *place;
    *place = value;
    return old;
}

int next_ticket(void) {
    static int ticket = 100;
    return ticket++;
}

kernel void one_function_serves_every_space(CHECKS) {
    local int shared;
    int own = 1;
    shared = 2;
    int *places[] = {&own, &shared, &counter};
    for (int i = 0; i < OPAQUE(3); i++) exchange(places[i], exchange(places[i], 0) * 10);
    CHECK(own == 10 && shared == 20 && counter == 50);
    CHECK(to_private(places[OPAQUE(0)]) == &own && !to_global(places[OPAQUE(0)]) && !to_local(places[OPAQUE(2)]));
    CHECK(*to_local(places[OPAQUE(1)]) == 20 && *(global int *)places[OPAQUE(2)] == 50);
    CHECK(get_fence(places[OPAQUE(2)]) == CLK_GLOBAL_MEM_FENCE && get_fence(places[OPAQUE(1)]) == CLK_LOCAL_MEM_FENCE);
}

kernel void null_is_null_in_every_space(CHECKS) {
    local int *nowhere = NULL;
    int own, *either = OPAQUE(1) ? (int *)nowhere : &own;
    CHECK(either == NULL && !either && !to_local(either));
}

kernel void variables_outlive_calls(CHECKS) {
    CHECK(next_ticket() == 100 && next_ticket() == 101);
    CHECK(*middle++ == 2 && *middle == 3);
}
