#include "unit.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "debuginfod/servers.h"

static void write_text(const char *path, const char *text)
{
    assert_ok(file_replace(path, text, strlen(text), NULL));
}

static void assert_servers(const char *variable, const char *wanted)
{
    AUTO_FREE char *urls = debuginfod_servers(variable, ".");
    assert_string_equal(urls, wanted);
}

static void the_variable_comes_before_settings_and_those_before_the_distribution(void **state)
{
    AUTO_FREE char *folder = xasprintf("%s/flame-etc-XXXXXX", file_temporary_directory());
    assert_int_equal(chdir(mkdtemp(folder) ?: ""), 0);
    assert_servers(NULL, "");
    write_text("os-release", "ID=debian\n");
    assert_servers(NULL, "https://debuginfod.debian.net");
    write_text("os-release", "VERSION_ID=\"24.04\"\r\nID_LIKE=debian\r\nID=\"ubuntu\"\r\n");
    assert_servers(NULL, "https://debuginfod.ubuntu.com");
    /* A derivative has other builds. */
    write_text("os-release", "ID=debianish\nID_LIKE=debian\n");
    assert_servers(NULL, "");

    mkdir("debuginfod", S_IRWXU);
    write_text("debuginfod/a.urls",
               "# http://old.example\r\n\r\nhttp://a.example\r\nhttp://b.example");
    assert_servers(NULL, "http://a.example http://b.example");
    assert_servers("http://c.example", "http://c.example");
    assert_servers("", "");
    assert_false(remove("debuginfod/a.urls") || remove("debuginfod") || remove("os-release") ||
                 remove(folder));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_variable_comes_before_settings_and_those_before_the_distribution),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
