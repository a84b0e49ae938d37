#include "ptrace/conflict.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/procfs.h"
#include "base/text.h"

static enum conflict inspect_symbols(Elf *elf, Elf_Scn *section, size_t names)
{
    enum conflict conflict = CONFLICT_NONE;
    Elf_Data *symbols = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(elf, names, symbol.st_name) ?: "";
        /* A weak reference only asks whether the sanitizer is there. */
        if (symbol.st_shndx == SHN_UNDEF && GELF_ST_BIND(symbol.st_info) == STB_WEAK)
            continue;
        if (!strcmp(name, "__asan_init") || !strcmp(name, "__lsan_init"))
            return CONFLICT_LEAK_CHECKER;
        if (!strcmp(name, "ptrace"))
            conflict = CONFLICT_DEBUGGER;
    }
    return conflict;
}

static enum conflict inspect_file(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    enum conflict conflict = CONFLICT_NONE;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_DYNSYM && header.sh_type != SHT_SYMTAB))
            continue;
        enum conflict found = inspect_symbols(elf, section, header.sh_link);
        conflict = MAX(conflict, found);
    }
    elf_end(elf);
    return conflict;
}

/* A sanitizer may be preloaded into a program that has none, and its leak check may be off. */
static bool checks_leaks(pid_t pid, bool has_sanitizer)
{
    AUTO_BUFFER environment = {0};
    procfs_append_words(pid, "environ", &environment);
    const char *start = buffer_text(&environment);
    for (const char *entry = start; entry < start + environment.size; entry += strlen(entry) + 1) {
        if (text_starts_with(entry, "LD_PRELOAD="))
            has_sanitizer |= strstr(entry, "libasan.") || strstr(entry, "liblsan.") ||
                             strstr(entry, "libclang_rt.asan");
        if ((text_starts_with(entry, "ASAN_OPTIONS=") ||
             text_starts_with(entry, "LSAN_OPTIONS=")) &&
            (strstr(entry, "detect_leaks=0") || strstr(entry, "detect_leaks=false")))
            return false;
    }
    return has_sanitizer;
}

/* The second number of a field: "real effective saved filesystem". */
static unsigned long effective_id(const char *status, const char *name)
{
    AUTO_FREE char *ids = procfs_field(status, name);
    return ids ? strtoul(ids + strcspn(ids, "\t "), NULL, 10) : 0;
}

static bool is_zero(const char *status, const char *name)
{
    AUTO_FREE char *value = procfs_field(status, name);
    return !value || !strtoull(value, NULL, 16);
}

static bool was_denied_privilege(pid_t pid, const char *path, const struct stat *file)
{
    bool sets_user = file->st_mode & S_ISUID;
    bool sets_group = (file->st_mode & (S_ISGID | S_IXGRP)) == (S_ISGID | S_IXGRP);
    bool has_capabilities = getxattr(path, "security.capability", NULL, 0) > 0;
    if (!sets_user && !sets_group && !has_capabilities)
        return false;
    AUTO_FREE char *status = procfs_read("/proc/%d/status", pid);
    return is_zero(status, "NoNewPrivs") &&
           ((sets_user && effective_id(status, "Uid") != file->st_uid) ||
            (sets_group && effective_id(status, "Gid") != file->st_gid) ||
            (has_capabilities && is_zero(status, "CapPrm")));
}

static enum conflict explain_denied_access(pid_t pid)
{
    AUTO_FREE char *status = procfs_read("/proc/%d/status", pid);
    return effective_id(status, "Uid") == geteuid() ? CONFLICT_UNREADABLE : CONFLICT_OTHER_USER;
}

/* flame is shipped without symbols. Another release has the same name, and a link the same file. */
static bool is_flame(const char *path, const struct stat *file)
{
    struct stat own;
    char target[PATH_MAX] = "";
    return (!stat("/proc/self/exe", &own) && own.st_dev == file->st_dev &&
            own.st_ino == file->st_ino) ||
           (readlink(path, target, sizeof target - 1) > 0 &&
            text_starts_with(path_base_name(target), "flame-linux-"));
}

enum conflict conflict_find(program_table *programs, pid_t pid)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/exe", pid);
    struct stat file;
    if (stat(path, &file))
        return errno == EACCES ? explain_denied_access(pid) : CONFLICT_NONE;
    if (was_denied_privilege(pid, path, &file))
        return CONFLICT_PRIVILEGE;

    struct inspected_program program = {file.st_dev, file.st_ino, clock_nanoseconds(file.st_ctim)};
    size_t known = programs->count;
    uint32_t id = table_intern(programs, &program, offsetof(struct inspected_program, conflict));
    if (id == known)
        programs->items[id].conflict =
            is_flame(path, &file) ? CONFLICT_DEBUGGER : inspect_file(path);
    enum conflict conflict = programs->items[id].conflict;
    if (checks_leaks(pid, conflict == CONFLICT_LEAK_CHECKER))
        return CONFLICT_LEAK_CHECKER;
    return conflict == CONFLICT_DEBUGGER ? conflict : CONFLICT_NONE;
}

/* The new stack holds the count of the arguments, their addresses, a null, and the environment's.
 * What we write goes with the rest of the process's memory when the exec succeeds. */
bool conflict_repeat_exec(const struct proc_task *task)
{
    AUTO_FREE char *link = xasprintf("/proc/%d/exe", task->tid);
    char path[PATH_MAX] = "";
    ssize_t length = readlink(link, path, sizeof path - 1);
    struct ptrace_registers registers;
    uint64_t count;
    if (length < 0 || !ptrace_registers_read(task->tid, &registers) || registers.is_32_bit ||
        proc_task_read(task, registers.sp, &count, sizeof count) != sizeof count)
        return false;
    size_t path_size = roundup((size_t)length + 1, sizeof(long));
    uint64_t arguments = registers.sp + sizeof count;
    uint64_t code[EXEC_CODE_WORDS];
    ptrace_registers_prepare_exec(&registers, registers.sp - path_size, arguments,
                                  arguments + (count + 1) * sizeof count, code);
    return proc_task_write(task, registers.sp - path_size, path, path_size) &&
           proc_task_write(task, registers.pc, code, sizeof code) &&
           ptrace_registers_write(task->tid, &registers);
}

char *conflict_describe(enum conflict conflict, const char *name)
{
    static const struct {
        const char *kind, *remedy;
    } texts[CONFLICT_COUNT] = {
        [CONFLICT_LEAK_CHECKER] = {"have LeakSanitizer, which fails under a tracer",
                                   "set ASAN_OPTIONS=detect_leaks=0, or allow perf events"},
        [CONFLICT_PRIVILEGE] = {"are setuid or otherwise privileged", "use --root"},
        [CONFLICT_PRIVILEGE_LOST] =
            {"are setuid or otherwise privileged, and had to run without their privilege",
             "use --root"},
        [CONFLICT_UNREADABLE] = {"may be run but not read",
                                 "make the file readable with 'chmod +r', or use --root, which a "
                                 "setuid one needs to get its privilege"},
        [CONFLICT_OTHER_USER] = {"run as another user",
                                 "use --root, with --cap-add SYS_PTRACE in a container"},
    };
    if (conflict == CONFLICT_DEBUGGER)
        return xasprintf("The ptrace sampler left out the children of debuggers and other users of "
                         "ptrace, such as %s. To see them, allow perf events.",
                         name);
    return xasprintf("The ptrace sampler left out programs, such as %s, that %s. To see them and "
                     "their children, %s.",
                     name, texts[conflict].kind, texts[conflict].remedy);
}
