/* Go runs on stacks of its own, so a backtrace from inside it never reaches the program. Yet a hung
 * rank is exactly where people attach a debugger. So call_core saves the program's registers, and a
 * thread sleeps in a function whose unwind table points at them, past all of Go's frames. */
#include <sys/syscall.h>

#define FUNCTION(name) .globl name; .hidden name; .type name, @function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name
#define PUSH(register) push register; .cfi_adjust_cfa_offset 8; .cfi_rel_offset register, 0
#define POP(register) pop register; .cfi_adjust_cfa_offset -8; .cfi_restore register

    .section .tbss, "awT", @nobits
    .align 8
saved_registers: /* where this thread's innermost call_core put them */
    .zero 8

    .text

/* void call_core(uintptr_t call) */
FUNCTION(call_core)
    PUSH(%rbp)
    PUSH(%rbx)
    PUSH(%r12)
    PUSH(%r13)
    PUSH(%r14)
    PUSH(%r15)
    mov saved_registers@gottpoff(%rip), %rbx
    push %fs:(%rbx)
    .cfi_adjust_cfa_offset 8
    mov %rsp, %fs:(%rbx)
    call DunlinCall@PLT
    pop %fs:(%rbx)
    .cfi_adjust_cfa_offset -8
    POP(%r15)
    POP(%r14)
    POP(%r13)
    POP(%r12)
    POP(%rbx)
    POP(%rbp)
    ret
END(call_core)

/* void futex_wait_for_caller(uintptr_t word, uint32_t value, const struct timespec *timeout) */
FUNCTION(futex_wait_for_caller)
    mov saved_registers@gottpoff(%rip), %r9
    mov %fs:(%r9), %r9
    .cfi_def_cfa %r9, 64
    .cfi_offset %rbp, -16
    .cfi_offset %rbx, -24
    .cfi_offset %r12, -32
    .cfi_offset %r13, -40
    .cfi_offset %r14, -48
    .cfi_offset %r15, -56
    mov %rdx, %r10
    mov %esi, %edx
    xor %esi, %esi /* FUTEX_WAIT */
    mov $SYS_futex, %eax
    syscall
    nop /* stopped at a ret, gdb would ignore the table */
    ret
END(futex_wait_for_caller)

    .section .note.GNU-stack, "", @progbits
