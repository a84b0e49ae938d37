/* a_b_a: three phases of equal work, of which the first and the last are one function. */
#include "burn.h"

static KEEP void phase_a(void)
{
    burn(100);
    NO_TAIL_CALL();
}

static KEEP void phase_b(void)
{
    burn(101);
    NO_TAIL_CALL();
}

int main(void)
{
    phase_a();
    phase_b();
    phase_a();
    return 0;
}
