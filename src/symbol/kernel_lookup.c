#include "symbol/kernel_lookup.h"

#include <linux/bpf.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "base/memory.h"
#include "base/text.h"

/* The kernel offers bpf_snprintf() only to programs whose licence is compatible with its own. */
#define PROGRAM_LICENCE "Dual MIT/GPL"

#define MOVE(to, from)                        \
    {                                         \
        BPF_ALU64 | BPF_MOV | BPF_X, to, from \
    }
#define SET(to, number)                               \
    {                                                 \
        BPF_ALU64 | BPF_MOV | BPF_K, to, 0, 0, number \
    }
#define SET_WIDE(to, kind, low, high)              \
    {BPF_LD | BPF_DW | BPF_IMM, to, kind, 0, low}, \
    {                                              \
        .imm = (high)                              \
    }
#define ADD(to, number)                               \
    {                                                 \
        BPF_ALU64 | BPF_ADD | BPF_K, to, 0, 0, number \
    }
#define LOAD(to, base, offset)                       \
    {                                                \
        BPF_LDX | BPF_MEM | BPF_DW, to, base, offset \
    }
#define STORE(base, offset, from)                      \
    {                                                  \
        BPF_STX | BPF_MEM | BPF_DW, base, from, offset \
    }

/* The kernel wants zeros after the fields of a command, which an initialiser does not promise. */
static union bpf_attr *cleared(union bpf_attr *request)
{
    return memset(request, 0, sizeof *request);
}

static int call_bpf(enum bpf_cmd command, union bpf_attr *request)
{
    /* A seccomp filter may answer a call that it does not expect by killing the caller. */
    if (prctl(PR_GET_SECCOMP) > 0)
        return -1;
    return (int)syscall(SYS_bpf, command, request, sizeof *request);
}

/* The verifier accepts a format only from a map that can no longer change. */
static int create_format_map(void)
{
    static const char format[8] = "%ps";
    const uint32_t key = 0;
    union bpf_attr request;
    cleared(&request)->map_type = BPF_MAP_TYPE_ARRAY;
    request.key_size = sizeof key;
    request.value_size = sizeof format;
    request.max_entries = 1;
    request.map_flags = BPF_F_RDONLY_PROG;
    AUTO_CLOSE int map = call_bpf(BPF_MAP_CREATE, &request);

    cleared(&request)->map_fd = (uint32_t)map;
    request.key = (uintptr_t)&key;
    request.value = (uintptr_t)format;
    if (map < 0 || call_bpf(BPF_MAP_UPDATE_ELEM, &request))
        return -1;
    cleared(&request)->map_fd = (uint32_t)map;
    return call_bpf(BPF_MAP_FREEZE, &request) ? -1 : take_descriptor(&map);
}

int kernel_lookup_load(uint64_t text_start)
{
    AUTO_CLOSE int format = create_format_map();
    if (format < 0)
        return -1;
    /* Register 1 points to the struct kernel_lookup, and so to its name. */
    const struct bpf_insn program[] = {
        /* lookup->text_start = text_start; */
        SET_WIDE(BPF_REG_2, 0, (int32_t)text_start, (int32_t)(text_start >> 32)),
        STORE(BPF_REG_1, offsetof(struct kernel_lookup, text_start), BPF_REG_2),
        /* uint64_t address = lookup->address; */
        LOAD(BPF_REG_2, BPF_REG_1, offsetof(struct kernel_lookup, address)),
        MOVE(BPF_REG_4, BPF_REG_10),
        ADD(BPF_REG_4, -(int)sizeof(uint64_t)),
        STORE(BPF_REG_4, 0, BPF_REG_2),
        /* bpf_snprintf(lookup->name, sizeof lookup->name, format, &address, sizeof address); */
        SET(BPF_REG_2, sizeof((struct kernel_lookup *)0)->name),
        SET_WIDE(BPF_REG_3, BPF_PSEUDO_MAP_VALUE, format, 0),
        SET(BPF_REG_5, sizeof(uint64_t)),
        {BPF_JMP | BPF_CALL, .imm = BPF_FUNC_snprintf},
        /* return 0; */
        SET(BPF_REG_0, 0),
        {BPF_JMP | BPF_EXIT},
    };
    union bpf_attr request;
    cleared(&request)->prog_type = BPF_PROG_TYPE_SYSCALL;
    request.prog_flags = BPF_F_SLEEPABLE;
    request.insns = (uintptr_t)program;
    request.insn_cnt = LENGTH_OF(program);
    request.license = (uintptr_t)PROGRAM_LICENCE;
    strcpy(request.prog_name, "flame_symbols");
    return call_bpf(BPF_PROG_LOAD, &request);
}

bool kernel_lookup_run(int fd, struct kernel_lookup *lookup)
{
    union bpf_attr request;
    cleared(&request)->test.prog_fd = (uint32_t)fd;
    request.test.ctx_in = (uintptr_t)lookup;
    request.test.ctx_size_in = sizeof *lookup;
    if (call_bpf(BPF_PROG_TEST_RUN, &request))
        return false;
    /* The kernel writes "name", "name [module]", or the address if it knows no name. */
    *strchrnul(lookup->name, ' ') = '\0';
    if (text_starts_with(lookup->name, "0x"))
        lookup->name[0] = '\0';
    return true;
}
