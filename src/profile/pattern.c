#include "profile/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "profile/pattern_syntax.h"

#define ANY_CASE "(?i)" /* as pprof's users write it */
#define FIRST_ALLOWANCE (1 * SECOND)
#define ALLOWANCE_PER_BYTE (2 * MICROSECOND)

enum {
    LONGEST_PATTERN = 16 << 10,
    LONGEST_QUOTE = 80,
    /* Steps of backtracking from one place in a name: before the automaton takes over, and where
     * back-references leave no other way. */
    USUAL_STEPS = 5000,
    MOST_STEPS = 1000000,
    MOST_HEAP_KIB = 32 << 10,
    WORKSPACE_SIZE = 1 << 14,
    CALLOUTS_PER_CLOCK_READING = 64,
};

/* Backtracking is the faster way for ordinary patterns. PCRE2's automaton reads a name once
 * whatever the pattern, but knows no back-references. */
struct pattern {
    const char *text;
    pcre2_code *backtracking, *automaton;
    bool uses_automaton;
    pcre2_match_context *limits;
    pcre2_match_data *match;
    uint64_t deadline; /* in this thread's CPU time */
    uint64_t callouts;
    int failure;
    int workspace[WORKSPACE_SIZE];
};

static int check_deadline(pcre2_callout_block *block, void *context)
{
    struct pattern *pattern = context;
    bool is_due = ++pattern->callouts % CALLOUTS_PER_CLOCK_READING == 0;
    return is_due && clock_read(CLOCK_THREAD_CPUTIME_ID) > pattern->deadline ? PCRE2_ERROR_CALLOUT
                                                                             : 0;
}

static struct error *quote_pattern(const char *text, struct error *error)
{
    return error_context(error, "'%.*s%s'", LONGEST_QUOTE, text,
                         strlen(text) > LONGEST_QUOTE ? "..." : "");
}

static struct error *syntax_error(const char *reason)
{
    return error_usage("not a regular expression (%s); put \\ before any of ()[{*+? that stands "
                       "for itself",
                       reason);
}

static struct error *compile(const char *prefix, const char *body, uint32_t flags,
                             pcre2_code **code)
{
    AUTO_FREE char *whole = xasprintf("%s(?:%s)", prefix, body);
    int fault;
    PCRE2_SIZE offset;
    /* A possessive repetition would scan a name without counting its steps. */
    *code = pcre2_compile((PCRE2_SPTR)whole, PCRE2_ZERO_TERMINATED,
                          flags | PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY | PCRE2_NO_AUTO_POSSESS,
                          &fault, &offset, NULL);
    if (*code)
        return NULL;
    if (fault == PCRE2_ERROR_PATTERN_TOO_LARGE || fault == PCRE2_ERROR_PATTERN_TOO_COMPLICATED ||
        fault == PCRE2_ERROR_PARENTHESES_NEST_TOO_DEEP || fault == PCRE2_ERROR_QUANTIFIER_TOO_BIG)
        return error_usage("the pattern is too large; use smaller counts in {} and fewer groups");
    PCRE2_UCHAR reason[128];
    pcre2_get_error_message(fault, reason, sizeof reason);
    return syntax_error((const char *)reason);
}

static struct error *compile_both(struct pattern *pattern)
{
    const char *text = pattern->text;
    if (strlen(text) > LONGEST_PATTERN)
        return error_usage("the pattern is longer than %s; give its alternatives one by one",
                           format_bytes(LONGEST_PATTERN).text);
    /* POSIX would quietly read this as the letter. */
    if (strstr(text, "\\d"))
        return error_usage("not a POSIX regular expression; write [0-9] for \\d");
    bool ignores_case = text_starts_with(text, ANY_CASE);
    AUTO_BUFFER body = {0};
    const char *fault =
        pattern_translate(text + (ignores_case ? strlen(ANY_CASE) : 0), ignores_case, &body);
    if (fault)
        return syntax_error(fault);
    uint32_t flags = ignores_case ? PCRE2_CASELESS : 0;
    TRY(compile(PATTERN_CALLOUT, buffer_text(&body), flags, &pattern->backtracking));
    uint32_t back_references;
    pcre2_pattern_info(pattern->backtracking, PCRE2_INFO_BACKREFMAX, &back_references);
    return back_references ? NULL
                           : compile(".*" PATTERN_CALLOUT, buffer_text(&body),
                                     flags | PCRE2_ANCHORED, &pattern->automaton);
}

struct error *pattern_create(const char *text, struct pattern **created)
{
    struct pattern *pattern = *created = xcalloc(1, sizeof *pattern);
    pattern->text = text;
    TRY(quote_pattern(text, compile_both(pattern)));
    pattern->limits = pcre2_match_context_create(NULL);
    pattern->match = pcre2_match_data_create(1, NULL);
    if (!pattern->limits || !pattern->match)
        memory_exhausted();
    pcre2_set_match_limit(pattern->limits, pattern->automaton ? USUAL_STEPS : MOST_STEPS);
    pcre2_set_heap_limit(pattern->limits, MOST_HEAP_KIB);
    pcre2_set_callout(pattern->limits, check_deadline, pattern);
    pattern->deadline = clock_read(CLOCK_THREAD_CPUTIME_ID) + FIRST_ALLOWANCE;
    return NULL;
}

void pattern_destroy(struct pattern *pattern)
{
    if (!pattern)
        return;
    pcre2_code_free(pattern->backtracking);
    pcre2_code_free(pattern->automaton);
    pcre2_match_context_free(pattern->limits);
    pcre2_match_data_free(pattern->match);
    free(pattern);
}

static int search(struct pattern *pattern, PCRE2_SPTR name, size_t size)
{
    if (!pattern->uses_automaton) {
        int result =
            pcre2_match(pattern->backtracking, name, size, 0, 0, pattern->match, pattern->limits);
        if (result >= PCRE2_ERROR_NOMATCH || !pattern->automaton)
            return result;
        pattern->uses_automaton = true;
        pcre2_set_match_limit(pattern->limits, UINT32_MAX);
    }
    return pcre2_dfa_match(pattern->automaton, name, size, 0, PCRE2_DFA_SHORTEST, pattern->match,
                           pattern->limits, pattern->workspace, WORKSPACE_SIZE);
}

bool pattern_matches(struct pattern *pattern, const char *name)
{
    if (pattern->failure)
        return false;
    size_t size = strlen(name);
    pattern->deadline += size * ALLOWANCE_PER_BYTE;
    int result = search(pattern, (PCRE2_SPTR)name, size);
    if (result < PCRE2_ERROR_NOMATCH)
        pattern->failure = result;
    return result >= 0;
}

struct error *pattern_failure(const struct pattern *pattern)
{
    if (!pattern->failure)
        return NULL;
    return quote_pattern(pattern->text,
                         error_usage("the pattern takes too long on this profile's names; write it "
                                     "without back-references, and with fewer repetitions"));
}
