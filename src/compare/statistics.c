#include "compare/statistics.h"

#include <math.h>
#include <string.h>

#include "base/array.h"

enum { BISECTIONS = 40, TRIMMED_PART = 5, STEP_OVER_OTHERS = 6 };

/* The probability outside of ±t, from the finite series for whole degrees of freedom. */
static double tail_probability(double t, size_t freedom)
{
    double angle = atan(t / sqrt((double)freedom));
    double term = freedom % 2 ? cos(angle) : 1;
    double sum = 0;
    for (size_t power = freedom % 2; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= square(cos(angle)) * (double)(power + 1) / (double)(power + 2);
    }
    return 1 - (freedom % 2 ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum);
}

double student_critical_value(double probability, size_t degrees_of_freedom)
{
    double low = 0;
    double high = M_PI_2;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        *(tail_probability(tan(middle), degrees_of_freedom) > probability ? &low : &high) = middle;
    }
    return tan(low);
}

static int compare_doubles(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

double quantile(double *values, size_t count, double fraction)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return values[(size_t)(fraction * (double)(count - 1))];
}

double median(double *values, size_t count)
{
    ptrdiff_t wanted = (ptrdiff_t)(count - 1) / 2;
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        double pivot = values[wanted];
        ptrdiff_t left = low;
        ptrdiff_t right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                double swapped = values[left];
                values[left++] = values[right];
                values[right--] = swapped;
            }
        }
        low = right < wanted ? left : low;
        high = wanted < left ? right : high;
    }
    return values[wanted];
}

/* At each end. Few values cannot spare the degrees of freedom, so it is one less than a fifth. */
static size_t count_trimmed(size_t count)
{
    return MAX(count / TRIMMED_PART, 1) - 1;
}

size_t trimmed_mean_freedom(size_t count)
{
    return count - 2 * count_trimmed(count) - 1;
}

struct mean trimmed_mean(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    size_t trimmed = count_trimmed(count);
    size_t kept = count - 2 * trimmed;
    double least = values[trimmed];
    double most = values[count - 1 - trimmed];
    double sum = 0;
    for (size_t i = trimmed; i < count - trimmed; i++)
        sum += values[i];
    double centre = (sum + (double)trimmed * (least + most)) / (double)count;
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += square(fmin(fmax(values[i], least), most) - centre);
    return (struct mean){sum / (double)kept, squares / (double)(kept * (kept - 1)), kept - 1};
}

static double nth_lowest(const double *values, size_t count, size_t n)
{
    AUTO_FREE double *sorted = xcalloc(count, sizeof *sorted);
    memcpy(sorted, values, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_doubles);
    return sorted[n - 1];
}

struct mean lower_means_difference(const double *first, const double *second, size_t count,
                                   size_t kept)
{
    double first_most = nth_lowest(first, count, kept);
    double second_most = nth_lowest(second, count, kept);
    /* Each value that is left out stands in as the highest that is kept. */
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        double difference = fmin(second[i], second_most) - fmin(first[i], first_most);
        sum += difference;
        squares += square(difference);
    }
    double left_out = (double)(count - kept) * (second_most - first_most);
    double spread = fmax(squares - square(sum) / (double)count, 0);
    return (struct mean){(sum - left_out) / (double)kept, spread / (double)(kept * (kept - 1)),
                         kept - 1};
}

void differences_add(struct differences *differences, double value)
{
    double squared = differences->values++ ? square(value - differences->last) : 0;
    differences->squares += squared;
    differences->largest_square = fmax(differences->largest_square, squared);
    differences->sum += value;
    differences->last = value;
}

double differences_spread(const struct differences *differences, double step_square)
{
    double others = differences->squares - differences->largest_square;
    bool has_step = differences->largest_square > fmax(step_square, STEP_OVER_OTHERS * others);
    return (has_step ? others : differences->squares) / 2;
}
