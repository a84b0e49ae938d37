#include "pairing/pairing.h"

#include "base/clock.h"
#include "base/log.h"
#include "pairing/choice.h"
#include "pairing/pairs.h"
#include "pairing/progress.h"

#define DEFAULT_BUDGET (120 * SECOND)
#define LEAST_TELLING_CPU_TIME (200 * MILLISECOND)

enum {
    /* Comparing the runs so far takes time. After a comparison that took 0.1 s, timed pairs run for
     * 0.5 s before the next one. */
    WORK_PER_COMPARISON = 5,
    /* The end of the budget is kept for pairs that find the cause or confirm a failed gate: time
     * for four pairs, but at most a third of the budget. */
    RESERVED_PAIRS = 4,
    RESERVED_PART = 3,
    /* If a repetition takes under a quarter of the first run's CPU time, it is taken to have
     * skipped the work, as a second `make` does. */
    SKIPPED_WORK_FACTOR = 4,
};

struct session {
    const struct pairing_options *options;
    struct pairing_result *result;
    struct pair_runner runner;
    char *alone_paths[SIDES];

    enum pairing pairing;
    struct buffer choice, remarks; /* sentences */
    bool is_over;
    bool sampled_off_cpu;

    uint64_t budget, deadline;
    uint64_t pair_time; /* how long the last pair took */
    uint64_t next_comparison;
    struct estimate estimate; /* from the last comparison */
    bool has_estimate;
};

static void session_deinit(struct session *session)
{
    pair_runner_deinit(&session->runner);
    for (enum side side = BASE; side < SIDES; side++)
        free(session->alone_paths[side]);
    buffer_deinit(&session->choice);
    buffer_deinit(&session->remarks);
}

static void forget_paths(struct pairing_result *result)
{
    for (enum side side = BASE; side < SIDES; side++) {
        array_for_each (path, &result->paths[side])
            free(*path);
        result->paths[side].count = 0;
    }
}

void pairing_result_deinit(struct pairing_result *result)
{
    forget_paths(result);
    for (enum side side = BASE; side < SIDES; side++)
        free(result->paths[side].items);
    free(result->shown_path);
    free(result->not_compared);
    free(result->choice);
    timings_deinit(&result->timings);
}

char *pairing_shown_path(const char *folder)
{
    return side_run_recording_path(folder, HEAD, 0);
}

struct error *pairing_load_evidence(const struct pairing_options *options,
                                    const struct pairing_result *result, profile_parts *profiles,
                                    struct evidence *evidence)
{
    for (enum side side = BASE; side < SIDES; side++) {
        array_for_each (path, &result->paths[side]) {
            array_push(profiles, {0});
            TRY(options->load(options->context, *path, &profiles->items[profiles->count - 1]));
        }
    }
    size_t base_count = result->paths[BASE].count;
    *evidence = (struct evidence){
        {{profiles->items, base_count}, {profiles->items + base_count, result->paths[HEAD].count}},
        &result->timings};
    return NULL;
}

static void start_from_runs_alone(struct session *session)
{
    struct pairing_result *result = session->result;
    timings_deinit(&result->timings);
    result->timings = (struct timings){0};
    forget_paths(result);
    for (enum side side = BASE; side < SIDES; side++)
        array_push(&result->paths[side], xstrdup(session->alone_paths[side]));
    session->has_estimate = false;
}

static size_t count_timed(const struct session *session, enum pairing pairing)
{
    const struct timings *timings = &session->result->timings;
    return pairing == PAIRING_TOGETHER ? timings->together.count : timings->turns.count;
}

static struct step plan_within_budget(const struct session *session,
                                      const struct evidence *evidence,
                                      const struct comparison *comparison)
{
    uint64_t end_of_pair = clock_now() + session->pair_time;
    struct plan_options plan = {session->pairing, session->options->repeat,
                                end_of_pair > session->deadline, &session->options->gate};
    size_t count = count_timed(session, session->pairing);
    struct step step = plan_next_step(evidence, comparison, &plan);
    uint64_t reserve = MIN(RESERVED_PAIRS * session->pair_time, session->budget / RESERVED_PART);
    if (step.is_required || !count || end_of_pair + reserve <= session->deadline)
        return step;
    /* More samples would only name the cause more exactly. It matters more that a gate does not
     * fail on the evidence of a single pair in turns. */
    if (step.kind == STEP_SAMPLED_PAIR && session->pairing == PAIRING_TOGETHER &&
        gate_fails(plan.gate, comparison) && count_timed(session, PAIRING_TURNS) < RESERVED_PAIRS)
        return (struct step){STEP_CONFIRMING_PAIR, PAIRING_TURNS};
    if (step.kind != STEP_TIMED_PAIR)
        return step;
    /* The rest of the budget goes to what would follow the timed pairs, if anything would. */
    plan.repeat = count;
    struct step following = plan_next_step(evidence, comparison, &plan);
    return following.kind == STEP_DONE ? step : following;
}

