#include "record/recorder.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "heap/reader.h"
#include "profile/weighing.h"
#include "record/descriptors.h"
#include "record/dispatcher.h"
#include "record/job_control.h"
#include "record/launch.h"
#include "record/select_sampler.h"
#include "record/sources.h"
#include "record/task_snapshot.h"
#include "record/usage_monitor.h"
#include "record/writer_thread.h"
#include "sample/host.h"
#include "track/tracker.h"

/* It starts short, so that a brief command's names are looked up while it still runs. */
#define FIRST_HANDOVER_INTERVAL (10 * MILLISECOND)
#define HANDOVER_INTERVAL (200 * MILLISECOND)
#define LONGEST_FINAL_NAMING (120 * SECOND)
#define HURRIED_FINAL_NAMING SECOND

enum { HANDOVER_BYTES = 1 << 20, LONGEST_THREAD_NAME = 15 };

struct recorder {
    const struct record_options *options;
    struct control *control;
    int release_fd, child_signals;

    struct heap_files *heap_files; /* these two are null without --memory */
    struct heap_reader *heap;
    struct sampler_options sampler_options;
    struct sampler *sampler;
    struct sources *sources;
    struct sampler_usage usage; /* once it has stopped */
    struct image_set *images;
    struct dispatcher *dispatcher;
    struct batch batch;

    struct profile profile;
    struct collector collector;
    struct stream_writer *writer;
    struct writer_thread *writer_thread;

    struct job_control job_control;
    struct usage_monitor *monitor;
    bool command_ended;
    int status;
    struct rusage command_usage;
};

static void recorder_deinit(struct recorder *recorder)
{
    usage_monitor_destroy(recorder->monitor);
    heap_reader_destroy(recorder->heap);
    heap_files_destroy(recorder->heap_files);
    dispatcher_destroy(recorder->dispatcher);
    writer_thread_stop(recorder->writer_thread);
    batch_deinit(&recorder->batch);
    stream_writer_destroy(recorder->writer);
    if (recorder->collector.namer)
        namer_destroy(recorder->collector.namer);
    profile_deinit(&recorder->profile);
    image_set_destroy(recorder->images);
    sources_destroy(recorder->sources);
    if (recorder->sampler)
        recorder->sampler->operations->destroy(recorder->sampler);
    close_descriptor(&recorder->release_fd);
    close_descriptor(&recorder->child_signals);
}

