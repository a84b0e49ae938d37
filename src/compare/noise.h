/* How much a part of a profile varies between runs of equal code, and the one test that is made of
 * any part: did it grow more than the machine explains?
 *
 * The model is an overdispersed Poisson one. The variance of a weight W is W × (s + d × T), where s
 * is what one sample weighs, T is the whole run, and d is the dispersion. The first term is the
 * chance in sampling. The second is the machine's: neighbours slow some code and not the rest, so a
 * run counts as no more than 1/d independent samples, however long it is. */
#ifndef FLAME_COMPARE_NOISE_H
#define FLAME_COMPARE_NOISE_H

#include "compare/function_sums.h"

/* A change is beyond chance from this many standard errors. It allows for testing every function.
 */
#define PROVEN_ERRORS 3.5

/* How long unchanged code takes in head, against base, with the variance of its logarithm. */
struct machine_factor {
    double value, variance;
};

/* The variance of a factor of which nothing is known. */
#define ANY_MACHINE_VARIANCE 1e6

/* Where the change of the whole is known: what else the `sampled` totals differ by. Even an exact
 * change leaves the factor's logarithm uncertain by `least_deviation`. */
struct machine_factor machine_factor_of_change(const side_weights sampled,
                                               const struct estimate *change,
                                               double least_deviation);

/* The part of a function that is tested. */
enum part { PART_OWNED, PART_TOTAL, PARTS };

struct noise {
    side_weights sample_weights;
    double run_weight;
    double usual_dispersion;
    double (*dispersions)[PARTS]; /* by name */
};

/* Starts from what is usual for profiles that were paired so, and learns from repeated runs. */
void noise_init(struct noise *noise, const struct paths *paths, enum pairing pairing);
void noise_deinit(struct noise *noise);

/* Updates what is known of the machine with the weight of code that is taken to be unchanged. */
struct machine_factor noise_machine_factor(const struct noise *noise, struct machine_factor prior,
                                           const side_weights unchanged);

struct shift {
    double expected;  /* the weight in head if nothing had changed */
    double excess;    /* beyond that */
    double errors;    /* the excess in standard errors */
    double low, high; /* its interval, at PROVEN_ERRORS */
};

struct shift noise_test(const struct noise *noise, double dispersion, const side_weights weights,
                        struct machine_factor machine);

#endif
