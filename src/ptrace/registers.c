#include "ptrace/registers.h"

#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#if defined(__x86_64__)

enum { PC_OF_32 = 12, SP_OF_32 = 15, FRAME_POINTER_OF_32 = 5, CALL_INSTRUCTION_SIZE = 2 };

static void find_frame(struct ptrace_registers *registers)
{
    registers->pc = registers->raw.rip;
    registers->sp = registers->raw.rsp;
    registers->frame_pointer = registers->raw.rbp;
}

uint64_t ptrace_registers_thread_pointer(pid_t tid, const struct ptrace_registers *registers)
{
    return registers->raw.fs_base;
}

void ptrace_registers_for_perf(const struct ptrace_registers *registers,
                               uint64_t values[PERF_REGISTER_COUNT])
{
    const struct user_regs_struct *raw = &registers->raw;
    const uint64_t ordered[] = {raw->rax, raw->rbx, raw->rcx, raw->rdx, raw->rsi, raw->rdi,
                                raw->rbp, raw->rsp, raw->rip, raw->r8,  raw->r9,  raw->r10,
                                raw->r11, raw->r12, raw->r13, raw->r14, raw->r15};
    memcpy(values, ordered, sizeof ordered);
}

bool ptrace_registers_follow_call(pid_t tid, const struct ptrace_registers *registers)
{
    return (long)registers->raw.orig_rax >= 0;
}

bool ptrace_registers_ending_call(const struct ptrace_registers *registers,
                                  const struct system_call *asleep_in, struct system_call *call)
{
    const struct user_regs_struct *raw = &registers->raw;
    *call = (struct system_call){(long)raw->orig_rax,
                                 {raw->rdi, raw->rsi, raw->rdx, raw->r10, raw->r8, raw->r9}};
    /* The syscall instruction leaves its return address in rcx. If the pc is elsewhere, the kernel
     * has already set up a restart or a signal handler, and rax is no longer the call's result. */
    return call->number >= 0 && raw->rip == raw->rcx;
}

int64_t ptrace_registers_result(const struct ptrace_registers *registers)
{
    return (int64_t)registers->raw.rax;
}

void ptrace_registers_set_result(struct ptrace_registers *registers, int64_t result)
{
    registers->raw.rax = (uint64_t)result;
}

void ptrace_registers_rewind(struct ptrace_registers *registers, const struct system_call *call)
{
    struct user_regs_struct *raw = &registers->raw;
    raw->rip -= CALL_INSTRUCTION_SIZE;
    raw->rax = (uint64_t)call->number;
    raw->orig_rax = UINT64_MAX; /* no longer in a call */
    raw->rdi = call->arguments[0];
    raw->rsi = call->arguments[1];
    raw->rdx = call->arguments[2];
    raw->r10 = call->arguments[3];
    raw->r8 = call->arguments[4];
    raw->r9 = call->arguments[5];
}

void ptrace_registers_prepare_exec(struct ptrace_registers *registers, uint64_t path,
                                   uint64_t arguments, uint64_t environment,
                                   uint64_t code[EXEC_CODE_WORDS])
{
    /* clang-format off */
    static const uint8_t instructions[EXEC_CODE_WORDS * sizeof *code] = {
        0xb8, SYS_execve, 0, 0, 0,     /* mov $execve, %eax */
        0x0f, 0x05,                    /* syscall */
        0xbf, 126, 0, 0, 0,            /* mov $126, %edi */
        0xb8, SYS_exit_group, 0, 0, 0, /* mov $exit_group, %eax */
        0x0f, 0x05,                    /* syscall */
    };
    /* clang-format on */
    memcpy(code, instructions, sizeof instructions);
    registers->raw.rdi = path;
    registers->raw.rsi = arguments;
    registers->raw.rdx = environment;
}

#elif defined(__aarch64__)

enum { PC_OF_32 = 15, SP_OF_32 = 13, FRAME_POINTER_OF_32 = 11, CALL_INSTRUCTION_SIZE = 4 };
enum { CALL_NUMBER = 8, FRAME_POINTER = 29 };

