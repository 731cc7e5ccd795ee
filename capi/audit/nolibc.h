/* What the audit library needs of libc. It links none, because the loader would map a second copy
 * into every process of the job. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>

/* Returns a negative errno on failure. */
static inline long system_call(long number, long a, long b, long c, long d) {
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d;
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10) : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
#else
#error "system_call is not written for this processor"
#endif
}

/* Returns what follows prefix in text, or NULL if text starts otherwise. */
static inline const char *after(const char *text, const char *prefix) {
    while (*prefix)
        if (*text++ != *prefix++)
            return NULL;
    return text;
}

/* Copies text to out and returns its new end, or NULL if out is NULL or text does not fit before limit. */
static inline char *append(char *out, const char *limit, const char *text) {
    for (; out && out < limit; out++)
        if (!(*out = *text++))
            return out;
    return NULL;
}

static inline char *append_number(char *out, const char *limit, size_t number) {
    char text[24], *digit = text + sizeof text;
    *--digit = '\0';
    do
        *--digit = (char)('0' + number % 10);
    while (number /= 10);
    return append(out, limit, digit);
}

static inline bool real_path(const char *path, char *out, size_t room) {
    char name[48] = "/proc/self/fd/";
    long file = system_call(SYS_openat, AT_FDCWD, (long)path, O_PATH | O_CLOEXEC, 0);
    if (file < 0)
        return false;
    append_number(name + sizeof "/proc/self/fd/" - 1, name + sizeof name, (size_t)file);
    long length = system_call(SYS_readlinkat, AT_FDCWD, (long)name, (long)out, (long)room - 1);
    system_call(SYS_close, file, 0, 0, 0);
    out[length < 0 ? 0 : length] = '\0';
    return length > 0;
}

/* Takes the name with its '='. Returns "" for a variable that is not set. */
static inline const char *variable(char **environment, const char *name) {
    for (; *environment; environment++)
        if (after(*environment, name))
            return after(*environment, name);
    return "";
}

static inline const char *base_name(const char *name) {
    const char *base = name;
    for (; *name; name++)
        if (*name == '/')
            base = name + 1;
    return base;
}

static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
