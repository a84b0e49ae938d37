/* A process with one made-up ELF file mapped, to unwind in. The file has one unwind table entry. */
#ifndef FLAME_TESTS_MADE_IMAGE_H
#define FLAME_TESTS_MADE_IMAGE_H

#include <dwarf.h>
#include <stddef.h>
#include <sys/mman.h>

#include "unwind/unwinder.h"

enum {
    CODE_ADDRESS = 0x401000, /* of the file's code, at run time too */
    CODE_SIZE = 0x200,
    COVERED_SIZE = 0x100,                        /* the table covers this much of the code */
    ROOT_ADDRESS = CODE_ADDRESS + CODE_SIZE - 8, /* near the entry point, and after a call */
    MOST_TABLE_BYTES = 256,
    STACK_ADDRESS = 0x7ff000,
};

struct made_file {
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    Elf64_Shdr sections[3];
    char names[24];
    struct {
        uint32_t cie_size, cie_id;
        uint8_t version, augmentation, code_factor, data_factor, return_column, padding[3];
        uint32_t fde_size, cie_distance;
        uint64_t start, size;
        uint8_t instructions[MOST_TABLE_BYTES];
    } table;
    uint8_t code[CODE_SIZE];
};

struct made_process {
    struct image_set *images;
    struct address_space *space;
    struct unwinder *unwinder;
    frame_array frames;
};

/* The caller fills in `table.instructions` and `code`. */
static inline struct made_file made_file(uint16_t machine)
{
    enum { DATA_FACTOR_MINUS_8 = 0x78, CIE_SIZE = 12 };
    struct made_file file = {
        .header = {{ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   ET_EXEC,
                   machine,
                   EV_CURRENT,
                   ROOT_ADDRESS - 8,
                   offsetof(struct made_file, segment),
                   offsetof(struct made_file, sections),
                   0,
                   sizeof file.header,
                   sizeof file.segment,
                   1,
                   sizeof *file.sections,
                   3,
                   1},
        .segment = {PT_LOAD, PF_R | PF_X, offsetof(struct made_file, code), CODE_ADDRESS, 0,
                    CODE_SIZE, CODE_SIZE},
        .sections = {{0},
                     {1, SHT_STRTAB, 0, 0, offsetof(struct made_file, names), sizeof file.names},
                     {11, SHT_PROGBITS, 0, 0, offsetof(struct made_file, table),
                      sizeof file.table}},
        .names = "\0.shstrtab\0.eh_frame",
        .table = {CIE_SIZE,
                  0,
                  1,
                  0,
                  1,
                  DATA_FACTOR_MINUS_8,
                  machine == EM_X86_64 ? 16 : 30,
                  {0},
                  sizeof file.table - CIE_SIZE - 8,
                  CIE_SIZE + 8,
                  CODE_ADDRESS,
                  COVERED_SIZE},
    };
    /* A call, and then a trap. */
    const char *root = machine == EM_X86_64 ? "\x90\x90\xff\xd0\xf4" : "\x20\x00\x3f\xd6\x00";
    memcpy(file.code + (ROOT_ADDRESS - CODE_ADDRESS) - 4, root, 5);
    return file;
}

static inline struct made_process made_process(const struct made_file *file)
{
    AUTO_CLOSE int fd = memfd_create("image", 0);
    if (write(fd, file, sizeof *file) != sizeof *file)
        abort();
    AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
    struct made_process process = {image_set_create(&(struct image_options){0}),
                                   address_space_create(), unwinder_create(file->header.e_machine)};
    const struct mapped_file mapped = {0, CODE_ADDRESS, CODE_SIZE, file->segment.p_offset, path};
    address_space_map(process.space, &mapped, image_set_open_mapped(process.images, &mapped));
    return process;
}

static inline void made_process_deinit(struct made_process *process)
{
    free(process->frames.items);
    unwinder_destroy(process->unwinder);
    address_space_destroy(process->space);
    image_set_destroy(process->images);
}

/* The stack pointer has to be STACK_ADDRESS. */
static inline enum stop_reason made_process_walk(struct made_process *process,
                                                 const struct registers *registers,
                                                 const uint64_t *words, size_t count)
{
    struct walk_position position = {*registers, .interrupted = true};
    const struct stack_copy stack = {STACK_ADDRESS, (const uint8_t *)words, count * WORD_SIZE};
    process->frames.count = 0;
    return unwinder_walk(process->unwinder, process->space, &stack, &position, &process->frames);
}

#endif
