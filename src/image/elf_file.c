#include "image/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/clock.h"

int open_regular_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

struct file_version file_version_of(int fd)
{
    struct stat status;
    if (fstat(fd, &status))
        return (struct file_version){0};
    return (struct file_version){status.st_dev, status.st_ino, (uint64_t)status.st_size,
                                 clock_nanoseconds(status.st_mtim)};
}

bool file_has_version(int fd, const struct file_version *version)
{
    struct file_version now = file_version_of(fd);
    return !memcmp(&now, version, sizeof now);
}

static void replace_missing_page(int number, siginfo_t *fault, void *context)
{
    if (fault->si_code <= SI_USER)
        return; /* sent to the process group, for the command */
    size_t page_size = getauxval(AT_PAGESZ);
    char *page = (char *)fault->si_addr - (uintptr_t)fault->si_addr % page_size;
    if (fault->si_code == BUS_ADRERR &&
        mmap(page, page_size, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == page)
        return;
    signal(number, SIG_DFL);
    raise(number);
}

static void survive_truncated_files(void)
{
    const struct sigaction action = {.sa_sigaction = replace_missing_page, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, NULL);
    /* A fault kills a thread that blocks the signal, handler or not. */
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

__attribute__((constructor)) static void initialise_libelf(void)
{
    elf_version(EV_CURRENT);
}

struct elf_file elf_file_adopt(int fd, enum elf_access access)
{
    if (fd < 0)
        return (struct elf_file){0};
    if (access == ELF_MAPPED)
        survive_truncated_files();
    struct elf_file file = {.fd = fd, .version = file_version_of(fd)};
    file.elf = elf_begin(fd, access == ELF_MAPPED ? ELF_C_READ_MMAP : ELF_C_READ, NULL);
    GElf_Ehdr header;
    if (gelf_getehdr(file.elf, &header) && header.e_ident[EI_DATA] == ELFDATA2LSB)
        return file;
    elf_end(file.elf);
    close(fd);
    return (struct elf_file){0};
}

void elf_file_close(struct elf_file *file)
{
    if (!file->elf)
        return;
    elf_end(file->elf);
    close(file->fd);
    *file = (struct elf_file){0};
}

bool elf_file_is_intact(const struct elf_file *file)
{
    return file->elf && file_has_version(file->fd, &file->version);
}

char *elf_file_build_id(const struct elf_file *file)
{
    const void *bytes = NULL;
    ssize_t size = file->elf ? dwelf_elf_gnu_build_id(file->elf, &bytes) : 0;
    return build_id_text(bytes, (size_t)MAX(size, 0));
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name)
{
    size_t names;
    if (!file->elf || elf_getshdrstrndx(file->elf, &names))
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS || !header.sh_size)
            continue;
        const char *found = elf_strptr(file->elf, names, header.sh_name);
        if (found && !strcmp(found, name))
            return section;
    }
    return NULL;
}

bool elf_file_is_go(const struct elf_file *file)
{
    return elf_file_section(file, ".go.buildinfo");
}

char *build_id_text(const uint8_t *bytes, size_t size)
{
    struct buffer text = {0};
    for (size_t i = 0; i < size; i++)
        buffer_printf(&text, "%02x", bytes[i]);
    return buffer_take_text(&text);
}
