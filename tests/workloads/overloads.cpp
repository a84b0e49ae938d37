// Two overloads that are both hot, an inlined helper, and a name too long for a table.
#include <cstdlib>
#include <map>
#include <string>

static volatile double sink;
// clang-format off
static inline __attribute__((always_inline)) void churn(long rounds)
{
    for (long i = 0; i < rounds; i++) sink = sink + 1; // churn's loop
}

__attribute__((noinline)) void parse(int rounds)
{
    churn(rounds); // once
    churn(3L * rounds); // three times
}

static __attribute__((noinline)) void parse(double rounds)
{
    for (long i = 0; i < 2 * (long)rounds; i++) sink = sink + 1; // double's loop
}

template <typename Table> __attribute__((noinline)) void fill(Table &, long rounds)
{
    for (long i = 0; i < rounds; i++) sink = sink + 1;
}

int main(int, char **argv)
{
    int rounds = atoi(argv[1]);
    std::map<std::string, std::string> table;
    parse(rounds);
    parse((double)rounds);
    fill(table, rounds);
    sink = 0;
}
