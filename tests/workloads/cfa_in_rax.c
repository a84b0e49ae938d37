/* As in OpenSSL's AES-GCM: a function keeps its frame's address in rax, which a callee is free to
 * overwrite, across a call to a routine that leaves it alone. x86-64 only. */
#include "burn.h"

void keeps_cfa_in_rax(long iterations);

__asm__(".text\n"
        ".type routine, @function\n"
        "routine:\n"
        "    .cfi_startproc\n"
        "    dec %rdi\n"
        "    jnz routine\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size routine, . - routine\n"
        ".type keeps_cfa_in_rax, @function\n"
        "keeps_cfa_in_rax:\n"
        "    .cfi_startproc\n"
        "    mov %rsp, %rax\n"
        "    .cfi_def_cfa_register %rax\n"
        "    sub $256, %rsp\n"
        "    and $-128, %rsp\n"
        "    call routine\n"
        "    mov %rax, %rsp\n"
        "    .cfi_def_cfa_register %rsp\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size keeps_cfa_in_rax, . - keeps_cfa_in_rax\n");

int main(void)
{
    keeps_cfa_in_rax(400L * ITERATIONS_PER_UNIT);
    return 0;
}
