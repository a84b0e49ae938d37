/* A small benchmark harness: harness FILE MILLISECONDS QUOTE_UNITS [SLEEP_MICROSECONDS]. It runs
 * each benchmark for a set time, and writes what an iteration took as a JSON list. It goes by CPU
 * time and adds the sleep, so that its figures hold on a busy machine. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "burn.h"

enum { ITERATIONS_PER_STEP = 1000 };

static long quote_units, sleep_microseconds;

static KEEP void quote(void)
{
    BURN_LOOP(quote_units * ITERATIONS_PER_STEP);
}

static KEEP void join(void)
{
    BURN_LOOP(70 * ITERATIONS_PER_STEP);
}

static KEEP void bench_format(void)
{
    quote();
    join();
    if (sleep_microseconds)
        usleep(sleep_microseconds);
    NO_TAIL_CALL();
}

static KEEP void bench_sort(void)
{
    BURN_LOOP(50 * ITERATIONS_PER_STEP);
}

static double cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

static KEEP double measure(void (*benchmark)(void), long milliseconds)
{
    double start = cpu_time();
    long iterations = 0;
    for (; cpu_time() - start < milliseconds * 1e3; iterations++)
        benchmark();
    return (cpu_time() - start) / iterations;
}

int main(int argc, char **argv)
{
    long milliseconds = argument(argc, argv, 2, 50);
    quote_units = argument(argc, argv, 3, 30);
    sleep_microseconds = argument(argc, argv, 4, 0);
    double format = measure(bench_format, milliseconds) + sleep_microseconds;
    double sort = measure(bench_sort, milliseconds);
    FILE *file = fopen(argv[1], "w");
    fprintf(file, "[{\"name\": \"format\", \"unit\": \"us\", \"value\": %f},\n", format);
    fprintf(file, " {\"name\": \"sort\", \"unit\": \"us\", \"value\": %f}]\n", sort);
    return fclose(file);
}
