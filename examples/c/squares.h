#pragma once

#include <stdbool.h>
#include <stddef.h>

// Sums squares on the first OpenCL device. Writes the result, or what went wrong, to `report` as a sentence.
bool sum_squares(char *report, size_t size);
