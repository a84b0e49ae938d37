#include "unit.h"

#include <fcntl.h>

#include "base/memory.h"
#include "symbol/kallsyms.h"
#include "symbol/kernel_lookup.h"

static void the_kernels_answers_are_those_of_its_list(void **state)
{
    AUTO_CLOSE int fd = kallsyms_open();
    if (!kernel_lookup_run(fd, &(struct kernel_lookup){0})) {
        print_message("this user may not load BPF programs\n");
        skip();
    }
    AUTO_CLOSE int list_fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
    struct kallsyms *asked = kallsyms_create(fd);
    struct kallsyms *listed = kallsyms_create(list_fd);
    size_t compared = 0;
    for (uint64_t offset = 0; offset < 32 << 20; offset += 1009) {
        const char *expected = kallsyms_find_offset(listed, offset);
        const char *name = expected ? kallsyms_find_offset(asked, offset) : NULL;
        /* The padding before a function never runs. */
        if (!expected || (name && !strncmp(name, "__pfx_", strlen("__pfx_"))))
            continue;
        assert_string_equal(name ?: "(none)", expected);
        compared++;
    }
    assert_true(compared > 1000);
    assert_null(kallsyms_find_address(asked, 0x1000));
    kallsyms_destroy(asked);
    kallsyms_destroy(listed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_kernels_answers_are_those_of_its_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
