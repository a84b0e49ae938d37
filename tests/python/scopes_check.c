/* Usage: scopes_check SOURCE. For each line "FIRST_LINE NAME" of input, prints the qualified name.
 */
#include <stdio.h>

#include "base/file.h"
#include "python/scopes.h"

int main(int count, char **arguments)
{
    AUTO_BUFFER source = {0};
    if (count != 2 || file_read(arguments[1], SIZE_MAX, &source))
        return 1;
    AUTO(scopes_deinit) struct scopes scopes = scopes_parse(buffer_text(&source));
    AUTO_BUFFER names = {0};
    for (char query[BUFSIZ], *name; fgets(query, sizeof query, stdin);) {
        uint32_t line = (uint32_t)strtoul(query, &name, 10);
        name[strcspn(name, "\n")] = '\0';
        scopes_append_qualified_name(&scopes, name + 1, line, &names);
        buffer_append_byte(&names, '\n');
    }
    return fputs(buffer_text(&names), stdout) < 0;
}
