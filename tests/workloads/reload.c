/* reload LIBRARY...: loads and unloads each in turn, and prints the address that it had. */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        struct link_map *library = dlopen(argv[i], RTLD_NOW);
        if (!library)
            return 1;
        printf("%lx\n", (unsigned long)library->l_addr);
        dlclose(library);
    }
    return 0;
}
