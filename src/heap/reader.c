#include "heap/reader.h"

#include "base/clock.h"
#include "base/units.h"
#include "heap/fault_filter.h"
#include "profile/memory_metrics.h"
#include "sample/targets.h"

#define DRAIN_INTERVAL (10 * MILLISECOND)
/* Rates are highest at the start, and when the heap grows. */
#define CALM_DRAIN_INTERVAL (40 * MILLISECOND)
#define CALM_AFTER (200 * MILLISECOND)
#define SWEEP_INTERVAL (100 * MILLISECOND)
#define ROW_INTERVAL (500 * MILLISECOND)

enum {
    /* The estimates of fewer samples are not scaled to the exact totals yet. */
    FEWEST_SAMPLES_FOR_ROWS = 64,
    NOTABLE_PRESSURE = 4,    /* halvings of the rate */
    BURST_BYTES = 512 << 10, /* of records, within a few milliseconds */
    FIRST_RESOLUTION = 512,
    RESOLUTION_PER_SECOND = 128,
    PEAK_SAMPLES_PER_SECOND = 2000,
};

struct heap_reader {
    struct sample_source source;
    struct heap_files *files;
    struct batch *batch;
    struct tracker *tracker;
    struct event_sink next;
    struct heap_inbox inbox;
    struct heap_accounts accounts;
    struct fault_filter faults;

    uint64_t start_time, last_publication, last_sweep, last_rows, last_forgetting;
    uint64_t samples_since_rows, refused_samples;
    uint64_t last_burst, recent_bytes;
    struct heap_totals totals;
};

static void add_sample(struct heap_reader *reader, struct heap_account *account,
                       const struct heap_message *message)
{
    const struct heap_record *record = &message->record;
    if (record->payload_size < HEAP_REGISTER_BYTES || !record->chance)
        return;
    const uint8_t *payload = inbox_record(&reader->inbox, message->offset + sizeof *record);
    const struct event event = {
        EVENT_SAMPLE,
        account->pid,
        record->tid,
        record->time,
        .sample = {.register_abi = REGISTERS_64,
                   .register_mask = HEAP_REGISTER_MASK,
                   .registers = (const uint64_t *)payload,
                   .stack = payload + HEAP_REGISTER_BYTES,
                   .stack_size = record->payload_size - HEAP_REGISTER_BYTES},
    };
    const struct unwound_stack stack = tracker_unwind(reader->tracker, &event);
    struct heap_site *site = ledger_site(account->ledger, &stack);
    reader->refused_samples += !site;
    reader->samples_since_rows++;
    reader->recent_bytes += record->payload_size;
    reader->accounts.rows.time = MAX(reader->accounts.rows.time, record->time);
    if (site && record->kind == HEAP_MAPPING)
        ledger_map(account->ledger, site, record->address, record->size);
    else if (site)
        ledger_allocate(account->ledger, site, record->address, record->size,
                        (double)MIN(record->chance, HEAP_CERTAIN) / (double)HEAP_CERTAIN);
}

static void add_code(struct heap_reader *reader, const struct heap_account *account,
                     const struct heap_message *message, const struct event_sink *sink)
{
    const struct heap_record *record = &message->record;
    AUTO_FREE char *text = xstrndup(inbox_record(&reader->inbox, message->offset + sizeof *record),
                                    record->payload_size);
    /* The last line may be cut. */
    char *last_line = strrchr(text, '\n') ?: text;
    *last_line = '\0';
    struct event event = {EVENT_MAP, account->pid, record->tid, record->time};
    for (char *rest = text; rest;) {
        event.map = (struct map_event){0};
        if (target_parse_mapping(strsep(&rest, "\n"), &event.map))
            sink->deliver(sink->context, &event);
    }
}

static void handle(struct heap_reader *reader, const struct heap_message *message,
                   const struct event_sink *sink)
{
    const struct heap_record *record = &message->record;
    if (record->kind == HEAP_PROCESS) {
        accounts_add_process(&reader->accounts, message);
        return;
    }
    struct heap_account *account = id_map_get(&reader->accounts.by_offset, record->process);
    if (record->kind == HEAP_THREAD) {
        if (account)
            accounts_add_thread(&reader->accounts, account, message);
        return;
    }
    if (account) {
        ledger_note_peak(account->ledger, record->peak);
        if (record->kind == HEAP_ALLOCATION || record->kind == HEAP_MAPPING)
            add_sample(reader, account, message);
        else if (record->kind == HEAP_FREE)
            ledger_free(account->ledger, record->address);
        else if (record->kind == HEAP_UNMAPPING)
            ledger_unmap(account->ledger, record->address, record->size);
        else
            add_code(reader, account, message, sink);
    }
    inbox_release(&reader->inbox, message->offset, record->units);
}

