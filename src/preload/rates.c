#include "preload/rates.h"

#include <sys/param.h>

#include "preload/queue.h"

enum {
    SAMPLES_OF_PEAK = 1024,
    FINEST_PEAK_INTERVAL = 64 << 10,
    EXCESS_PER_DOUBLING = 32,
    MOST_DOUBLINGS = 16,
    ALLOWANCE_FOR_GROWTH = 4,      /* times the samples that the growth itself takes */
    STACK_BYTES_PER_SAMPLE = 8192, /* a deeper stack costs as much as several samples */
    /* All threads together keep less than this part of the peak to themselves. */
    PEAK_PRECISION = 128,
    SMALLEST_CHANGE = 1 << 10,
    LARGEST_CHANGE = 64 << 10,
};

static uint64_t peak_interval(void)
{
    int64_t peak = MAX(library.process->shared->peak, library.shared->largest_peak);
    return (uint64_t)MAX(peak / SAMPLES_OF_PEAK, FINEST_PEAK_INTERVAL);
}

void rates_update(void)
{
    const struct heap_shared *shared = library.shared;
    const struct heap_process *process = library.process->shared;
    uint64_t calls = MAX(shared->by_chance.calls, this_thread.shared->calls);
    uint64_t bytes = MAX(shared->by_chance.bytes, this_thread.shared->bytes);
    uint64_t resolution = shared->resolution ?: 1;
    uint64_t call_interval = (calls + shared->certain.calls) / resolution + 1;
    uint64_t byte_interval = (bytes + shared->certain.bytes) / resolution + 1;
    int64_t doublings = shared->excess_samples / EXCESS_PER_DOUBLING;
    if (doublings < MOST_DOUBLINGS)
        byte_interval = MIN(byte_interval, peak_interval() << MAX(doublings, 0));

    uint32_t pressure = queue_pressure();
    if (pressure > shared->most_pressure)
        library.shared->most_pressure = pressure;
    this_thread.certain_size = byte_interval << pressure ?: 1;
    this_thread.chance_per_byte = (HEAP_CERTAIN << CHANCE_PER_BYTE_BITS) / this_thread.certain_size;
    this_thread.least_chance = (HEAP_CERTAIN >> pressure) / (call_interval ?: 1) ?: 1;
    int64_t share = process->peak / PEAK_PRECISION / (process->threads ?: 1);
    this_thread.largest_change = MIN(MAX(share, SMALLEST_CHANGE), LARGEST_CHANGE);
}

void rates_note_growth(int64_t bytes)
{
    int64_t interval = (int64_t)peak_interval();
    int64_t allowance = ALLOWANCE_FOR_GROWTH * bytes;
    int64_t chance_of_one_more = allowance % interval * (1 << 16) / interval << 16;
    heap_shared_allow_samples(library.shared,
                              allowance / interval + (rates_draw() < (uint64_t)chance_of_one_more));
    rates_update();
}

void rates_note_sample(size_t stack_size)
{
    if (library.shared->excess_samples < (int64_t)EXCESS_PER_DOUBLING * MOST_DOUBLINGS)
        library.shared->excess_samples += 1 + (int64_t)(stack_size / STACK_BYTES_PER_SAMPLE);
    rates_update();
}
