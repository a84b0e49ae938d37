#include "compare/blocks.h"

#include <math.h>

#include "compare/statistics.h"

/* The slowest cosine waves that fit in a run. Bursts show in them; loops do not. */
enum { WAVES = 16 };
/* Blocks are short so that a fast loop does not pass for a slow wave. Bursts are longer. */
enum { BLOCKS_PER_SPAN = 4 };

/* The mean of so few squares may well be this much too low. */
#define WAVES_MARGIN 2.5
#define BURSTS_MARGIN 1.5 /* for the part of it that the fast estimate lacks */
/* Two sides whose waves correlate this well have phases in common. */
#define PHASES_CORRELATION 0.8
/* A subject that grew or shrank this much has no shape on one side to correlate. */
#define LOPSIDED_RATIO 8.0
/* The standard deviation of a shared machine's speed, from one half of a run to the other. */
#define DRIFT 0.075

void sums_add(struct sums *sums, const struct sums *added, double factor)
{
    sums->scope += factor * added->scope;
    sums->subject += factor * added->subject;
    sums->reference += factor * added->reference;
    sums->overlap += factor * added->overlap;
    sums->kernel += factor * added->kernel;
    sums->paging += factor * added->paging;
}

struct series *series_of_runs(const struct paths *paths, const uint8_t *roles)
{
    struct series *all = xcalloc(paths->runs.count, sizeof *all);
    for (size_t i = 0; i < paths->runs.count; i++) {
        array_for_each (portion, &paths->runs.items[i].portions) {
            uint8_t role = roles[portion->path];
            struct sums *block = &all[i].blocks[portion->block];
            double subject = role & IN_SUBJECT ? portion->weight : 0;
            block->scope += role & IN_SCOPE ? portion->weight : 0;
            block->subject += subject;
            block->reference += role & IN_REFERENCE ? portion->weight : 0;
            block->overlap += role & IN_REFERENCE ? subject : 0;
            if (subject && paths->tree.items[portion->path].kind == CALL_KERNEL)
                block->kernel += subject;
            if (subject && paths->tree.items[portion->path].gets_pages)
                block->paging += subject;
        }
        for (size_t block = 0; block < BLOCKS; block++)
            sums_add(&all[i].whole, &all[i].blocks[block], 1);
    }
    return all;
}

/* Two estimates of the variance, as means over a side's runs. */
struct spectrum {
    double fast; /* from neighbouring spans */
    double slow; /* from the waves */
    double waves[WAVES];
};

static void add_to_waves(double *waves, double value, double position)
{
    /* Each cosine follows from the two before it. */
    double first = cos(M_PI * position);
    double current = first;
    double previous = 1;
    for (int wave = 0; wave < WAVES; wave++) {
        waves[wave] += M_SQRT2 * value * current;
        double next = 2 * first * current - previous;
        previous = current;
        current = next;
    }
}

/* The subject's time is scaled by `stretch` on the time axis, which lines up the phases of both
 * sides even where it has changed. */
static void add_spectrum(struct spectrum *spectrum, const struct series *series, double stretch,
                         double part)
{
    const struct sums *whole = &series->whole;
    if (!whole->subject || !whole->reference)
        return;
    double length = whole->scope + (stretch - 1) * whole->subject;
    double waves[WAVES] = {0};
    double position = 0;
    double spans[BLOCKS / BLOCKS_PER_SPAN] = {0};
    for (const struct sums *block = series->blocks; block < series->blocks + BLOCKS; block++) {
        double residual = block->subject / whole->subject - block->reference / whole->reference;
        double width = (block->scope + (stretch - 1) * block->subject) / length;
        if (residual)
            add_to_waves(waves, residual, position + width / 2);
        spans[(block - series->blocks) / BLOCKS_PER_SPAN] += residual;
        position += width;
    }
    for (size_t span = 1; span < LENGTH_OF(spans); span++)
        spectrum->fast += part * square(spans[span] - spans[span - 1]) / 2;
    for (int wave = 0; wave < WAVES; wave++) {
        spectrum->slow += part * square(waves[wave]) / WAVES;
        spectrum->waves[wave] += part * waves[wave];
    }
}

static double correlation(const double *base, const double *head)
{
    double product = 0;
    double squares = 0;
    for (int wave = 0; wave < WAVES; wave++) {
        product += base[wave] * head[wave];
        squares += (square(base[wave]) + square(head[wave])) / 2;
    }
    return squares ? product / squares : 0;
}

/* The slow estimate for a run of each side, without the shape that the two have in common. */
static double unshared_variance(const struct paths *paths, const struct spectrum spectra[SIDES])
{
    double squares = 0;
    for (int wave = 0; wave < WAVES; wave++)
        squares += square(spectra[HEAD].waves[wave] - spectra[BASE].waves[wave]);
    return squares / WAVES * 2 /
           (1 / (double)paths->run_counts[BASE] + 1 / (double)paths->run_counts[HEAD]);
}

/* A machine's speed wanders more over long times than over short ones. */
static double exposure_to_drift(const double *base, const double *head)
{
    double exposure = 0;
    for (int wave = 0; wave < WAVES; wave++)
        exposure += square(base[wave] + head[wave]) / 4 / (wave + 1);
    return exposure;
}

struct timeline_noise blocks_noise(const struct paths *paths, const struct series *series,
                                   double ratio)
{
    bool is_lopsided = fabs(log(ratio)) > log(LOPSIDED_RATIO);
    struct spectrum spectra[SIDES] = {0};
    for (size_t i = 0; i < paths->runs.count; i++) {
        enum side side = paths->runs.items[i].side;
        double stretch = is_lopsided ? 1 : side == BASE ? sqrt(ratio) : 1 / sqrt(ratio);
        add_spectrum(&spectra[side], &series[i], stretch, 1 / (double)paths->run_counts[side]);
    }
    double fast = spectra[BASE].fast + spectra[HEAD].fast;
    double slow = spectra[BASE].slow + spectra[HEAD].slow;
    bool has_phases =
        is_lopsided || correlation(spectra[BASE].waves, spectra[HEAD].waves) > PHASES_CORRELATION;

    /* The fast estimate is the steadier, so it serves wherever the slow one does not refute it. */
    double variance = has_phases ? fast : fast + BURSTS_MARGIN * fmax(slow - fast, 0);
    if (has_phases && !is_lopsided)
        slow = fmin(slow, unshared_variance(paths, spectra));
    variance = fmin(variance, WAVES_MARGIN * slow);
    struct timeline_noise noise = {0};
    for (enum side side = BASE; fast && side < SIDES; side++)
        noise.variance[side] = variance * spectra[side].fast / fast;
    if (has_phases)
        noise.drift = square(DRIFT) * exposure_to_drift(spectra[BASE].waves, spectra[HEAD].waves);
    return noise;
}