static void find_frame(struct ptrace_registers *registers)
{
    registers->pc = registers->raw.pc;
    registers->sp = registers->raw.sp;
    registers->frame_pointer = registers->raw.regs[FRAME_POINTER];
}

uint64_t ptrace_registers_thread_pointer(pid_t tid, const struct ptrace_registers *registers)
{
    uint64_t pointer = 0;
    ptrace(PTRACE_GETREGSET, tid, (long)NT_ARM_TLS, &(struct iovec){&pointer, sizeof pointer});
    return pointer;
}

void ptrace_registers_for_perf(const struct ptrace_registers *registers,
                               uint64_t values[PERF_REGISTER_COUNT])
{
    memcpy(values, &registers->raw, PERF_REGISTER_COUNT * sizeof *values);
}

/* The result has replaced the first argument, whose saved copy the kernel does not show. */
bool ptrace_registers_follow_call(pid_t tid, const struct ptrace_registers *registers)
{
    const uint32_t svc = 0xd4000001;
    long code = ptrace(PTRACE_PEEKTEXT, tid, registers->pc - sizeof svc, 0L);
    return (uint32_t)code == svc;
}

bool ptrace_registers_ending_call(const struct ptrace_registers *registers,
                                  const struct system_call *asleep_in, struct system_call *call)
{
    const struct user_regs_struct *raw = &registers->raw;
    if (!asleep_in || raw->regs[CALL_NUMBER] != (uint64_t)asleep_in->number)
        return false;
    *call = *asleep_in;
    return !memcmp(&raw->regs[1], &call->arguments[1],
                   sizeof call->arguments - sizeof *call->arguments);
}

int64_t ptrace_registers_result(const struct ptrace_registers *registers)
{
    return (int64_t)registers->raw.regs[0];
}

void ptrace_registers_set_result(struct ptrace_registers *registers, int64_t result)
{
    registers->raw.regs[0] = (uint64_t)result;
}

void ptrace_registers_rewind(struct ptrace_registers *registers, const struct system_call *call)
{
    registers->raw.pc -= CALL_INSTRUCTION_SIZE;
    registers->raw.regs[CALL_NUMBER] = (uint64_t)call->number;
    memcpy(registers->raw.regs, call->arguments, sizeof call->arguments);
}

void ptrace_registers_prepare_exec(struct ptrace_registers *registers, uint64_t path,
                                   uint64_t arguments, uint64_t environment,
                                   uint64_t code[EXEC_CODE_WORDS])
{
    static const uint32_t instructions[] = {
        0xaa0303e0,                       /* mov x0, x3: the ending exec's result goes to x0 */
        0xd2800008 | SYS_execve << 5,     /* mov x8, #execve */
        0xd4000001,                       /* svc #0 */
        0xd2800000 | 126 << 5,            /* mov x0, #126 */
        0xd2800008 | SYS_exit_group << 5, /* mov x8, #exit_group */
        0xd4000001,                       /* svc #0 */
    };
    memcpy(code, instructions, sizeof instructions);
    registers->raw.regs[3] = path;
    registers->raw.regs[1] = arguments;
    registers->raw.regs[2] = environment;
}

#endif

bool ptrace_registers_read(pid_t tid, struct ptrace_registers *registers)
{
    struct iovec set = {&registers->raw, sizeof registers->raw};
    if (ptrace(PTRACE_GETREGSET, tid, (long)NT_PRSTATUS, &set))
        return false;
    registers->is_32_bit = set.iov_len < sizeof registers->raw;
    if (!registers->is_32_bit) {
        find_frame(registers);
        return true;
    }
    uint32_t words[sizeof registers->raw / sizeof(uint32_t)];
    memcpy(words, &registers->raw, set.iov_len);
    registers->pc = words[PC_OF_32];
    registers->sp = words[SP_OF_32];
    registers->frame_pointer = words[FRAME_POINTER_OF_32];
    return true;
}

bool ptrace_registers_write(pid_t tid, const struct ptrace_registers *registers)
{
    struct iovec set = {(void *)&registers->raw, sizeof registers->raw};
    return !ptrace(PTRACE_SETREGSET, tid, (long)NT_PRSTATUS, &set);
}
