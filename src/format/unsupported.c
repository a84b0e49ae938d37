#include "format/unsupported.h"

#include <fnmatch.h>

#define UNPACK "unpack it first"
#define USE_ORIGIN "give the file it was made from"
#define USE_PPROF "convert it with 'pprof -proto PROGRAM FILE > profile.pb.gz'"
#define NO_DEBUG "fetch it without ?debug=, which gives pprof's format"
#define USE_READABLE "have its profiler write folded stacks or pprof"
#define MAGIC(bytes) bytes, sizeof(bytes) - 1

struct error *unsupported_refuse_binary(const struct source *source)
{
    static const struct {
        const char *magic;
        size_t size;
        const char *kind, *remedy;
        size_t offset;
    } files[] = {
        {MAGIC("PK\3\4"), "a zip archive, not a profile", UNPACK},
        {MAGIC("ustar\0"), "a tar archive, not a profile", UNPACK, 257},
        {MAGIC("ustar  \0"), "a tar archive, not a profile", UNPACK, 257},
        {MAGIC("\3757zXZ"), "packed with xz", "unpack it with 'xz -d'"},
        {MAGIC("1AY&SY"), "packed with bzip2", "unpack it with 'bzip2 -d'", 4},
        {MAGIC("\x04\x22\x4d\x18"), "packed with LZ4", "unpack it with 'lz4 -d'"},
        {MAGIC("\x02\x21\x4c\x18"), "packed with LZ4", "unpack it with 'lz4 -d'"},
        {MAGIC("\377\6\0\0sNaPpY"), "packed with Snappy", UNPACK},
        {MAGIC("\177ELF"), "a program, not a profile", "profile it with 'flame record'"},
        {MAGIC("\x89PNG"), "a picture, not a profile", USE_ORIGIN},
        {MAGIC("\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0"), "a CPU profile of gperftools", USE_PPROF},
        {MAGIC("\0\0\0\0\3\0\0\0\0\0\0\0"), "a CPU profile of gperftools", USE_PPROF},
        {MAGIC("FLR\0"), "a Java Flight Recorder file",
         "convert it with async-profiler's 'jfrconv -o collapsed'"},
        {MAGIC("gmon\1\0"), "gprof's gmon.out, which holds no stacks",
         "profile the program with 'flame record'"},
        {MAGIC(" trace\0"), "a Go execution trace", "convert it with 'go tool trace -pprof=TYPE'",
         7},
    };
    for (size_t i = 0; i < LENGTH_OF(files); i++)
        if (source->size >= files[i].offset + files[i].size &&
            !memcmp(source->data + files[i].offset, files[i].magic, files[i].size))
            return error_new("%s is %s; %s", source->name, files[i].kind, files[i].remedy);
    return NULL;
}

struct error *unsupported_refuse_text(const struct line_reader *lines)
{
    enum { MOST_COMPARED_BYTES = 200 };
    static const struct {
        const char *pattern, *kind, *remedy;
    } files[] = {
        {"<\\?xml *", "a picture or other XML, not a profile", USE_ORIGIN},
        {"<svg *", "a picture, not a profile", USE_ORIGIN},
        {"<!doctype html*", "a web page, not a profile", USE_ORIGIN},
        {"heap_v2/[0-9]*", "a heap profile of jemalloc",
         "convert it with 'jeprof --collapsed PROGRAM FILE'"},
        {"heap profile: *@ heap/*", "Go's heap profile as text", NO_DEBUG},
        {"heap profile: *@ *", "a heap profile of gperftools", USE_PPROF},
        {"* profile: total [0-9]*", "a Go profile as text", NO_DEBUG},
        {"goroutine [0-9]* \\[*]:", "a dump of goroutines", NO_DEBUG},
        {"--- mutex:", "Go's mutex profile as text", NO_DEBUG},
        {"--- contention:", "Go's block profile as text", NO_DEBUG},
        {"--- *z [0-9] ---", "a profile in one of pprof's old text formats", USE_PPROF},
        {"--- symbol", "the raw output of jeprof or the old pprof",
         "use its option --collapsed instead of --raw"},
        {"version: 1", "a Callgrind profile, which holds no whole stacks",
         "open it in KCachegrind"},
        {"desc: *", "a profile of Massif or Cachegrind", "read it with ms_print or cg_annotate"},
        {"{\"type\": \"attached_probes\"*", "bpftrace's JSON", "run bpftrace without -f json"},
        {"[[{]", "JSON, which flame does not read", USE_READABLE},
        {"{\"*", "JSON, which flame does not read", USE_READABLE},
        {"\\[{\"*", "JSON, which flame does not read", USE_READABLE},
    };
    struct span text = line_reader_window(lines);
    struct span line;
    if (!line_reader_split(lines, &text, &line))
        return NULL;
    line = span_trim(line);
    AUTO_FREE char *start = xstrndup(line.start, MIN(span_length(line), MOST_COMPARED_BYTES));
    for (size_t i = 0; i < LENGTH_OF(files); i++)
        if (!fnmatch(files[i].pattern, start, FNM_CASEFOLD))
            return error_new("%s is %s; %s", lines->source->name, files[i].kind, files[i].remedy);
    return NULL;
}
