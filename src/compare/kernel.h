/* Kernel frames, known by the names of the kernel's entry points, since text inputs seldom mark
 * them. */
#ifndef FLAME_COMPARE_KERNEL_H
#define FLAME_COMPARE_KERNEL_H

enum kernel_entry {
    KERNEL_NO_ENTRY,
    KERNEL_CALL, /* a system call or a fault */
    KERNEL_INTERRUPT,
    KERNEL_PAGE_ALLOCATOR,
    KERNEL_PREEMPTION,
    KERNEL_WAIT_FOR_CHILD, /* a process or a thread; also the library call that does it */
};

enum kernel_entry kernel_entry_of(const char *name);

/* What a program asked of the kernel, if this frame tells: "write" for `__x64_sys_write`, or "page
 * faults". Else null. The result is static or part of `name`. */
const char *kernel_service_of(const char *name);

#endif