/* After the command's fork, so that it keeps the caller's limits. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static char *default_name(const struct record_options *options)
{
    if (options->sampler.all_cpus)
        return xstrdup("all CPUs");
    return sampler_options_attach(&options->sampler) ? xstrdup("running processes")
                                                     : launch_public_name(options->command[0]);
}

static void describe_recording(struct recorder *recorder)
{
    const struct record_options *options = recorder->options;
    const struct sampler *sampler = recorder->sampler;
    struct profile *profile = &recorder->profile;
    AUTO_FREE char *cpu_model = host_cpu_model();
    if (cpu_model)
        profile_set_text_fact(profile, FACT_CPU_MODEL, cpu_model);
    AUTO_FREE char *name = default_name(options);
    profile_set_text_fact(profile, FACT_NAME, options->name ?: path_base_name(name));
    profile_set_text_fact(profile, FACT_SAMPLER, sampler->name);
    profile_set_text_fact(profile, FACT_ARCHITECTURE, HOST_ARCHITECTURE);
    profile_set_fact(profile, FACT_START_TIME, clock_read(CLOCK_REALTIME));
    profile_set_fact(profile, FACT_FREQUENCY, sampler->frequency);
    const enum fact_id zeroes[] = {FACT_FINISHED, FACT_LOST, FACT_LOST_WAITS, FACT_TRUNCATED,
                                   FACT_JOINED};
    for (size_t i = 0; i < LENGTH_OF(zeroes); i++)
        profile_set_fact(profile, zeroes[i], 0);
}

static struct error *open_child_signals(struct recorder *recorder)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    recorder->child_signals = signalfd(-1, &child, SFD_CLOEXEC | SFD_NONBLOCK);
    if (recorder->child_signals < 0)
        return error_remedy(error_system(errno, "cannot watch the command"), "raise 'ulimit -n'");
    return NULL;
}

static struct error *prepare(struct recorder *recorder)
{
    const struct record_options *options = recorder->options;
    raise_descriptor_limit();
    TRY(open_child_signals(recorder));
    recorder->sampler_options = options->sampler;
    recorder->sampler_options.resident_memory = recorder->heap_files;
    TRY(select_sampler(&recorder->sampler_options, options->python, recorder->control->command,
                       &recorder->sampler));

    profile_init(&recorder->profile);
    recorder->sources = sources_create(recorder->sampler, &recorder->profile);
    if (recorder->heap_files) {
        recorder->heap = heap_reader_create(recorder->heap_files, recorder->sampler,
                                            &recorder->profile, &recorder->batch);
        sources_add(recorder->sources, heap_reader_source(recorder->heap), &recorder->profile);
    }
    describe_recording(recorder);
    recorder->writer = stream_writer_create(options->profile_path, options->max_size);
    struct error *failure = stream_writer_flush(recorder->writer, &recorder->profile);
    recorder->control->profile_written = !failure;
    error_destroy(failure); /* a full disk may have room by the end, or another place will */

    const struct naming_options naming = {
        .symbol_directory = options->symbol_directory,
        .skip_user = options->no_dump_symbols,
        .skip_kernel = options->no_dump_kernel_symbols,
        .live = true,
        .kallsyms_fd = recorder->sampler->kallsyms_fd,
        .runtimes = {options->jit, options->python,
                     .attached = options->sampler.processes.count ||
                                 options->sampler.threads.count || !options->command},
    };
    recorder->images = image_set_create(&(struct image_options){true, options->symbol_directory});
    recorder->collector =
        (struct collector){&recorder->profile, namer_create(&naming, &recorder->profile),
                           clock_now(), recorder->writer};
    recorder->dispatcher = dispatcher_create(options, recorder->images, &recorder->batch,
                                             recorder->collector.start_time);
    return writer_thread_start(&recorder->collector, recorder->writer, &recorder->writer_thread);
}

static void announce_start(int fd)
{
    if (fd < 0)
        return;
    log_error(file_write_all(fd, "to --start-profiling-fd", "STARTED", strlen("STARTED")));
    if (fd > STDERR_FILENO)
        close(fd);
}

static bool is_orphaned(const struct recorder *recorder)
{
    return getppid() != recorder->control->supervisor;
}

static bool is_over(struct recorder *recorder)
{
    struct control *control = recorder->control;
    struct signalfd_siginfo wakeup;
    bool has_news = read(recorder->child_signals, &wakeup, sizeof wakeup) > 0;
    job_control_follow(&recorder->job_control, control, has_news,
                       recorder->sampler && recorder->sampler->tracer);
    if (has_news && control->command)
        recorder->command_ended =
            launch_has_ended(control->command, &recorder->status, &recorder->command_usage);
    if (is_orphaned(recorder) || control->should_finish)
        return true;
    if (control->command)
        return recorder->command_ended;
    return control->stop_signal || control->timed_out || recorder->sampler->targets_ended;
}

/* Sampling begins inside its exec, a little before the kernel reports its name. */
static void name_command(const struct recorder *recorder, const struct event_sink *sink)
{
    uint32_t pid = (uint32_t)recorder->control->command;
    if (!recorder->options->command)
        return;
    AUTO_FREE char *program = launch_public_name(recorder->options->command[0]);
    AUTO_FREE char *name = xstrndup(path_base_name(program), LONGEST_THREAD_NAME);
    sink->deliver(sink->context, &(struct event){EVENT_NAME, pid, pid, .name = name});
}

