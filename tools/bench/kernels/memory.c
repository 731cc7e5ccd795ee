#include "kernel.h"
#include <stdio.h>
#include <unistd.h>

double largest_resident_set(void) {
    double pages;
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || fscanf(file, "%*s %lf", &pages) != 1)
        fail("cannot read", "/proc/self/statm");
    fclose(file);
    MPI_Allreduce(MPI_IN_PLACE, &pages, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    return pages * (double)getpagesize();
}
