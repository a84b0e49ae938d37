#include "preload/target.h"

#include <elf.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "preload/system.h"

enum {
    LONGEST_PATH = 1024,
    LONGEST_FIRST_LINE = 256,
    MOST_INTERPRETERS = 5,
    MOST_DYNAMIC_ENTRIES = 1024,
    LARGEST_ENVIRONMENT = 64 << 10, /* its copy is made on the stack */
};

#if defined(__x86_64__)
enum { OWN_MACHINE = EM_X86_64 };
#else
enum { OWN_MACHINE = EM_AARCH64 };
#endif

struct findings {
    bool has_sanitizer;
    bool has_allocator; /* one that brings its own operator new */
};

static const char *last_value(char *const *environment, const char *prefix)
{
    const char *value = NULL;
    for (; environment && *environment; environment++)
        value = plain_after(*environment, prefix) ?: value;
    return value;
}

static void note_libraries(const char *names, struct findings *findings)
{
    static const char sanitizers[][12] = {"libasan", "libtsan", "liblsan", "libhwasan",
                                          "libclang_rt"};
    for (size_t i = 0; i < sizeof sanitizers / sizeof *sanitizers; i++)
        findings->has_sanitizer |= plain_contains(names, sanitizers[i]);
    findings->has_allocator |= plain_contains(names, "malloc");
}

static bool read_at(long fd, void *out, size_t size, uint64_t offset)
{
    return system_call(pread64, fd, (long)out, (long)size, (long)offset) == (long)size;
}

static void read_text(long fd, char text[LONGEST_FIRST_LINE], uint64_t offset)
{
    long size = system_call(pread64, fd, (long)text, LONGEST_FIRST_LINE - 1, (long)offset);
    text[size > 0 ? size : 0] = '\0';
}

/* With `address`, the segment must hold it. */
static bool find_segment(long fd, const Elf64_Ehdr *header, uint32_t type, uint64_t address,
                         Elf64_Phdr *segment)
{
    for (size_t i = 0; i < header->e_phnum; i++) {
        if (!read_at(fd, segment, sizeof *segment, header->e_phoff + i * sizeof *segment))
            break;
        if (segment->p_type == type && (!address || address - segment->p_vaddr < segment->p_filesz))
            return true;
    }
    return false;
}

static bool read_dynamic(long fd, const Elf64_Phdr *dynamic, size_t index, Elf64_Dyn *entry)
{
    return index < MOST_DYNAMIC_ENTRIES &&
           read_at(fd, entry, sizeof *entry, dynamic->p_offset + index * sizeof *entry) &&
           entry->d_tag != DT_NULL;
}

static void note_needed_libraries(long fd, const Elf64_Ehdr *header, struct findings *findings)
{
    Elf64_Phdr dynamic = {0};
    Elf64_Phdr load = {0};
    Elf64_Dyn entry = {0};
    if (!find_segment(fd, header, PT_DYNAMIC, 0, &dynamic))
        return;
    for (size_t i = 0; entry.d_tag != DT_STRTAB; i++)
        if (!read_dynamic(fd, &dynamic, i, &entry))
            return;
    if (!find_segment(fd, header, PT_LOAD, entry.d_un.d_ptr, &load))
        return;
    uint64_t strings = entry.d_un.d_ptr - load.p_vaddr + load.p_offset;
    for (size_t i = 0; read_dynamic(fd, &dynamic, i, &entry); i++) {
        char name[LONGEST_FIRST_LINE];
        if (entry.d_tag != DT_NEEDED)
            continue;
        read_text(fd, name, strings + entry.d_un.d_val);
        note_libraries(name, findings);
    }
}

static bool gains_privileges(long fd, const struct stat *file)
{
    return (file->st_mode & S_ISUID && file->st_uid != system_call(getuid, 0)) ||
           (file->st_mode & S_ISGID && file->st_gid != system_call(getgid, 0)) ||
           system_call(fgetxattr, fd, (long)"security.capability") > 0;
}

static enum heap_obstacle inspect_elf(long fd, const struct stat *file, struct findings *findings)
{
    Elf64_Ehdr header = {0};
    Elf64_Phdr interpreter = {0};
    char loader[LONGEST_FIRST_LINE];
    if (gains_privileges(fd, file))
        return OBSTACLE_PRIVILEGED;
    if (!read_at(fd, &header, sizeof header, 0) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_machine != OWN_MACHINE || !find_segment(fd, &header, PT_INTERP, 0, &interpreter))
        return OBSTACLE_OTHER_LOADER;
    read_text(fd, loader, interpreter.p_offset);
    if (!plain_contains(loader, "/ld-linux"))
        return OBSTACLE_OTHER_LOADER;
    note_needed_libraries(fd, &header, findings);
    return findings->has_sanitizer ? OBSTACLE_SANITIZER : OBSTACLE_NONE;
}

static bool is_program(const char *path, struct stat *file)
{
    return !system_call(newfstatat, AT_FDCWD, (long)path, (long)file) && S_ISREG(file->st_mode) &&
           !system_call(faccessat, AT_FDCWD, (long)path, X_OK);
}

