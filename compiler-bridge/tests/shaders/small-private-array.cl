// A small private array needs no memory.
//! group 1
//! count Function 0
kernel void k(global int *out, int i, int j) {
    int a[6] = {1, 2, 3, 4, 5, 6};
    a[i] = 0;
    *out = a[j];
}
