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

struct mean {
    double value, variance; /* the variance is the mean's, not the values' */
    size_t degrees_of_freedom;
};

/* The mean without the highest and lowest tenth, with Yuen's variance, so that one disturbed run
 * does not hide a change. Sorts the values, of which there are at least two. */
struct mean trimmed_mean(double *values, size_t count);

#endif
