// Compares Boost.Compute's algorithms with the standard library's. Prints one line for each.
#define CL_TARGET_OPENCL_VERSION 120
#include <algorithm>
#include <boost/compute.hpp>
#include <iostream>
#include <numeric>
#include <random>

namespace compute = boost::compute;
using compute::lambda::_1;
using Host = std::vector<int>;
using Device = compute::vector<int>;

static Host fetch(Device::iterator first, Device::iterator last) {
    Host values(last - first);
    compute::copy(first, last, values.begin());
    return values;
}

static int failures = 0;

static void report(const char *name, bool agrees) {
    std::cout << (agrees ? "ok " : "FAILED ") << name << std::endl;
    failures += !agrees;
}

#define ALL(values) values.begin(), values.end()
#define SAME_VALUE(name, ...) report(#name, compute::name(ALL(device), ##__VA_ARGS__) == std::name(ALL(host), ##__VA_ARGS__))
#define SAME_PLACE(name, ...)                                                  \
    report(#name, compute::name(ALL(device), ##__VA_ARGS__) - device.begin() == \
                      std::name(ALL(host), ##__VA_ARGS__) - host.begin())
#define SAME_EFFECT(name, ...)                 \
    compute::name(ALL(device), ##__VA_ARGS__); \
    std::name(ALL(host), ##__VA_ARGS__);       \
    report(#name, fetch(ALL(device)) == host)
// For algorithms that fill `device_out` and `host_out`, and give the end.
#define SAME_OUTPUT(name, on_device, on_host) \
    report(#name, fetch(device_out.begin(), compute::name on_device) == Host(host_out.begin(), std::name on_host))

int main() {
    std::mt19937 random(1);
    // Past 128 * 128 elements, Boost's binary search looks in the wrong range on any device.
    Host host(16000), host_out(2 * host.size());
    std::generate(ALL(host), [&] { return int(random() % 2001) - 1000; });
    Device device(ALL(host)), device_out(host_out.size());
    auto is_positive = [](int value) { return value > 0; };

    SAME_VALUE(accumulate, 5);
    SAME_VALUE(count, 7);
    SAME_VALUE(is_sorted);
    SAME_PLACE(find, 999);
    SAME_PLACE(adjacent_find);
    report("min_element", *compute::min_element(ALL(device)) == *std::min_element(ALL(host)));
    report("max_element", *compute::max_element(ALL(device)) == *std::max_element(ALL(host)));
    SAME_OUTPUT(partial_sum, (ALL(device), device_out.begin()), (ALL(host), host_out.begin()));
    SAME_OUTPUT(exclusive_scan, (ALL(device), device_out.begin(), 3), (ALL(host), host_out.begin(), 3));
    SAME_OUTPUT(adjacent_difference, (ALL(device), device_out.begin()), (ALL(host), host_out.begin()));
    SAME_OUTPUT(copy_if, (ALL(device), device_out.begin(), _1 > 0), (ALL(host), host_out.begin(), is_positive));
    SAME_OUTPUT(transform, (ALL(device), device_out.begin(), _1 * _1 - 3),
                (ALL(host), host_out.begin(), [](int value) { return value * value - 3; }));
    SAME_EFFECT(reverse);
    SAME_EFFECT(replace, 5, -5);
    compute::stable_partition(ALL(device), _1 > 0);
    std::stable_partition(ALL(host), is_positive);
    report("stable_partition", fetch(ALL(device)) == host);
    compute::stable_sort(ALL(device), _1 % 7 < compute::lambda::_2 % 7);
    std::stable_sort(ALL(host), [](int left, int right) { return left % 7 < right % 7; });
    report("stable_sort", fetch(ALL(device)) == host);
    SAME_EFFECT(sort);
    SAME_PLACE(lower_bound, 123);
    SAME_OUTPUT(unique_copy, (ALL(device), device_out.begin()), (ALL(host), host_out.begin()));
    SAME_OUTPUT(merge, (ALL(device), ALL(device), device_out.begin()), (ALL(host), ALL(host), host_out.begin()));
    SAME_OUTPUT(set_difference, (ALL(device), device.begin() + 100, device.begin() + 9000, device_out.begin()),
                (ALL(host), host.begin() + 100, host.begin() + 9000, host_out.begin()));
    SAME_EFFECT(iota, 9);
    return failures != 0;
}
