/* With a number of trials: the rates at which `flame trend` finds what is there, and what is not.
 * With a file's name after it: writes a record of that many commits, of 100 benchmarks. */
#include "../unit/simulated_history.h"
#include "base/file.h"
#include "base/log.h"
#include "history/stored.h"

static int write_record(size_t commits, const char *path)
{
    AUTO_HISTORY history = {0};
    history_init(&history);
    uint64_t seed = 1;
    simulate_history(&(struct scenario){commits, 100, 0.05, .step = 0.2}, &seed, &history);
    AUTO_BUFFER record = {0};
    return history_encode(&history, &record) ||
           log_error(file_replace(path, record.data, record.size, NULL));
}

static void print_rates(const char *title, struct scenario scenario, size_t trials)
{
    static const char *const tails[] = {"normal", "heavy tails", "outliers", "slow spells"};
    for (scenario.tails = 0; scenario.tails < LENGTH_OF(tails); scenario.tails++) {
        const struct rates rates = simulate_rates(&scenario, trials);
        printf("%-38s %-12s %6.1f %8.1f %10.1f %6.1f %6.1f\n", title, tails[scenario.tails],
               100 * rates.found, 100 * rates.covered, 100 * rates.false_steps, 100 * rates.drifts,
               100 * rates.split);
    }
}

int main(int argc, char **argv)
{
    size_t count = argc > 1 ? strtoul(argv[1], NULL, 10) : 2000;
    if (argc > 2)
        return write_record(count, argv[2]);
    printf("%-51s  found  covered false step  drift  split\n", "% of histories");
    print_rates("+5%, noise 2%, two models", (struct scenario){100, 1, 0.02, .step = 0.05}, count);
    print_rates("+5%, noise 2%, model replaced",
                (struct scenario){100, 1, 0.02, .runners = RUNNERS_REPLACED, .step = 0.05}, count);
    print_rates("+5%, noise 2%, one of 20 series", (struct scenario){100, 20, 0.02, .step = 0.05},
                count / 4);
    print_rates("+5%, noise 2%, all of 3 series",
                (struct scenario){100, 3, 0.02, .step = 0.05, .followers = 2}, count);
    print_rates("+5%, noise 2%, all of 10 series",
                (struct scenario){100, 10, 0.02, .step = 0.05, .followers = 9}, count / 4);
    print_rates("+5%, noise 2%, another 4 commits on",
                (struct scenario){100, 2, 0.02, .step = 0.05, .followers = 1, .delay = 4}, count);
    print_rates("+30%, noise 2%", (struct scenario){100, 1, 0.02, .step = 0.3}, count);
    print_rates("+5%, noise 5%", (struct scenario){100, 1, 0.05, .step = 0.05}, count);
    print_rates("no change, two models", (struct scenario){100, 1, 0.02}, count);
    print_rates("no change, model replaced",
                (struct scenario){100, 1, 0.02, .runners = RUNNERS_REPLACED}, count);
    print_rates("no change, noise 5%, 20 series", (struct scenario){100, 20, 0.05}, count / 4);
    print_rates("no change, 12 commits", (struct scenario){12, 1, 0.05}, count);
    print_rates("no change, 30 commits", (struct scenario){30, 1, 0.05}, count);
    print_rates("no change, 1,000 commits", (struct scenario){1000, 1, 0.05}, count / 4);
    print_rates("0.2% a commit, noise 2%", (struct scenario){100, 1, 0.02, .drift = 0.002}, count);
    print_rates("0.2% a commit, noise 5%", (struct scenario){100, 1, 0.05, .drift = 0.002}, count);
    return 0;
}
