/* coroutine [UNITS]: spends its time on a stack that makecontext() set up. */
#include <ucontext.h>

#include "burn.h"

static long units;

static KEEP void coroutine(void)
{
    burn(units);
    NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
    static char stack[1 << 16];
    static ucontext_t outer, inner;
    units = argument(argc, argv, 1, 100);
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inner.uc_link = &outer;
    makecontext(&inner, coroutine, 0);
    return swapcontext(&outer, &inner);
}
