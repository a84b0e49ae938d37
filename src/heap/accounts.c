#include "heap/accounts.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>

#include "base/clock.h"

static struct heap_account *account_at(const struct heap_accounts *accounts, size_t slot)
{
    return accounts->by_offset.slots[slot].value;
}

static struct heap_thread *thread_of(const struct heap_accounts *accounts,
                                     const struct watched_thread *thread)
{
    return inbox_record(accounts->inbox, thread->offset);
}

static int64_t peak_with(const struct heap_account *account, const struct heap_thread *thread)
{
    return MAX(account->shared->peak, account->shared->live + thread->highest);
}

static void end_thread(struct heap_accounts *accounts, struct heap_account *account, size_t index)
{
    const struct watched_thread watched = account->threads.items[index];
    const struct heap_thread *thread = thread_of(accounts, &watched);
    accounts->of_ended_threads.calls += thread->calls;
    accounts->of_ended_threads.bytes += thread->bytes;
    int64_t known = account->shared->peak;
    int64_t peak = peak_with(account, thread);
    while (known < peak && !atomic_compare_exchange_weak(&account->shared->peak, &known, peak))
        continue;
    account->shared->live += thread->change;
    account->shared->threads--;
    inbox_release(accounts->inbox, watched.offset, 1);
    account->threads.items[index] = account->threads.items[--account->threads.count];
}

static void close_account(struct heap_accounts *accounts, struct heap_account *account,
                          bool was_replaced)
{
    while (account->threads.count)
        end_thread(accounts, account, 0);
    struct heap_ledger *ledger = account->ledger;
    ledger_note_peak(ledger, account->shared->peak);
    if (!accounts->largest || ledger->peak > accounts->largest->peak) {
        if (!accounts->largest_is_listed)
            ledger_destroy(accounts->largest);
        accounts->largest = ledger;
        accounts->largest_is_listed = true;
    }
    was_replaced |= account->shared->is_in_exec != 0;
    array_push(was_replaced ? &accounts->replaced : &accounts->exited, ledger);
    if (!was_replaced)
        accounts->left_at_exit += (uint64_t)MAX(account->shared->live, 0);
    accounts->processes++;
    accounts->hiding_processes += account->shared->hides_memory != 0;
    id_map_remove(&accounts->by_offset, account->offset);
    id_map_remove(&accounts->by_pid, account->pid);
    inbox_release(accounts->inbox, account->offset, 1);
    free(account->threads.items);
    free(account);
}

void accounts_add_process(struct heap_accounts *accounts, const struct heap_message *message)
{
    if (id_map_get(&accounts->by_offset, message->offset))
        return;
    struct heap_account *before_exec = id_map_get(&accounts->by_pid, message->record.tid);
    if (before_exec)
        close_account(accounts, before_exec, !before_exec->gone_since);
    struct heap_account *account = xmalloc(sizeof *account);
    *account = (struct heap_account){
        .offset = message->offset,
        .pid = message->record.tid,
        .shared = inbox_record(accounts->inbox, message->offset),
        .ledger = ledger_create(&accounts->budget, accounts->rows.batch),
    };
    id_map_put(&accounts->by_offset, account->offset, account);
    id_map_put(&accounts->by_pid, account->pid, account);
}

void accounts_add_thread(struct heap_accounts *accounts, struct heap_account *account,
                         const struct heap_message *message)
{
    array_push(&account->threads, {message->offset, message->record.tid});
}

/* Signal 0 only asks. A process's first thread is there until the whole process has gone. */
static bool has_ended(uint32_t pid, uint32_t tid)
{
    return syscall(SYS_tgkill, pid, tid, 0) && errno == ESRCH;
}

typedef ARRAY(struct heap_account *) account_list;

static void list_accounts(const struct heap_accounts *accounts, account_list *list)
{
    for (size_t i = 0; i < accounts->by_offset.capacity; i++)
        if (account_at(accounts, i))
            array_push(list, account_at(accounts, i));
}

void accounts_sweep(struct heap_accounts *accounts, uint64_t time)
{
    AUTO_FREE account_list open = {0};
    list_accounts(accounts, &open);
    array_for_each (each, &open) {
        struct heap_account *account = *each;
        for (size_t i = account->threads.count; i-- > 0;)
            if (has_ended(account->pid, account->threads.items[i].tid))
                end_thread(accounts, account, i);
        if (!account->gone_since && !account->threads.count &&
            has_ended(account->pid, account->pid))
            account->gone_since = clock_now();
        if (account->gone_since && account->gone_since < time)
            close_account(accounts, account, false);
    }
}