/* Cuts the line after the interpreter's path. */
static const char *interpreter_of(char *line)
{
    char *start = line + 2;
    while (*start == ' ' || *start == '\t')
        start++;
    char *end = start;
    while (*end && *end != ' ' && *end != '\t' && *end != '\n')
        end++;
    *end = '\0';
    return start;
}

static enum heap_obstacle inspect(const char *path, struct findings *findings)
{
    char line[LONGEST_FIRST_LINE] = "";
    struct stat file = {0};
    for (int depth = 0; depth < MOST_INTERPRETERS && is_program(path, &file); depth++) {
        long fd = system_open(path, O_RDONLY);
        if (fd < 0)
            return file.st_mode & (S_ISUID | S_ISGID) ? OBSTACLE_PRIVILEGED : OBSTACLE_OUT_OF_REACH;
        read_text(fd, line, 0);
        bool is_elf = plain_after(line, ELFMAG);
        enum heap_obstacle obstacle = is_elf ? inspect_elf(fd, &file, findings) : OBSTACLE_NONE;
        system_call(close, fd);
        if (is_elf)
            return obstacle;
        /* execvp() gives the shell whatever the kernel does not recognise. */
        path = plain_after(line, "#!") ? interpreter_of(line) : SHELL;
    }
    return OBSTACLE_NO_PROGRAM;
}

static enum heap_obstacle search_and_inspect(const struct target *target, struct findings *findings)
{
    if (!target->path_environment || plain_contains(target->file, "/"))
        return inspect(target->file, findings);
    const char *folder = last_value(target->path_environment, "PATH=") ?: "/bin:/usr/bin";
    size_t name_length = plain_length(target->file);
    do {
        char path[LONGEST_PATH];
        size_t length = 0;
        for (; *folder && *folder != ':' && length < sizeof path; folder++)
            path[length++] = *folder;
        if (length + name_length + 2 > sizeof path)
            return OBSTACLE_OUT_OF_REACH;
        plain_append(plain_append(path + length, length ? "/" : ""), target->file);
        struct stat file = {0};
        if (is_program(path, &file))
            return inspect(path, findings);
    } while (*folder++);
    return OBSTACLE_NO_PROGRAM;
}

/* As the process will be after its exec: access() judges by the real user. In another /proc the
 * same path is another file. */
static bool can_reach(const struct heap_settings *settings, const struct heap_shared *shared)
{
    long user = system_call(getuid, 0);
    if (user != system_call(geteuid, 0) || system_call(getgid, 0) != system_call(getegid, 0))
        return false;
    for (long bit = 0; !user && bit < 64; bit++)
        if (shared->capabilities >> bit & 1 && !system_call(prctl, PR_CAPBSET_READ, bit))
            return false;
    struct stat file = {0};
    return !system_call(faccessat, AT_FDCWD, (long)settings->shared_path, R_OK | W_OK) &&
           !system_call(newfstatat, AT_FDCWD, (long)settings->shared_path, (long)&file) &&
           file.st_dev == settings->shared_device && file.st_ino == settings->shared_inode;
}

const char *target_choose_library(const struct target *target, const struct heap_settings *settings,
                                  struct heap_shared *shared)
{
    if (shared->is_closed || !target->file ||
        last_value(target->environment, "LD_TRACE_LOADED_OBJECTS="))
        return NULL;
    struct findings findings = {0};
    note_libraries(last_value(target->environment, PRELOAD_VARIABLE) ?: "", &findings);
    enum heap_obstacle obstacle = search_and_inspect(target, &findings);
    if (!obstacle && (!can_reach(settings, shared) ||
                      target_environment_size(target->environment) > LARGEST_ENVIRONMENT))
        obstacle = OBSTACLE_OUT_OF_REACH;
    if (obstacle) {
        shared->obstacles[obstacle]++;
        return NULL;
    }
    /* In this order, the recorder either waits for the program or has told us not to try. */
    shared->loading++;
    if (!shared->is_closed)
        return findings.has_allocator ? settings->operators_library_path : settings->library_path;
    target_cancel(shared);
    return NULL;
}

void target_cancel(struct heap_shared *shared)
{
    shared->loading--;
}

static size_t count_variables(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

size_t target_environment_size(char *const *environment)
{
    return (count_variables(environment) + 2) * sizeof(char *) + sizeof PRELOAD_VARIABLE +
           HEAP_PATH_SIZE + plain_length(last_value(environment, PRELOAD_VARIABLE) ?: "");
}

char **target_environment(char *const *environment, const char *library, void *room)
{
    size_t count = count_variables(environment);
    char **copy = room;
    for (size_t i = 0; i < count; i++)
        copy[i] = environment[i];
    copy[count] = (char *)&copy[count + 2];
    copy[count + 1] = NULL;
    char *end = plain_append(plain_append(copy[count], PRELOAD_VARIABLE), library);
    plain_append(plain_append(end, ":"), last_value(environment, PRELOAD_VARIABLE) ?: "");
    return copy;
}
