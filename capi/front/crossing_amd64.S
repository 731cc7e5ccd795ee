/* The call from C into Go, and the callback from Go into C. Go keeps none of C's callee-saved registers. */

#define FUNCTION(name) .globl name; .hidden name; .type name, @function; .p2align 4; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name
#define PUSH(register) push register; .cfi_adjust_cfa_offset 8; .cfi_rel_offset register, 0
#define POP(register) pop register; .cfi_adjust_cfa_offset -8; .cfi_restore register

/* DWARF, for .cfi_escape. Valgrind dies of operations that branch or reorder the stack. */
#define DEF_CFA_EXPRESSION 0x0f
#define RSP 0x77, 0
#define RBP 0x76, 0
#define GREATER 0x2b
#define MINUS 0x1c
#define TIMES 0x1e
#define PLUS 0x22
#define ADD 0x23

    .text

/* A runner. The first word of core is the runtime's entry. */
FUNCTION(cross_to_core)
    PUSH(%rbp)
    PUSH(%rbx)
    PUSH(%r12)
    PUSH(%r13)
    PUSH(%r14)
    PUSH(%r15)
    /* An unwinder that has come through Go's frames has the right rsp if it used their tables, as gdb does, or
     * the right rbp if it followed their frame pointers, as perf does. The other one is too low. */
    mov %rsp, %rbp
    .cfi_escape DEF_CFA_EXPRESSION, 16, RSP, RBP, GREATER, RSP, RBP, MINUS, TIMES, RBP, PLUS, ADD, 56
    call *core(%rip)
    .cfi_def_cfa %rsp, 56
    POP(%r15)
    POP(%r14)
    POP(%r13)
    POP(%r12)
    POP(%rbx)
    POP(%rbp)
    ret
END(cross_to_core)

/* Go calls this with run_callback's arguments, the stack to run it on or 0 for this one in rcx, and in r8
 * the place of cross_to_core's return address from Go. The unwind table leads straight there, so a backtrace
 * or an exception passes over Go's frames. */
FUNCTION(leave_core)
    mov %r8, %rbx
    .cfi_def_cfa %rbx, 64
    .cfi_offset %rbp, -16
    .cfi_offset %rbx, -24
    .cfi_offset %r12, -32
    .cfi_offset %r13, -40
    .cfi_offset %r14, -48
    .cfi_offset %r15, -56
    mov %rsp, %r12
    test %rcx, %rcx
    cmovz %rsp, %rcx
    and $-16, %rcx
    mov %rcx, %rsp
    call run_callback
    mov %r12, %rsp
    ret
END(leave_core)

    .section .note.GNU-stack, "", @progbits
