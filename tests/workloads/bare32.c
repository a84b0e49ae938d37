/* bare32: a 32-bit x86 program that needs no C library. Build with -m32 -nostdlib -static. */
static __attribute__((noinline)) void spin(void)
{
    for (volatile int i = 0; i < 100000000; i++)
        continue;
}

void _start(void) /* NOLINT(bugprone-reserved-identifier) */
{
    spin();
    __asm__ volatile("int $0x80" : : "a"(1), "b"(0)); /* exit(0) */
}
