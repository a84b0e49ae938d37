#include "compare/kernel.h"

#include "base/text.h"

enum kernel_entry kernel_entry_of(const char *name)
{
    static const struct {
        const char *prefix;
        enum kernel_entry entry;
    } entries[] = {
        {"entry_SYSCALL_", KERNEL_CALL},
        {"asm_exc_", KERNEL_CALL},
        {"ret_from_fork", KERNEL_CALL},
        {"el0t_64_sync", KERNEL_CALL},
        {"asm_sysvec_", KERNEL_INTERRUPT},
        {"asm_common_interrupt", KERNEL_INTERRUPT},
        {"apic_timer_interrupt", KERNEL_INTERRUPT},
        {"el0t_64_irq", KERNEL_INTERRUPT},
        {"el1h_64_irq", KERNEL_INTERRUPT},
        {"exit_to_user_mode", KERNEL_PREEMPTION},
        {"irqentry_exit", KERNEL_PREEMPTION},
        {"do_notify_resume", KERNEL_PREEMPTION},
        {"preempt_schedule", KERNEL_PREEMPTION},
        {"__cond_resched", KERNEL_PREEMPTION},
        {"get_page_from_freelist", KERNEL_PAGE_ALLOCATOR},
        {"clear_page", KERNEL_PAGE_ALLOCATOR},
        {"clear_huge_page", KERNEL_PAGE_ALLOCATOR},
        {"folio_zero_user", KERNEL_PAGE_ALLOCATOR},
    };
    static const char *const waits[] = {
        "wait", "wait3", "wait4", "waitid", "waitpid", "pthread_join", "pthread_clockjoin_ex"};
    const char *call = kernel_service_of(name) ?: name + strspn(name, "_");
    for (size_t i = 0; i < LENGTH_OF(waits); i++)
        if (!strcmp(call, waits[i]))
            return KERNEL_WAIT_FOR_CHILD;
    for (size_t i = 0; i < LENGTH_OF(entries); i++)
        if (text_starts_with(name, entries[i].prefix))
            return entries[i].entry;
    return text_ends_with(name, "_[k]") ? KERNEL_CALL : KERNEL_NO_ENTRY;
}

const char *kernel_service_of(const char *name)
{
    static const char *const call_prefixes[] = {"__x64_sys_", "__arm64_sys_", "__ia32_sys_"};
    for (size_t i = 0; i < LENGTH_OF(call_prefixes); i++)
        if (text_starts_with(name, call_prefixes[i]))
            return name + strlen(call_prefixes[i]);
    bool is_fault =
        text_starts_with(name, "asm_exc_page_fault") || text_starts_with(name, "el0_da");
    return is_fault ? "page faults" : NULL;
}
