#include "symbol/kallsyms.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/utsname.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/function_name.h"
#include "base/text.h"
#include "symbol/kernel_lookup.h"
#include "symbol/range_map.h"

enum {
    READ_SIZE = 16 << 10,
    MAX_IMAGE_SIZE = 64 << 20,
    MAX_FUNCTION_SIZE = 64 << 10, /* the list has no sizes, and gaps between modules */
};
/* The distance from the kernel to this fixed place would give the kernel's own away. */
#define X86_64_MODULE_AREA UINT64_C(0xffffffffc0000000)

struct kernel_symbol {
    uint64_t address;
    char *name; /* null where code ends */
};

struct kallsyms {
    int lookup_fd; /* -1 where the list has to be read */
    struct kernel_lookup lookup;

    int fd; /* of the list; -1 once all is read */
    off_t position;
    struct buffer unparsed;
    uint64_t text_start, text_end; /* 0 until they are read, and where they are hidden */
    ARRAY(struct kernel_symbol) symbols;
    bool out_of_order; /* only modules' symbols are */
    struct arena names;
};

/* "ffffffff81000080 T entry_SYSCALL_64", and for a module's symbol "\t[name]". */
static void parse_line(struct kallsyms *kallsyms, char *line)
{
    char *rest;
    uint64_t address = strtoull(line, &rest, 16);
    if (rest[0] != ' ' || !rest[1] || rest[2] != ' ')
        return;
    bool is_code = strchr("tTwW", rest[1]);
    char *name = rest + 3;
    *strchrnul(name, '\t') = '\0';
    if (!strcmp(name, "_stext")) {
        kallsyms->text_start = address;
        if (!address)
            close_descriptor(&kallsyms->fd);
    } else if (!strcmp(name, "_etext") || !strcmp(name, "_einittext")) {
        kallsyms->text_end = kallsyms->text_end ?: address;
        is_code = false;
    }
    /* Padding before a function, and AArch64's marks for code and data. */
    if (text_starts_with(name, "__pfx_") || name[0] == '$')
        return;
    if (kallsyms->symbols.count) {
        uint64_t previous = kallsyms->symbols.items[kallsyms->symbols.count - 1].address;
        if (address == previous) /* the kernel prints its preferred alias first */
            return;
        kallsyms->out_of_order |= address < previous;
    }
    array_push(&kallsyms->symbols,
               {address, is_code ? arena_copy_text(&kallsyms->names, name, strlen(name)) : NULL});
}

static void read_more(struct kallsyms *kallsyms)
{
    struct buffer *text = &kallsyms->unparsed;
    ssize_t size = TEMP_FAILURE_RETRY(
        pread(kallsyms->fd, buffer_reserve(text, READ_SIZE), READ_SIZE, kallsyms->position));
    if (size <= 0) {
        close_descriptor(&kallsyms->fd);
        return;
    }
    kallsyms->position += size;
    text->size += (size_t)size;
    char *line = buffer_text(text);
    for (char *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        parse_line(kallsyms, line);
    }
    text->size -= (size_t)(line - text->data);
    memmove(text->data, line, text->size);
}

/* Takes over `fd`. A list is read as far as the start of the kernel's code. */
static struct kallsyms *adopt(int fd)
{
    struct kallsyms *kallsyms = xmalloc(sizeof *kallsyms);
    *kallsyms = (struct kallsyms){.lookup_fd = -1, .fd = fd};
    if (kernel_lookup_run(fd, &kallsyms->lookup)) {
        kallsyms->lookup_fd = take_descriptor(&kallsyms->fd);
        kallsyms->text_start = kallsyms->lookup.text_start;
    }
    while (kallsyms->fd >= 0 && !kallsyms->text_start)
        read_more(kallsyms);
    return kallsyms;
}

/* Before Linux 5.19, a system that refuses BPF to users also refuses to run a program for them. */
static bool users_can_run_programs(void)
{
    struct utsname system;
    return !uname(&system) && strverscmp(system.release, "5.19") >= 0;
}

