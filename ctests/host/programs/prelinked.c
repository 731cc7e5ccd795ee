/* A library for the test to link at an address where it cannot be loaded. */
__thread int counter __attribute__((tls_model("initial-exec")));

int count(void) { return ++counter; }
