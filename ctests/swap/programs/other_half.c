/* With an argument, calls a function that only the vendor's library has. */
#include "../../standard/check.h"

int FUNCTION(void);

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    if (argc > 1)
        FUNCTION();
    return finish_test();
}
