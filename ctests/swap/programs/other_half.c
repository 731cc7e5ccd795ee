/* With an argument, calls a function that only the vendor's library has. */
#include "../../standard/check.h"

int ompi_attr_get_fint(void);
int MPIR_Err_create_code(void);

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    if (argc > 1)
        CALL;
    return finish_test();
}
