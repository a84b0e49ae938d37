/* The heaps of all processes that have the library: their exact counters, which stay in the shared
 * memory until their task has ended, and their ledgers. */
#ifndef FLAME_HEAP_ACCOUNTS_H
#define FLAME_HEAP_ACCOUNTS_H

#include "heap/inbox.h"
#include "heap/rows.h"

struct watched_thread {
    uint32_t offset, tid;
};

struct heap_account {
    uint32_t offset, pid;
    struct heap_process *shared;
    ARRAY(struct watched_thread) threads;
    struct heap_ledger *ledger;
    uint64_t gone_since; /* 0 while the process is there */
};

struct heap_totals {
    uint64_t calls, bytes;
};

struct heap_accounts {
    struct heap_inbox *inbox;
    struct heap_rows rows;
    struct budget budget;
    struct id_map by_offset, by_pid;
    struct heap_totals of_ended_threads;
    uint64_t processes, hiding_processes; /* that have ended */

    /* Of processes that have ended since rows were last added. */
    ledger_list exited, replaced;
    uint64_t left_at_exit; /* of all that have exited */
    struct heap_ledger *largest;
    bool largest_is_listed; /* in one of those lists, which then owns it */
};

void accounts_deinit(struct heap_accounts *accounts);

/* These take over the record. */
void accounts_add_process(struct heap_accounts *accounts, const struct heap_message *message);
void accounts_add_thread(struct heap_accounts *accounts, struct heap_account *account,
                         const struct heap_message *message);

/* Closes the accounts of tasks that have ended. All messages before `time` have been taken. */
void accounts_sweep(struct heap_accounts *accounts, uint64_t time);
/* Tells the library how much has been allocated, which sets its rates. */
void accounts_publish(const struct heap_accounts *accounts);
/* Lets a heap that grows back count as growing again. */
void accounts_forget_recent_peaks(const struct heap_accounts *accounts);

/* Adds rows for what was allocated, and for what was left at exit, since the last call. */
void accounts_add_rows(struct heap_accounts *accounts);
/* Closes every account and adds the last rows. Returns the totals of the malloc family. */
struct heap_totals accounts_finish(struct heap_accounts *accounts);

#endif