static void sample(struct recorder *recorder)
{
    struct exit_watcher watcher = {&recorder->control->recent_exits,
                                   dispatcher_sink(recorder->dispatcher)};
    struct event_sink sink = exit_watcher_sink(&watcher);
    if (recorder->heap)
        sink = heap_reader_connect(recorder->heap, dispatcher_tracker(recorder->dispatcher), sink);
    name_command(recorder, &sink);
    uint64_t now = clock_now();
    uint64_t end = recorder->options->duration ? now + recorder->options->duration : NEVER;
    uint64_t interval = FIRST_HANDOVER_INTERVAL;
    uint64_t next_handover = now + interval;
    do {
        uint64_t due = now + dispatcher_poll_timeout(recorder->dispatcher);
        uint64_t deadline = MIN(due, MIN(next_handover, end));
        uint64_t drained_to = now;
        sources_poll(recorder->sources, recorder->child_signals, deadline, &sink);
        dispatcher_advance(recorder->dispatcher, drained_to);
        now = clock_now();
        if (now >= next_handover || batch_size(&recorder->batch) >= HANDOVER_BYTES) {
            writer_thread_offer(recorder->writer_thread, &recorder->batch);
            interval = MIN(2 * interval, HANDOVER_INTERVAL);
            next_handover = now + interval;
        }
    } while (!is_over(recorder) && now < end);
    recorder->usage = sources_stop(recorder->sources, &sink);
    if (recorder->heap)
        heap_reader_finish(recorder->heap);
}

static void await_command(struct recorder *recorder)
{
    while (recorder->control->command && !is_over(recorder))
        poll(&(struct pollfd){recorder->child_signals, POLLIN}, 1,
             JOB_CONTROL_INTERVAL_MILLISECONDS);
}

static void read_usage(struct recorder *recorder, uint64_t end_time)
{
    recorder->control->usage = usage_monitor_finish(
        recorder->monitor, end_time, recorder->command_ended ? &recorder->command_usage : NULL,
        recorder->usage.cpu_time);
}

static void describe_ending(struct recorder *recorder, uint64_t end_time)
{
    const struct record_options *options = recorder->options;
    struct profile *profile = &recorder->profile;
    const struct usage *usage = &recorder->control->usage;
    uint64_t cpu_time = recorder->usage.cpu_time;
    /* The sampler misses what it could not follow, and rusage what the command did not wait for. */
    if (!sampler_options_attach(&options->sampler) && !options->duration)
        cpu_time = MAX(cpu_time, usage->cpu);
    profile_set_fact(profile, FACT_COMMAND_CPU_TIME, cpu_time);
    profile_set_fact(profile, FACT_WALL_TIME, end_time - recorder->collector.start_time);
    profile_set_fact(profile, FACT_RECORDER_CPU_TIME, clock_read(CLOCK_PROCESS_CPUTIME_ID));
    if (usage->peak_memory)
        profile_set_fact(profile, FACT_PEAK_MEMORY, usage->peak_memory);
    if (recorder->heap)
        heap_reader_describe(recorder->heap, profile);
    if (usage->knows_waiting) {
        profile_set_fact(profile, FACT_CPU_WAIT_TIME, usage->cpu_wait);
        profile_set_fact(profile, FACT_BLOCKED_TIME, usage->blocked);
    }
    if (!recorder->sampler->sees_kernel)
        profile_set_fact(profile, FACT_UNSEEN_KERNEL_TIME, recorder->usage.unsampled_time);
    if (recorder->command_ended)
        profile_set_fact(profile, FACT_EXIT_STATUS,
                         recorder->control->timed_out ? STATUS_TIMED_OUT
                                                      : (uint64_t)recorder->status);
    profile_set_fact(profile, FACT_FINISHED, recorder->command_ended || !is_orphaned(recorder));
}

/* A cancelled job has only seconds. What stays unnamed is named when the file is read. */
static void name_the_rest(struct recorder *recorder)
{
    struct namer *namer = recorder->collector.namer;
    uint64_t deadline = clock_now() + LONGEST_FINAL_NAMING;
    while (!recorder->control->stop_signal && clock_now() < deadline &&
           !namer_name_pending(namer, clock_now() + NAMING_SLICE))
        ;
    namer_finish(namer, clock_now() + HURRIED_FINAL_NAMING);
}

/* When the profile's own place has gone or is full. */
static struct error *rescue(struct recorder *recorder, struct error *cause)
{
    const char *folders[] = {file_temporary_directory(), "/dev/shm"};
    for (size_t i = 0; i < LENGTH_OF(folders); i++) {
        AUTO_FREE char *path = xasprintf("%s/rescued-%d.flame", folders[i], getpid());
        struct stream_writer *writer = stream_writer_create(path, recorder->options->max_size);
        struct error *error = stream_writer_finish(writer, &recorder->profile);
        stream_writer_destroy(writer);
        if (!error) {
            recorder->control->profile_written = true;
            snprintf(recorder->control->rescued_path, PATH_MAX, "%s", path);
            return error_remedy(cause, "the recording is in %s", path);
        }
        error_destroy(error);
    }
    return cause;
}

