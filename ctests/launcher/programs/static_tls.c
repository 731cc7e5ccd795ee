/* A library that needs a lot of static TLS, as jemalloc and ThreadSanitizer do. */
static __thread char scratch[100000] __attribute__((tls_model("initial-exec")));

char *thread_scratch(void) { return scratch; }
