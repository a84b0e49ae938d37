/* A stopped thread's registers. All that the ptrace sampler knows of an architecture is here. */
#ifndef FLAME_PTRACE_REGISTERS_H
#define FLAME_PTRACE_REGISTERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

enum { CALL_ARGUMENT_COUNT = 6, PERF_REGISTER_COUNT = 33 };

struct ptrace_registers {
    struct user_regs_struct raw; /* only for a 64-bit thread, like every function that takes it */
    bool is_32_bit;
    uint64_t pc, sp, frame_pointer; /* as they were read */
};

struct system_call {
    long number;
    uint64_t arguments[CALL_ARGUMENT_COUNT];
};

/* These fail once the thread has been killed. */
bool ptrace_registers_read(pid_t tid, struct ptrace_registers *registers);
bool ptrace_registers_write(pid_t tid, const struct ptrace_registers *registers);

/* The register that locates the thread's own storage. */
uint64_t ptrace_registers_thread_pointer(pid_t tid, const struct ptrace_registers *registers);

/* A value for each bit of HOST_REGISTER_MASK. */
void ptrace_registers_for_perf(const struct ptrace_registers *registers,
                               uint64_t values[PERF_REGISTER_COUNT]);

/* Whether it entered the kernel for a system call, and not for an interrupt or a fault. */
bool ptrace_registers_follow_call(pid_t tid, const struct ptrace_registers *registers);
/* The call that the thread is returning from, if there is one and its arguments can be known.
 * `asleep_in` is the call that it was seen blocked in just before, or null. */
bool ptrace_registers_ending_call(const struct ptrace_registers *registers,
                                  const struct system_call *asleep_in, struct system_call *call);
int64_t ptrace_registers_result(const struct ptrace_registers *registers);
void ptrace_registers_set_result(struct ptrace_registers *registers, int64_t result);
/* Steps back to the instruction that made the ending call, to make `call` with it. */
void ptrace_registers_rewind(struct ptrace_registers *registers, const struct system_call *call);

enum { EXEC_CODE_WORDS = 3 };

/* For a thread at the end of an exec: with `code` written at its pc, these registers make it call
 * execve() once more, and exit with 126 if that fails. */
void ptrace_registers_prepare_exec(struct ptrace_registers *registers, uint64_t path,
                                   uint64_t arguments, uint64_t environment,
                                   uint64_t code[EXEC_CODE_WORDS]);

#endif
