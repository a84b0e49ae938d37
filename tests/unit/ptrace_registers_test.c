#include "unit.h"

#include <sys/syscall.h>

#include "ptrace/registers.h"

/* A thread can stop again after the kernel has stepped it back to repeat a call. Its registers then
 * hold the call's number where a result would be. */
static void a_call_that_the_kernel_restarts_has_not_ended(void **state)
{
#if defined(__x86_64__)
    struct ptrace_registers registers = {
        .raw = {.orig_rax = SYS_write, .rax = SYS_write, .rip = 0x1002, .rcx = 0x1002}};
    struct system_call call;
    assert_true(ptrace_registers_ending_call(&registers, NULL, &call));
    assert_int_equal(call.number, SYS_write);
    registers.raw.rip -= 2;
    assert_false(ptrace_registers_ending_call(&registers, NULL, &call));
#else
    print_message("elsewhere the pc is compared with that of the sleeping thread\n");
    skip();
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_that_the_kernel_restarts_has_not_ended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
