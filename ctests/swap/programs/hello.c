/* Reports the library and how many ranks joined, as the standard programs do. */
#include "../../standard/check.h"

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    return finish_test();
}
