/* Runs a command with process_vm_readv and process_vm_writev denied. */
#include "deny.h"

#include <stdio.h>

int main(int argc, char **argv) {
    if (argc > 1 && deny_system_call(SYS_process_vm_readv) && deny_system_call(SYS_process_vm_writev))
        execvp(argv[1], argv + 1);
    perror(argv[0]);
    return 1;
}