/* The profiles are read anew and freed each time, because memory that we hold when a command is
 * forked counts in that command's peak. */
static struct error *compare_and_plan(struct session *session, struct step *step)
{
    const struct pairing_options *options = session->options;
    uint64_t start = clock_now();
    AUTO_PROFILE_PARTS profiles = {0};
    struct evidence evidence;
    TRY(pairing_load_evidence(options, session->result, &profiles, &evidence));
    AUTO_COMPARISON comparison = {0};
    TRY(compare_evidence(&evidence, &options->compare, &comparison));
    if (!session->pairing) {
        const struct usage *usage = session->runner.alone;
        const struct runs_alone alone = {
            {usage[BASE], usage[HEAD]},
            {evidence.profiles[BASE].items, evidence.profiles[HEAD].items},
            comparison.timed,
            options->results,
        };
        const char *sampler = profile_text_fact(alone.profiles[HEAD], FACT_SAMPLER);
        session->runner.is_traced = sampler && !strcmp(sampler, "ptrace");
        session->pairing = pairing_choose(options->pairing, &alone, &session->choice);
    }
    session->estimate = *comparison_decisive(&comparison);
    session->has_estimate = comparison.pairs;
    *step = plan_within_budget(session, &evidence, &comparison);
    uint64_t now = clock_now();
    session->next_comparison = now + WORK_PER_COMPARISON * (now - start);
    return NULL;
}

static bool can_repeat_without_comparing(const struct session *session, const struct step *step)
{
    uint64_t now = clock_now();
    if (step->kind != STEP_TIMED_PAIR || step->pairing != session->pairing)
        return false;
    if (session->options->repeat)
        return count_timed(session, step->pairing) < session->options->repeat &&
               (now < session->next_comparison || !progress_is_wanted());
    return now < session->next_comparison && now + session->pair_time < session->deadline;
}

static void fall_back_to_turns(struct session *session, const char *reason)
{
    start_from_runs_alone(session);
    session->pairing = PAIRING_TURNS;
    session->choice.size = session->remarks.size = 0;
    buffer_printf(&session->choice, "Base and head ran in turns, because %s.", reason);
}

static void take_failure(struct session *session, const struct step *step, enum side side,
                         const struct side_run *run, const char *failure)
{
    const struct pairing_options *options = session->options;
    bool passed_time_limit = run->job.result.timed_out && options->record.timeout;
    bool was_together = step->pairing == PAIRING_TOGETHER;
    AUTO_FREE char *reason = xasprintf("%s %s when it ran %s", side_name(side), failure,
                                       was_together ? "beside the other" : "again");
    progress_clear();
    log_note("%s%s", reason, *run->job.tail ? "; its output ended with:" : "");
    job_log_tail(&run->job);
    if (was_together && !options->pairing && !passed_time_limit && run->job.result.status) {
        fall_back_to_turns(session, reason);
        return;
    }
    session->is_over = true;
    buffer_printf(&session->remarks, " The pairs ended early, because %s.", reason);
    if (was_together && !passed_time_limit && run->job.result.status)
        buffer_printf(&session->remarks, " Try %s.",
                      options->compare.in_action ? "'pairing: turns'" : "--pairing turns");
}

static void remark_on_skipped_work(struct session *session, const struct timed_pair *pair)
{
    for (enum side side = BASE; side < SIDES; side++) {
        double first = (double)session->runner.alone[side].cpu;
        if (first > SKIPPED_WORK_FACTOR * pair->sides[side].cpu + LEAST_TELLING_CPU_TIME)
            buffer_printf(&session->remarks,
                          " When repeated, %s did far less than in its first run: it may keep its "
                          "results, or read its standard input.",
                          side_name(side));
    }
}

static void take_timed_pair(struct session *session, const struct step *step,
                            const struct side_run runs[SIDES])
{
    struct timings *timings = &session->result->timings;
    const struct timed_pair pair = {{side_run_cost(&runs[BASE]), side_run_cost(&runs[HEAD])}};
    if (!timings->together.count && !timings->turns.count)
        remark_on_skipped_work(session, &pair);
    if (step->pairing == PAIRING_TURNS)
        array_push(&timings->turns, pair);
    else if (!session->options->pairing && !timings->together.count &&
             waited_for_each_other(session->runner.alone, &pair))
        fall_back_to_turns(session, "side by side one waits for the other");
    else
        array_push(&timings->together, pair);
}

static bool continues_sampled_pairs(const struct session *session, const struct step *step)
{
    return session->result->timings.sampled == step->pairing &&
           session->sampled_off_cpu == step->off_cpu;
}

