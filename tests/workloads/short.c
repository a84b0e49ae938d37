/* short: a process of about 5 ms. */
#include "burn.h"

int main(void)
{
    burn(5);
    return 0;
}
