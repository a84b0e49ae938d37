// Five benchmarks of other people's code, for Google Benchmark. EXTRA_DECODES=0.2 makes BM_Request
// decode its input 1.2 times on average, which slows one function and leaves the code in place.
#include <benchmark/benchmark.h>
#include <cjson/cJSON.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <random>
#include <string>
#include <vector>

#define KEEP __attribute__((noinline))

static std::string make_document()
{
    std::mt19937 random(1);
    std::string text = "[";
    for (int i = 0; i < 200; i++)
        text += "{\"id\":" + std::to_string(random() % 100000) + ",\"name\":\"user" +
                std::to_string(random()) + "\",\"tags\":[\"red\",\"green\"],\"active\":true},";
    text.back() = ']';
    return text;
}

static const std::string document = make_document();

KEEP void decode()
{
    cJSON *tree = cJSON_Parse(document.c_str());
    cJSON_Delete(tree);
    benchmark::ClobberMemory();
}

KEEP void deflate_reply()
{
    std::vector<Bytef> packed(compressBound(document.size()));
    uLongf size = packed.size();
    compress(packed.data(), &size, (const Bytef *)document.data(), document.size());
}

static void BM_Request(benchmark::State &state)
{
    const char *extra = std::getenv("EXTRA_DECODES");
    double decodes = 1 + (extra ? std::atof(extra) : 0);
    double due = 0;
    for (auto _ : state) {
        for (due += decodes; due >= 1; due--)
            decode();
        deflate_reply();
    }
}
BENCHMARK(BM_Request);

static void BM_Print(benchmark::State &state)
{
    cJSON *tree = cJSON_Parse(document.c_str());
    for (auto _ : state)
        cJSON_free(cJSON_Print(tree));
    cJSON_Delete(tree);
}
BENCHMARK(BM_Print);

static void BM_Zstd(benchmark::State &state)
{
    std::vector<char> packed(ZSTD_compressBound(document.size()));
    for (auto _ : state)
        ZSTD_compress(packed.data(), packed.size(), document.data(), document.size(), 3);
}
BENCHMARK(BM_Zstd);

static void BM_Sort(benchmark::State &state)
{
    for (auto _ : state) {
        std::string bytes = document;
        std::sort(bytes.begin(), bytes.end());
        benchmark::DoNotOptimize(bytes.data());
    }
}
BENCHMARK(BM_Sort);

static void BM_Map(benchmark::State &state)
{
    for (auto _ : state) {
        std::map<std::string, int> counts;
        for (size_t i = 0; i + 8 < document.size(); i += 8)
            counts[document.substr(i, 8)]++;
        benchmark::DoNotOptimize(counts);
    }
}
BENCHMARK(BM_Map);

BENCHMARK_MAIN();
