/* From one quantity's values in several runs to its change, its interval and its verdict. */
#ifndef FLAME_COMPARE_ESTIMATE_H
#define FLAME_COMPARE_ESTIMATE_H

#include "compare/compare.h"

/* A measure has changed from here. */
#define LEAST_CHANGE 0.01
/* The run is slower or faster from here, since harmless edits really cost up to 2%. */
#define LEAST_CHANGE_OF_RUN 0.03
/* `same` rules out at least this. */
#define SAME_WITHIN 0.10
/* Nanoseconds. Starting a process varies by this much with its arguments and its files. */
#define TIME_RESOLUTION 2e5

/* Fewer pairs say too little of their own spread. */
enum { FEWEST_PAIRS_WITH_SPREAD = 4 };

/* One value for each run, in order. Owns its arrays. */
struct series {
    ARRAY(double) sides[SIDES];
};

#define AUTO_SERIES AUTO(series_deinit) struct series

void series_deinit(struct series *series);

/* Of the first `count` values of a side. */
double series_mean(const struct series *series, enum side side, size_t count);
/* Of all of base's; 0 if there is only one. One lone difference of more than `step` is taken for a
 * change of the code, and left out. */
double series_base_deviation(const struct series *series, double step);

struct pair_noise {
    double bad_day;    /* the standard deviation of one pair's ratio, assumed where pairs are few */
    double resolution; /* differences of this size, in the values' unit, mean nothing */
};

/* Student's interval for the mean logarithm of the pairs' ratios. It is wide enough to be looked at
 * after every pair. Where one side has more runs, neighbouring ones count as one. The values are
 * positive. */
struct estimate estimate_from_pairs(const struct series *series, struct pair_noise noise);

/* The same at 90%, for the size of a change that is already proven. It has no verdict. */
struct estimate estimate_size(const struct series *series);

/* Sets the verdict from the change and its interval. `resolution` is relative. */
void estimate_judge(struct estimate *estimate, double resolution);

/* The largest change, in either direction, that the interval allows. */
double estimate_reach(const struct estimate *estimate);

#endif
