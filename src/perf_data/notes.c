#include "perf_data/notes.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/units.h"
#include "image/image.h"

enum { NOTABLE_PERCENT = 5, LARGEST_COPY = 65528 };

/* What the profile shows of one module. */
struct module_use {
    uint64_t samples;   /* that were taken in it */
    uint64_t cut_there; /* whose outermost frame is in it, and is not the thread's first */
    bool has_names;
};

void perf_evidence_deinit(struct perf_evidence *evidence)
{
    free(evidence->inodes.items);
}

void perf_evidence_add_sample(struct perf_evidence *evidence,
                              const struct perf_event_attr *attributes, const struct sample *sample)
{
    evidence->samples++;
    if (sample->stack_size)
        evidence->copy_size = attributes->sample_stack_user;
    if (sample->full_chain_length && sample->chain_length >= sample->full_chain_length) {
        evidence->full_chains++;
        evidence->has_branch_calls |=
            (attributes->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) != 0;
    }
}

void perf_evidence_add_mapping(struct perf_evidence *evidence, struct profile *profile,
                               const struct map_event *map)
{
    if (map->build_id_size)
        return;
    evidence->has_unknown_vdso |= !strcmp(map->path, IMAGE_PATH_VDSO);
    if (!map->inode)
        return;
    string_id path = profile_string(profile, map->path);
    while (evidence->inodes.count <= path)
        array_push(&evidence->inodes, 0);
    evidence->inodes.items[path] = map->inode;
}

static PRINTF_LIKE(2) void add_note(struct profile *profile, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *note = xvasprintf(format, arguments);
    va_end(arguments);
    profile_add_note(profile, note);
    log_note("%s", note);
}

static module_id module_of(const struct profile *profile, stack_id stack)
{
    return profile->locations.items[profile->stacks.items[stack].location].module;
}

/* By module id. The caller frees it. */
static struct module_use *count_module_uses(const struct profile *profile)
{
    struct module_use *uses = xcalloc(profile->modules.count, sizeof *uses);
    array_for_each (location, &profile->locations)
        uses[location->module].has_names |= location->frame != 0;
    /* Of each stack under [truncated], the part that ends in its outermost real frame. */
    AUTO_FREE stack_id *cut_at = xcalloc(profile->stacks.count, sizeof *cut_at);
    for (stack_id id = 1; id < profile->stacks.count; id++) {
        stack_id caller = profile->stacks.items[id].caller;
        bool is_cut = profile->modules.items[module_of(profile, caller)].kind == MODULE_MARKER;
        cut_at[id] = is_cut ? id : cut_at[caller];
    }
    array_for_each (row, &profile->rows) {
        uses[module_of(profile, row->stack)].samples += row->count;
        uses[module_of(profile, cut_at[row->stack])].cut_there += row->count;
    }
    return uses;
}

/* 0 for a share that is not worth a note. */
static double notable_percent(const struct perf_evidence *evidence, uint64_t samples)
{
    double percent = 100 * (double)samples / (double)MAX(evidence->samples, 1);
    return percent >= NOTABLE_PERCENT ? percent : 0;
}

static void explain_file(const struct perf_evidence *evidence, struct profile *profile,
                         string_id path_id, const struct module_use *use)
{
    const char *path = profile_text(profile, path_id);
    uint64_t inode = path_id < evidence->inodes.count ? evidence->inodes.items[path_id] : 0;
    struct stat status;
    if (!inode || (!stat(path, &status) && (uint32_t)status.st_ino == (uint32_t)inode))
        return;
    if (use->has_names)
        add_note(profile,
                 "The names in %s come from the file under --symbols. The recording has no build "
                 "ID to confirm that it is the same build; perf record --buildid-mmap stores one.",
                 path_base_name(path));
    else if (notable_percent(evidence, MAX(use->samples, use->cut_there)))
        add_note(profile,
                 "%s was moved or replaced after the recording, which has no build ID for it; "
                 "give --symbols a folder with the file that ran.",
                 path);
}

static void explain_limits(const struct perf_evidence *evidence, struct profile *profile)
{
    /* The profile's own advice says this too, so it needs no stored note. */
    double copies = notable_percent(evidence, profile->facts[FACT_TRUNCATED_BY_COPY].value);
    if (copies && evidence->copy_size < LARGEST_COPY)
        log_note("%.0f%% of the stacks are cut, because perf copied only %s of each; record with "
                 "--call-graph dwarf,%d",
                 copies, format_bytes(evidence->copy_size).text, LARGEST_COPY);
    double chains =
        notable_percent(evidence, MIN(evidence->full_chains, profile->facts[FACT_TRUNCATED].value));
    if (chains)
        add_note(profile, "%.0f%% of the stacks are cut at the most frames that perf kept; %s.",
                 chains,
                 evidence->has_branch_calls
                     ? "pass the output of 'perf script --stitch-lbr', or use --call-graph dwarf"
                     : "raise N in --call-graph fp,N, and the sysctl kernel.perf_event_max_stack");
}

void perf_evidence_explain(const struct perf_evidence *evidence, struct profile *profile)
{
    AUTO_FREE struct module_use *uses = count_module_uses(profile);
    for (module_id id = 1; id < profile->modules.count; id++) {
        const struct module *module = &profile->modules.items[id];
        if (module->kind != MODULE_PROGRAM && module->kind != MODULE_LIBRARY)
            continue;
        bool is_vdso = !strcmp(profile_text(profile, module->path), IMAGE_PATH_VDSO);
        double cut = notable_percent(evidence, uses[id].cut_there);
        if (is_vdso && evidence->has_unknown_vdso && cut)
            add_note(profile,
                     "%.0f%% of the stacks are cut in the vDSO, for which the recording has no "
                     "build ID; read it under the kernel that it was made on.",
                     cut);
        explain_file(evidence, profile, module->path, &uses[id]);
    }
    explain_limits(evidence, profile);
}