static bool is_due(uint64_t *last, uint64_t interval, uint64_t time)
{
    if (time < *last + interval)
        return false;
    *last = time;
    return true;
}

static uint64_t scale_by_time(uint64_t per_second, uint64_t time)
{
    return time / MILLISECOND * per_second / (SECOND / MILLISECOND);
}

static void drain(struct sample_source *source, uint64_t time, const struct event_sink *sink)
{
    struct heap_reader *reader = (struct heap_reader *)source;
    struct heap_accounts *accounts = &reader->accounts;
    struct heap_shared *shared = reader->inbox.shared;
    for (const struct heap_message *message; (message = inbox_take(&reader->inbox, time));)
        handle(reader, message, sink);

    uint64_t before = reader->last_publication;
    if (!is_due(&reader->last_publication, DRAIN_INTERVAL / 2, time))
        return;
    if (reader->recent_bytes > BURST_BYTES)
        reader->last_burst = time;
    reader->recent_bytes = 0;
    source->drain_interval =
        time - reader->last_burst < CALM_AFTER ? DRAIN_INTERVAL : CALM_DRAIN_INTERVAL;
    shared->resolution =
        FIRST_RESOLUTION + scale_by_time(RESOLUTION_PER_SECOND, time - reader->start_time);
    heap_shared_allow_samples(shared,
                              (int64_t)scale_by_time(PEAK_SAMPLES_PER_SECOND, time - before));
    accounts_publish(accounts);
    if (is_due(&reader->last_sweep, SWEEP_INTERVAL, time))
        accounts_sweep(accounts, time);
    if (is_due(&reader->last_forgetting, ROW_INTERVAL, time))
        accounts_forget_recent_peaks(accounts);
    bool is_full = accounts->budget.used > accounts->budget.limit / 2;
    if ((is_full || reader->samples_since_rows >= FEWEST_SAMPLES_FOR_ROWS) &&
        is_due(&reader->last_rows, is_full ? SWEEP_INTERVAL : ROW_INTERVAL, time)) {
        accounts_add_rows(accounts);
        reader->samples_since_rows = 0;
    }
}

static void watch(void *context, const struct event *event)
{
    struct heap_reader *reader = context;
    const char *library_path =
        event->kind == EVENT_MAP ? heap_files_library_path(reader->files, &event->map) : NULL;
    struct event marked = *event;
    if (library_path) {
        marked.map.path = library_path;
        marked.map.is_ours = true;
    }
    if (fault_filter_keeps(&reader->faults, &reader->accounts, &marked))
        reader->next.deliver(reader->next.context, &marked);
}

struct event_sink heap_reader_connect(struct heap_reader *reader, struct tracker *tracker,
                                      struct event_sink next)
{
    reader->tracker = tracker;
    reader->next = next;
    return (struct event_sink){watch, reader};
}

struct sample_source *heap_reader_source(struct heap_reader *reader)
{
    return &reader->source;
}

static metric_id add_metric(struct profile *profile, const char *name, const char *unit,
                            enum metric_role role)
{
    const struct metric metric = {profile_string(profile, name), profile_string(profile, unit),
                                  role, .count_is_known = true};
    return profile_metric(profile, &metric);
}

struct heap_reader *heap_reader_create(struct heap_files *files, const struct sampler *sampler,
                                       struct profile *profile, struct batch *batch)
{
    struct heap_reader *reader = xmalloc(sizeof *reader);
    uint64_t now = clock_now();
    bool is_ptrace = !strcmp(sampler->name, "ptrace");
    *reader = (struct heap_reader){
        .source = {.drain_interval = DRAIN_INTERVAL, .drain = drain},
        .files = files,
        .batch = batch,
        .inbox = {files->shared},
        .accounts = {&reader->inbox, {batch, .time = now}, {HEAP_LEDGERS_BUDGET}},
        .faults.samples_faults = !is_ptrace,
        .start_time = now,
        .last_publication = now,
        .last_rows = now,
        .last_burst = now,
    };
    metric_id *ids = reader->accounts.rows.ids;
    ids[HEAP_ALLOC_SPACE] = add_metric(profile, METRIC_NAME_ALLOC_SPACE, "bytes", METRIC_MEMORY);
    ids[HEAP_ALLOC_OBJECTS] =
        add_metric(profile, METRIC_NAME_ALLOC_OBJECTS, "count", METRIC_MEMORY);
    ids[HEAP_INUSE_SPACE] = add_metric(profile, METRIC_NAME_INUSE_SPACE, "bytes", METRIC_MEMORY);
    ids[HEAP_PEAK_SPACE] = add_metric(profile, METRIC_NAME_PEAK_SPACE, "bytes", METRIC_PEAK);
    if (reader->faults.samples_faults)
        reader->faults.metric =
            add_metric(profile, METRIC_NAME_RESIDENT_SPACE, "bytes", METRIC_MEMORY);
    files->shared->wants_code = is_ptrace;
    files->shared->resolution = FIRST_RESOLUTION;
    files->shared->excess_samples = -HEAP_MOST_UNUSED_SAMPLES;
    return reader;
}

