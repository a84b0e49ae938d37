/* tiny_jit STEP...: runs generated code, always at one address, and lists it in a perf map.
 * A step is a function's name, "-" for code that is not listed, "fork" to go on in a child, or
 * "rest" for long enough that a recorder has seen the samples so far. It prints each map's path. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

/* A function with a frame pointer that counts its argument down. */
#if defined(__x86_64__)
static const char loop[] = "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3";
#else
static const char loop[] = "\xfd\x7b\xbf\xa9\xfd\x03\x00\x91\x00\x04\x00\xf1\xe1\xff\xff\x54"
                           "\xfd\x7b\xc1\xa8\xc0\x03\x5f\xd6";
#endif

static void list(const char *code, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "a");
    if (!map)
        abort();
    fprintf(map, "%p %zx %s\n", (const void *)code, sizeof loop, name);
    fclose(map);
    puts(path);
    fflush(stdout);
}

static KEEP void run(char *code)
{
    ((void (*)(long))code)(200000000);
    NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
    enum { SIZE = 4096 };
    char *code = mmap((void *)0x10000000, SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    memcpy(code, loop, sizeof loop);
    __builtin___clear_cache(code, code + sizeof loop);
    for (int i = 1; i < argc; i++) {
        if (!strcmp(argv[i], "rest")) {
            sleep(1);
        } else if (!strcmp(argv[i], "fork")) {
            if (fork())
                return wait(NULL) < 0;
        } else {
            if (strcmp(argv[i], "-") != 0)
                list(code, argv[i]);
            run(code);
        }
    }
    return 0;
}
