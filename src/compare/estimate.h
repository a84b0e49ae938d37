/* From one quantity's values in several runs to its change, its interval and its verdict. The
 * measures, a harness's benchmarks and the parts of a run all use these statistics. */
#ifndef FLAME_COMPARE_ESTIMATE_H
#define FLAME_COMPARE_ESTIMATE_H

#include "compare/compare.h"

/* A measure has changed from here. */
#define LEAST_CHANGE 0.01
/* The run is slower or faster from here, since harmless edits really cost up to 2%. */
#define LEAST_CHANGE_OF_RUN 0.03
/* `same` rules out at least this. */
#define SAME_WITHIN 0.10
/* Stands for a change without a bound, such as one from 0. */
#define UNBOUNDED_CHANGE 999.0
/* Nanoseconds. Starting a process varies by this much with its arguments and its files. */
#define TIME_RESOLUTION 2e5

/* The chance of a false alarm that one test may take. Where many are made, Bonferroni's correction
 * gives each a lower level. */
#define TEST_LEVEL 0.002
/* The standard deviation of the ratio of two equal runs in turns, on a noisy machine. */
#define ASSUMED_DEVIATION_IN_TURNS 0.08
/* How much two runners differ in speed, with one CPU model and with two. */
#define USUAL_SPEED_WITHIN 0.05
#define OTHER_MODEL_WITHIN 0.25

/* Fewer pairs say too little of their own spread. */
enum { FEWEST_PAIRS_WITH_SPREAD = 4 };

/* One value for each run, in order. Owns its arrays. */
struct series {
    ARRAY(double) sides[SIDES];
    size_t older_baselines; /* the last so many of base, which only show how much it varies */
};

void series_deinit(struct series *series);

/* These two leave out the older baselines. The mean of no runs is 0. */
size_t series_runs(const struct series *series, enum side side);
double series_mean(const struct series *series, enum side side);

/* How far from each other base's runs may lie, as far as they show; 0 if there is only one. One
 * lone difference of more than `step` is taken for a change of the code, and left out. */
double series_base_variation(const struct series *series, double step);

/* The change of the mean, with no interval and no verdict. */
struct estimate estimate_as_measured(const struct series *series);

/* How many standard errors prove a change at this level, which is TEST_LEVEL or lower. With too few
 * pairs, or none, they are those of an assumed deviation. */
double critical_errors(double level, size_t pairs);

struct pair_noise {
    double assumed_deviation; /* of one pair's ratio, where pairs are too few to show it */
    double resolution;        /* differences of this size, in the values' unit, mean nothing */
    /* 1 if whatever disturbs a run raises its value, -1 if it lowers it. Of many runs, only the
     * least disturbed of each side are then compared. With 0, the pairs' ratios are trimmed. */
    int direction;
};

/* Student's interval for the mean logarithm of the pairs' ratios. Where one side has more runs,
 * neighbouring ones count as one. The values are positive. */
struct estimate estimate_from_pairs(const struct series *series, struct pair_noise noise,
                                    double level);

/* The same at 90%, for the size of a change that is already proven. It has no verdict. */
struct estimate estimate_size(const struct series *series);

/* Takes the logarithms of the lowest and the highest ratio. */
void estimate_set_interval(struct estimate *estimate, double log_low, double log_high);

/* Sets the verdict from the change and its interval. `resolution` is relative. */
void estimate_judge(struct estimate *estimate, double resolution);

/* What a judged estimate says of speed, for which less than LEAST_CHANGE_OF_RUN is no change. */
enum verdict estimate_speed_verdict(const struct estimate *estimate);

/* The largest change, in either direction, that the interval allows. */
double estimate_reach(const struct estimate *estimate);

#endif
