/* The textbook parts of a comparison. */
#ifndef FLAME_COMPARE_STATISTICS_H
#define FLAME_COMPARE_STATISTICS_H

#include <stddef.h>

static inline double square(double value)
{
    return value * value;
}

/* How many standard errors are passed by chance with this probability, in either direction. */
double student_critical_value(double probability, size_t degrees_of_freedom);

/* Sorts the values, of which there is at least one. */
double quantile(double *values, size_t count, double fraction);

/* quantile() of one half, in linear time. It reorders the values, and needs at least one. */
double median(double *values, size_t count);

/* Sums the differences between neighbouring values, which unlike their variance does not grow much
 * when the series takes one step. A zeroed one is empty. */
struct differences {
    size_t values;
    double last, sum;
    double squares, largest_square; /* of the differences */
};

void differences_add(struct differences *differences, double value);

/* The variance of the values times its degrees of freedom, which are one fewer than the values. A
 * difference is taken for a step and left out if its square passes `step_square` and it dwarfs the
 * others. */
double differences_spread(const struct differences *differences, double step_square);

struct mean {
    double value, variance; /* the variance is the mean's, not the values' */
    size_t degrees_of_freedom;
};

/* The mean without the highest and the lowest, up to a fifth each, so that disturbed runs do not
 * hide a change. Its variance is Yuen's. Sorts the values, of which there are at least two. */
struct mean trimmed_mean(double *values, size_t count);
size_t trimmed_mean_freedom(size_t count);

/* The mean of the lowest `kept` of `second`, less that of `first`, with Yuen's variance for values
 * that come in pairs. `kept` is at least 2. */
struct mean lower_means_difference(const double *first, const double *second, size_t count,
                                   size_t kept);

#endif
