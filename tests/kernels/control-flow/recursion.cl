// OpenCL C forbids these, but clang's optimiser leaves no recursion and no undefined call in them.

uint gcd(uint a, uint b) { return b ? gcd(b, a % b) : a; }
ulong factorial(uint n) { return n < 2 ? 1 : n * factorial(n - 1); }
int largest(const int *values, int count) { return count == 1 ? *values : max(largest(values + 1, count - 1), *values); }

bool is_odd(uint n);
bool is_even(uint n) { return n == 0 ? true : is_odd(n - 1); }
bool is_odd(uint n) { return n == 0 ? false : is_even(n - 1); }

void fill(int *values, int count) {
    if (count == 0)
        return;
    *values = count;
    fill(values + 1, count - 1);
}

kernel void recursion_becomes_a_loop(CHECKS) {
    CHECK(gcd(OPAQUE(1071), 462) == 21);
    CHECK(factorial(OPAQUE(15)) == 1307674368000);
    CHECK(is_even(OPAQUE(10)) && is_odd(OPAQUE(7)) && !is_odd(OPAQUE(4)));
    int values[5] = {-9, -9, -9, -9, -4};
    CHECK(largest(values, OPAQUE(5)) == -4);
    fill(values, OPAQUE(4));
    CHECK(values[0] == 4 && values[3] == 1 && values[4] == -4);
}

uint missing(uint x);
uint pick(uint x, int mode) { return mode == 3 ? missing(x) : x + 1; }

kernel void a_dead_call_needs_no_definition(CHECKS) {
    CHECK(pick(OPAQUE(1), 2) == 2 && pick(OPAQUE(2), 1) == 3);
}