static void take_sampled_pair(struct session *session, const struct step *step,
                              struct side_run runs[SIDES])
{
    struct pairing_result *result = session->result;
    if (!continues_sampled_pairs(session, step))
        forget_paths(result);
    result->timings.sampled = step->pairing;
    session->sampled_off_cpu = step->off_cpu;
    for (enum side side = BASE; side < SIDES; side++)
        array_push(&result->paths[side], TAKE(runs[side].path));
}

static void take_pair(struct session *session, const struct step *step, struct side_run runs[SIDES])
{
    for (enum side side = BASE; side < SIDES; side++) {
        AUTO_FREE char *failure = side_run_failure(&runs[side]);
        if (failure) {
            take_failure(session, step, side, &runs[side], failure);
            return;
        }
    }
    if (step->kind == STEP_SAMPLED_PAIR)
        take_sampled_pair(session, step, runs);
    else
        take_timed_pair(session, step, runs);
}

static struct error *run_step(struct session *session, const struct step *step)
{
    size_t index = count_timed(session, step->pairing);
    if (step->kind == STEP_SAMPLED_PAIR)
        index = continues_sampled_pairs(session, step) ? session->result->paths[HEAD].count : 0;
    progress_show(step, index + 1, session->has_estimate ? &session->estimate : NULL);
    uint64_t start = clock_now();
    struct side_run runs[SIDES];
    struct error *error = run_pair(&session->runner, step, index, runs);
    session->pair_time = clock_now() - start;
    if (!error && !session->runner.signal)
        take_pair(session, step, runs);
    for (enum side side = BASE; side < SIDES; side++)
        side_run_deinit(&runs[side]);
    return error;
}

static struct error *run_pairs(struct session *session)
{
    start_from_runs_alone(session);
    session->budget = session->options->budget ?: DEFAULT_BUDGET;
    session->deadline = clock_now() + session->budget;
    session->pair_time = session->runner.alone[BASE].elapsed + session->runner.alone[HEAD].elapsed;
    struct step step = {STEP_DONE};
    while (!session->is_over && !session->runner.signal) {
        if (!can_repeat_without_comparing(session, &step))
            TRY(compare_and_plan(session, &step));
        if (step.kind == STEP_DONE)
            return NULL;
        TRY(run_step(session, &step));
    }
    if (session->runner.signal)
        buffer_append_text(&session->remarks, " The pairs ended early, because of a signal.");
    return NULL;
}

static struct error *run_head_alone(struct session *session)
{
    const struct pairing_options *options = session->options;
    struct pairing_result *result = session->result;
    AUTO(side_run_deinit) struct side_run run;
    TRY(run_alone(&session->runner, HEAD, &run));
    result->head = run.job.result;
    result->head.signal = session->runner.signal;
    if (session->runner.signal && !result->head.command_ran)
        result->head.status = STATUS_SIGNAL_BASE + session->runner.signal;
    if (run.path) {
        result->shown_path = xstrdup(run.path);
        session->alone_paths[HEAD] = xstrdup(run.path);
    }
    if (options->on_shown_run)
        options->on_shown_run(options->context, run.path, &result->head);
    AUTO_FREE char *failure = side_run_failure(&run);
    if (failure && !session->runner.signal)
        result->not_compared = xasprintf("Head %s, so it was not compared.", failure);
    result->lacks_results = run.results_error;
    if (run.results_error)
        return TAKE(run.results_error);
    return *run.job.failure ? error_new("%s", run.job.failure) : NULL;
}

static struct error *run_base_alone(struct session *session)
{
    AUTO(side_run_deinit) struct side_run run = {0};
    if (session->options->sides[BASE].command)
        TRY(run_alone(&session->runner, BASE, &run));
    AUTO_FREE char *failure = side_run_failure(&run);
    if (session->runner.signal)
        return NULL;
    if (failure || !run.path)
        session->result->not_compared =
            xasprintf("The base %s, so there is nothing to compare with.", failure ?: "cannot run");
    else
        session->alone_paths[BASE] = TAKE(run.path);
    return NULL;
}

static struct error *run_all(struct session *session)
{
    struct pairing_result *result = session->result;
    TRY(run_head_alone(session));
    if (!result->not_compared && !session->runner.signal)
        TRY(run_base_alone(session));
    if (result->not_compared)
        return NULL;
    if (!session->alone_paths[BASE]) {
        result->not_compared = xstrdup("A signal ended the run before there was a base to compare "
                                       "with.");
        return NULL;
    }
    struct error *error = run_pairs(session);
    progress_clear();
    result->choice =
        xasprintf("%s%s", buffer_text(&session->choice), buffer_text(&session->remarks));
    return error;
}

struct error *pairing_run(const struct pairing_options *options, struct pairing_result *result)
{
    AUTO(session_deinit) struct session session = {options, result};
    pair_runner_init(&session.runner, options);
    struct error *error = run_all(&session);
    result->signal = session.runner.signal ?: signals_take_stop_request();
    if (error && !result->not_compared)
        result->not_compared = xstrdup("The comparison could not be made.");
    return error;
}
