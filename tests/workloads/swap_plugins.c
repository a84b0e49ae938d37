/* swap_plugins FIRST.so SECOND.so: loads and unloads each in turn, so that they share an address.
 * With -DPLUGIN=name it is such a library. first_work under use_second never existed. */
#include "burn.h"

#ifdef PLUGIN

static KEEP void PLUGIN(void)
{
    BURN_LOOP(4L * ITERATIONS_PER_UNIT);
}

void (*work)(void) = PLUGIN;

#else

#include <dlfcn.h>

static void use(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        exit(1);
    (*(void (**)(void))dlsym(library, "work"))();
    dlclose(library);
}

static KEEP void use_first(char **argv)
{
    use(argv[1]);
    NO_TAIL_CALL();
}

static KEEP void use_second(char **argv)
{
    use(argv[2]);
    NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
    for (int round = 0; round < 50 && argc == 3; round++) {
        use_first(argv);
        use_second(argv);
    }
    return 0;
}

#endif
