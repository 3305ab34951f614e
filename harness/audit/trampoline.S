/* audit_call: see audit.h. After the call it relies on no register, so it survives a callee that keeps none. */

#define RSP 48
#define FLAGS 56
#define CANARIES 64

.text
.globl audit_call
.type audit_call, @function
audit_call:
    push %rbx
    push %rbp
    push %r12
    push %r13
    push %r14
    push %r15
    mov %rsp, own_rsp(%rip)
    and $-16, %rsp
    .irp i, 7, 6, 5, 4, 3, 2, 1, 0
    pushq audit_before + CANARIES + 8 * \i(%rip)
    .endr
    mov %rsp, canaries_at(%rip)

    mov %rdi, %r11
    mov %rsi, %r10
    jmp 2f
1:  pushq 48(%r10, %rdx, 8)
2:  dec %rdx
    jns 1b
    mov (%r10), %rdi
    mov 8(%r10), %rsi
    mov 16(%r10), %rdx
    mov 24(%r10), %rcx
    mov 32(%r10), %r8
    mov 40(%r10), %r9

    mov audit_before(%rip), %rbx
    mov audit_before + 8(%rip), %rbp
    mov audit_before + 16(%rip), %r12
    mov audit_before + 24(%rip), %r13
    mov audit_before + 32(%rip), %r14
    mov audit_before + 40(%rip), %r15
    mov %rsp, audit_before + RSP(%rip)
    pushq audit_before + FLAGS(%rip)
    popfq
    call *%r11

    mov %rsp, audit_after + RSP(%rip)
    mov canaries_at(%rip), %rsp
    pushfq
    popq audit_after + FLAGS(%rip)
    pushq $0 /* ends single-stepping, and clears the direction flag */
    popfq
    mov %rbx, audit_after(%rip)
    mov %rbp, audit_after + 8(%rip)
    mov %r12, audit_after + 16(%rip)
    mov %r13, audit_after + 24(%rip)
    mov %r14, audit_after + 32(%rip)
    mov %r15, audit_after + 40(%rip)
    .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    popq audit_after + CANARIES + 8 * \i(%rip)
    .endr

    mov own_rsp(%rip), %rsp
    pop %r15
    pop %r14
    pop %r13
    pop %r12
    pop %rbp
    pop %rbx
    ret
.size audit_call, . - audit_call

.lcomm own_rsp, 8
.lcomm canaries_at, 8

.section .note.GNU-stack, "", %progbits