static struct error *finish(struct recorder *recorder)
{
    uint64_t end_time = clock_now();
    read_usage(recorder, end_time);
    while (!dispatcher_finish(recorder->dispatcher, end_time)) {
        if (recorder->control->stop_signal)
            dispatcher_hurry(recorder->dispatcher);
        writer_thread_offer(recorder->writer_thread, &recorder->batch);
    }
    writer_thread_offer(recorder->writer_thread, &recorder->batch);
    /* With --duration the command runs on, and its status is part of the profile. */
    await_command(recorder);
    writer_thread_stop(TAKE(recorder->writer_thread));
    collector_add(&recorder->collector, &recorder->batch);
    name_the_rest(recorder);
    describe_ending(recorder, end_time);
    if (recorder->profile.default_weight == WEIGH_BY_COUNT)
        profile_choose_default_event(&recorder->profile);
    struct error *error = stream_writer_finish(recorder->writer, &recorder->profile);
    if (error)
        return rescue(recorder, error);
    recorder->control->profile_written = true;
    return NULL;
}

/* A machine that is short of something must not cost the job its command. */
static bool is_shortage(const struct error *error)
{
    int code = error->system_code;
    return code == EMFILE || code == ENFILE || code == ENOMEM || code == EAGAIN;
}

static void start_run(struct recorder *recorder)
{
    announce_start(recorder->options->start_fd);
    descriptors_release(recorder->options);
    recorder->monitor = usage_monitor_start(recorder->options, recorder->control,
                                            recorder->sampler ? recorder->sampler->tracer : 0);
    close_descriptor(&recorder->release_fd);
}

/* The time that it takes us to get a CPU and see the end is not the command's. */
static uint64_t await_end_time(struct recorder *recorder)
{
    uint64_t end_time = clock_now();
    while (!is_over(recorder)) {
        uint64_t delay = task_snapshot_own_thread(gettid()).delay;
        uint64_t asleep_since = clock_now();
        poll(&(struct pollfd){recorder->child_signals, POLLIN}, 1,
             JOB_CONTROL_INTERVAL_MILLISECONDS);
        delay = task_snapshot_own_thread(gettid()).delay - delay;
        end_time = MAX(clock_now() - delay, asleep_since);
    }
    return end_time;
}

static struct error *measure(struct recorder *recorder)
{
    TRY(launch_hold(recorder->options, NULL, recorder->control, &recorder->release_fd));
    TRY(open_child_signals(recorder));
    host_shorten_time_slice();
    start_run(recorder);
    read_usage(recorder, await_end_time(recorder));
    return NULL;
}

static void create_heap_files(struct recorder *recorder)
{
    struct error *error = heap_files_create(&recorder->heap_files);
    if (error)
        batch_note(&recorder->batch, "--memory recorded nothing: %s.", error->message);
    error_destroy(error);
}

static struct error *record(struct recorder *recorder)
{
    const struct record_options *options = recorder->options;
    if (options->memory)
        create_heap_files(recorder);
    if (options->command)
        TRY(launch_hold(options, recorder->heap_files, recorder->control, &recorder->release_fd));
    struct error *error = prepare(recorder);
    if (error) {
        if (!options->run_unsampled && !is_shortage(error))
            launch_cancel(recorder->release_fd);
        return error;
    }
    host_raise_priority(gettid());
    start_run(recorder);
    if (!options->command)
        control_start(recorder->control, options);
    sample(recorder);
    return finish(recorder);
}

void recorder_run(const struct record_options *options, struct control *control)
{
    prctl(PR_SET_PDEATHSIG, SIGCHLD);
    struct recorder recorder = {options, control, .release_fd = -1, .child_signals = -1};
    struct error *error = options->only_measure ? measure(&recorder) : record(&recorder);
    if (error)
        snprintf(control->error, sizeof control->error, "%s", error->message);
    error_destroy(error);
    control->ended_in_order = true;
    recorder_deinit(&recorder);
}
