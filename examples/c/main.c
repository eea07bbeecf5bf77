#include <stdio.h>
#include <stdlib.h>

#include "squares.h"

int main(void) {
    char report[512];
    bool succeeded = sum_squares(report, sizeof report);
    fprintf(succeeded ? stdout : stderr, "%s\n", report);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
