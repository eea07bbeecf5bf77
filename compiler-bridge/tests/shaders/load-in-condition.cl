// What a condition loaded is not loaded again.
//! group 64
//! count Uniform 2
kernel void k(global int *a, int n) {
    int i = get_global_id(0);
    if (i < n && a[i] > 0) a[i] *= 3;
}
