/* The program's buffered output, and fatal errors. */
#define _GNU_SOURCE
#include "entry.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

/* The other languages' libraries are looked up, since most programs do not have them. */
void flush_output(void) {
    void (*flush_units)(const int *unit) = dlsym(RTLD_DEFAULT, "_gfortran_flush_i4");
    void (*flush_stream)(void *stream) = dlsym(RTLD_DEFAULT, "_ZNSo5flushEv");
    void *cout = dlsym(RTLD_DEFAULT, "_ZSt4cout");
    fflush(stdout); /* first, because flushing everything waits for a thread that reads stdin */
    /* cout is all zeros until some part of the program has constructed it. */
    if (flush_stream != NULL && cout != NULL && *(void **)cout != NULL)
        flush_stream(cout);
    if (flush_units != NULL)
        flush_units(NULL);
    fflush(NULL);
}

void die(const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "dunlin: %s\n", message);
    _exit(1);
}