int kallsyms_open(void)
{
    AUTO_CLOSE int list = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
    struct kallsyms *head = adopt(fcntl(list, F_DUPFD_CLOEXEC, 0));
    uint64_t text_start = head->text_start;
    kallsyms_destroy(head);
    /* Where the list hides its addresses, we do not ask in another way. */
    int lookup = text_start && users_can_run_programs() ? kernel_lookup_load(text_start) : -1;
    return lookup >= 0 ? lookup : take_descriptor(&list);
}

struct kallsyms *kallsyms_create(int fd)
{
    return adopt(fd < 0 ? kallsyms_open() : fcntl(fd, F_DUPFD_CLOEXEC, 0));
}

void kallsyms_destroy(struct kallsyms *kallsyms)
{
    if (!kallsyms)
        return;
    close_descriptor(&kallsyms->lookup_fd);
    close_descriptor(&kallsyms->fd);
    buffer_deinit(&kallsyms->unparsed);
    free(kallsyms->symbols.items);
    arena_deinit(&kallsyms->names);
    free(kallsyms);
}

bool kallsyms_is_readable(const struct kallsyms *kallsyms)
{
    return kallsyms->text_start != 0;
}

bool kallsyms_offset_of(const struct kallsyms *kallsyms, uint64_t runtime_address, uint64_t *offset)
{
    *offset = runtime_address - kallsyms->text_start;
    return kallsyms->text_start && *offset < MAX_IMAGE_SIZE && runtime_address < X86_64_MODULE_AREA;
}

bool kallsyms_read_text(struct kallsyms *kallsyms, uint64_t deadline)
{
    while (kallsyms->fd >= 0 && !kallsyms->text_end) {
        if (clock_now() >= deadline)
            return false;
        read_more(kallsyms);
    }
    return true;
}

static int compare_symbols(const void *left, const void *right)
{
    return COMPARE(((const struct kernel_symbol *)left)->address,
                   ((const struct kernel_symbol *)right)->address);
}

static const char *find_among_read(struct kallsyms *kallsyms, uint64_t runtime_address)
{
    if (kallsyms->out_of_order)
        array_sort(&kallsyms->symbols, compare_symbols);
    kallsyms->out_of_order = false;
    size_t count = ARRAY_COUNT_UP_TO(&kallsyms->symbols, address, runtime_address);
    const struct kernel_symbol *symbol = count ? &kallsyms->symbols.items[count - 1] : NULL;
    if (!symbol || !symbol->name || runtime_address - symbol->address >= MAX_FUNCTION_SIZE)
        return NULL;
    return function_name_drop_clone_suffixes(symbol->name);
}

static const char *ask_kernel(struct kallsyms *kallsyms, uint64_t runtime_address)
{
    struct kernel_lookup *lookup = &kallsyms->lookup;
    lookup->address = runtime_address;
    if (!kernel_lookup_run(kallsyms->lookup_fd, lookup) || !*lookup->name)
        return NULL;
    return function_name_drop_clone_suffixes(lookup->name);
}

const char *kallsyms_find_offset(struct kallsyms *kallsyms, uint64_t offset)
{
    if (kallsyms->lookup_fd >= 0)
        return offset < MAX_IMAGE_SIZE ? ask_kernel(kallsyms, kallsyms->text_start + offset) : NULL;
    kallsyms_read_text(kallsyms, NEVER);
    if (offset >= kallsyms->text_end - kallsyms->text_start)
        return NULL;
    return find_among_read(kallsyms, kallsyms->text_start + offset);
}

const char *kallsyms_find_address(struct kallsyms *kallsyms, uint64_t runtime_address)
{
    if (kallsyms->lookup_fd >= 0)
        return ask_kernel(kallsyms, runtime_address);
    while (kallsyms->fd >= 0)
        read_more(kallsyms);
    return kallsyms->text_start ? find_among_read(kallsyms, runtime_address) : NULL;
}
