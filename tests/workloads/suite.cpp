// A benchmark suite of library code, with deep inlining. It runs for SUITE_MILLISECONDS of CPU time
// before main(), so that many copies can be linked into one program with a great deal of DWARF.
#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <map>
#include <random>
#include <regex>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

namespace
{

std::mt19937 random_numbers; // NOLINT: the same work in every run

size_t sort_numbers()
{
    std::vector<unsigned> numbers(5000);
    std::generate(numbers.begin(), numbers.end(), std::ref(random_numbers));
    std::sort(numbers.begin(), numbers.end());
    return numbers[0];
}

template <class Map> size_t count_words()
{
    Map counts;
    for (int i = 0; i < 2000; i++)
        counts["word number " + std::to_string(random_numbers() % 500)]++;
    return counts.size();
}

size_t format_and_match()
{
    std::ostringstream text;
    for (int i = 0; i < 200; i++)
        text << "item" << i << " = " << double(random_numbers()) / 7 << ";\n";
    const std::string lines = text.str();
    const std::regex assignment("([a-z]+)([0-9]+) = ([^;]+);");
    return std::distance(std::sregex_iterator(lines.begin(), lines.end(), assignment), {});
}

__attribute__((constructor)) void run_suite()
{
    const char *milliseconds = std::getenv("SUITE_MILLISECONDS");
    const std::clock_t end =
        std::clock() + std::atol(milliseconds ? milliseconds : "1000") * (CLOCKS_PER_SEC / 1000);
    const std::ios_base::Init streams;
    random_numbers.seed();
    while (std::clock() < end) {
        size_t result = sort_numbers() + count_words<std::map<std::string, int>>() +
                        count_words<std::unordered_map<std::string, int>>() + format_and_match();
        __asm__ volatile("" : : "r"(result));
    }
}

} // namespace

__attribute__((weak)) int main()
{
}