void heap_reader_destroy(struct heap_reader *reader)
{
    if (!reader)
        return;
    reader->inbox.shared->is_closed = true;
    accounts_deinit(&reader->accounts);
    fault_filter_deinit(&reader->faults);
    free(reader->inbox.messages.items);
    free(reader);
}

static void note_unseen(const struct heap_reader *reader)
{
    static const char *const reasons[OBSTACLE_COUNT] = {
        [OBSTACLE_OTHER_LOADER] = "is static, 32-bit or not linked with glibc",
        [OBSTACLE_SANITIZER] = "runs under a sanitizer such as ASan",
        [OBSTACLE_PRIVILEGED] = "is setuid, setgid or has capabilities",
        [OBSTACLE_OUT_OF_REACH] = "is unreadable, or runs as another user or in a sandbox",
    };
    bool is_partial = reader->accounts.hiding_processes;
    for (size_t i = 0; i < OBSTACLE_COUNT; i++) {
        if (!reasons[i] || !reader->inbox.shared->obstacles[i])
            continue;
        batch_note(reader->batch,
                   "--memory stepped aside for a program that %s. Its allocations, and those of "
                   "its children, are not counted.",
                   reasons[i]);
        is_partial = true;
    }
    if (reader->accounts.hiding_processes)
        batch_note(reader->batch, "A program has an allocator of its own, whose allocations "
                                  "--memory cannot count.");
    if (reader->faults.kept_samples)
        batch_note(reader->batch,
                   "Where allocations are not counted, " METRIC_NAME_RESIDENT_SPACE
                   " shows which stacks made resident memory grow, from page faults. It does not "
                   "show what was freed.");
    else if (is_partial && !reader->faults.samples_faults)
        batch_note(reader->batch, "With perf events, --memory would show such a program's page "
                                  "faults instead; the ptrace sampler cannot.");
}

void heap_reader_finish(struct heap_reader *reader)
{
    const struct heap_shared *shared = reader->inbox.shared;
    reader->inbox.shared->is_closed = true;
    reader->totals = accounts_finish(&reader->accounts);
    note_unseen(reader);
    uint64_t dropped = shared->lost_records + reader->refused_samples + shared->unwatched.calls;
    if (dropped)
        batch_note(reader->batch,
                   "%s records of allocations were dropped because the recorder had no room for "
                   "them. The calls and bytes are still exact, but their stacks are less so.",
                   format_count(dropped).text);
    else if (shared->most_pressure >= NOTABLE_PRESSURE)
        batch_note(reader->batch,
                   "The recorder fell behind, so allocations were sampled less often "
                   "for a while. The totals are exact, but shares may be rough.");
    if (reader->inbox.was_damaged)
        batch_note(reader->batch, "The command overwrote the memory that it shares with flame, so "
                                  "the figures of --memory may be wrong.");
}

void heap_reader_describe(const struct heap_reader *reader, struct profile *profile)
{
    const struct heap_accounts *accounts = &reader->accounts;
    if (!accounts->rows.added[HEAP_ALLOC_OBJECTS] &&
        accounts->processes == accounts->hiding_processes)
        return;
    profile_set_fact(profile, FACT_ALLOCATIONS, reader->totals.calls);
    profile_set_fact(profile, FACT_ALLOCATED_BYTES, reader->totals.bytes);
    profile_set_fact(profile, FACT_MAPPED_BYTES, reader->inbox.shared->mapped.bytes);
    profile_set_fact(profile, FACT_PEAK_HEAP, accounts->rows.added[HEAP_PEAK_SPACE]);
}