static struct heap_totals totals_by_chance(const struct heap_accounts *accounts)
{
    struct heap_totals totals = accounts->of_ended_threads;
    for (size_t i = 0; i < accounts->by_offset.capacity; i++) {
        if (!account_at(accounts, i))
            continue;
        array_for_each (watched, &account_at(accounts, i)->threads) {
            totals.calls += thread_of(accounts, watched)->calls;
            totals.bytes += thread_of(accounts, watched)->bytes;
        }
    }
    return totals;
}

void accounts_publish(const struct heap_accounts *accounts)
{
    struct heap_shared *shared = accounts->inbox->shared;
    const struct heap_totals totals = totals_by_chance(accounts);
    shared->by_chance.calls = totals.calls;
    shared->by_chance.bytes = totals.bytes;
    shared->largest_peak = accounts->largest ? accounts->largest->peak : 0;
}

void accounts_forget_recent_peaks(const struct heap_accounts *accounts)
{
    for (size_t i = 0; i < accounts->by_offset.capacity; i++)
        if (account_at(accounts, i))
            account_at(accounts, i)->shared->recent_peak = account_at(accounts, i)->shared->live;
}

static uint64_t less(uint64_t amount, uint64_t part)
{
    return amount - MIN(amount, part);
}

static void release_ended(struct heap_accounts *accounts, ledger_list *ended)
{
    array_for_each (ledger, ended)
        if (*ledger != accounts->largest)
            ledger_destroy(*ledger);
    ended->count = 0;
}

void accounts_add_rows(struct heap_accounts *accounts)
{
    AUTO_FREE ledger_list all = {0};
    array_for_each (ledger, &accounts->replaced)
        array_push(&all, *ledger);
    array_for_each (ledger, &accounts->exited)
        array_push(&all, *ledger);
    for (size_t i = 0; i < accounts->by_offset.capacity; i++)
        if (account_at(accounts, i))
            array_push(&all, account_at(accounts, i)->ledger);

    struct heap_rows *rows = &accounts->rows;
    const struct heap_totals totals = totals_by_chance(accounts);
    const struct heap_amount *lost = &accounts->inbox->shared->lost_by_chance;
    uint64_t bytes = less(totals.bytes, lost->bytes + rows->added_by_chance[HEAP_ALLOC_SPACE]);
    uint64_t calls = less(totals.calls, lost->calls + rows->added_by_chance[HEAP_ALLOC_OBJECTS]);
    uint64_t left = less(accounts->left_at_exit, rows->added[HEAP_INUSE_SPACE]);
    heap_rows_add(rows, HEAP_ALLOC_SPACE, &all, (struct heap_target){bytes});
    heap_rows_add(rows, HEAP_ALLOC_OBJECTS, &all, (struct heap_target){calls});
    heap_rows_add(rows, HEAP_INUSE_SPACE, &accounts->exited, (struct heap_target){left, true});
    array_for_each (ledger, &all)
        ledger_forget_allocations(*ledger);
    release_ended(accounts, &accounts->replaced);
    release_ended(accounts, &accounts->exited);
    accounts->largest_is_listed = false;
}

static void close_all(struct heap_accounts *accounts)
{
    AUTO_FREE account_list open = {0};
    list_accounts(accounts, &open);
    array_for_each (account, &open)
        close_account(accounts, *account, false);
}

struct heap_totals accounts_finish(struct heap_accounts *accounts)
{
    const struct heap_shared *shared = accounts->inbox->shared;
    struct heap_rows *rows = &accounts->rows;
    close_all(accounts);
    accounts_add_rows(accounts);
    struct heap_totals totals = accounts->of_ended_threads;
    totals.calls += shared->certain.calls + shared->unwatched.calls;
    totals.bytes += shared->certain.bytes + shared->unwatched.bytes;
    heap_rows_complete(rows, HEAP_ALLOC_SPACE, totals.bytes + shared->mapped.bytes);
    heap_rows_complete(rows, HEAP_ALLOC_OBJECTS, totals.calls + shared->mapped.calls);
    heap_rows_complete(rows, HEAP_INUSE_SPACE, accounts->left_at_exit);
    if (accounts->largest) {
        uint64_t peak = (uint64_t)accounts->largest->peak;
        ledger_settle_peak(accounts->largest);
        heap_rows_add(rows, HEAP_PEAK_SPACE, &(ledger_list){&accounts->largest, 1},
                      (struct heap_target){peak, true});
        heap_rows_complete(rows, HEAP_PEAK_SPACE, peak);
        ledger_destroy(TAKE(accounts->largest));
    }
    return totals;
}

void accounts_deinit(struct heap_accounts *accounts)
{
    close_all(accounts);
    release_ended(accounts, &accounts->replaced);
    release_ended(accounts, &accounts->exited);
    ledger_destroy(accounts->largest);
    free(accounts->replaced.items);
    free(accounts->exited.items);
    id_map_deinit(&accounts->by_offset);
    id_map_deinit(&accounts->by_pid);
}
