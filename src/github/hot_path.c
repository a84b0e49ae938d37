#include "github/hot_path.h"

#include <math.h>

#include "base/markdown.h"

#define LEAST_SHARE 0.04
#define NEARLY_ALL 0.95

enum { MOST_LINES = 10, BAR_WIDTH = 10, EIGHTHS = 8, LONGEST_NAME = 40, MOST_NAMES_IN_LINE = 3 };

struct line {
    call_id first, last;
    size_t calls, depth;
};

/* In the order in which they are written. The first stands for the root, and is not. */
struct outline {
    const struct call *calls;
    struct line lines[MOST_LINES + 1];
    size_t count;
    uint64_t least_weight;
};

static bool has_line(const struct outline *outline, call_id call)
{
    for (size_t i = 0; i < outline->count; i++)
        if (outline->lines[i].first == call)
            return true;
    return false;
}

/* 0, the root, where there is none. */
static call_id heaviest_new_callee(const struct outline *outline, call_id caller)
{
    const struct call *calls = outline->calls;
    call_id heaviest = 0;
    for (call_id call = calls[caller].first_child; call; call = calls[call].next_sibling)
        if ((!heaviest || calls[call].total > calls[heaviest].total) && !has_line(outline, call))
            heaviest = call;
    return heaviest;
}

static struct line make_line(const struct outline *outline, call_id first, size_t depth)
{
    struct line line = {first, first, 1, depth};
    double nearly_all = NEARLY_ALL * (double)outline->calls[first].total;
    for (call_id next; (next = heaviest_new_callee(outline, line.last)) &&
                       (double)outline->calls[next].total >= nearly_all;
         line.calls++)
        line.last = next;
    return line;
}

/* The first line after this one that is not below it. */
static size_t end_of_branch(const struct outline *outline, size_t position)
{
    size_t end = position + 1;
    while (end < outline->count && outline->lines[end].depth > outline->lines[position].depth)
        end++;
    return end;
}

static bool add_heaviest_line(struct outline *outline)
{
    const struct call *calls = outline->calls;
    call_id best = 0;
    size_t caller = 0;
    for (size_t i = 0; i < outline->count; i++) {
        call_id call = heaviest_new_callee(outline, outline->lines[i].last);
        if (call && (!best || calls[call].total > calls[best].total)) {
            best = call;
            caller = i;
        }
    }
    if (!best || calls[best].total < outline->least_weight ||
        (outline->count > 1 && (double)calls[best].total < LEAST_SHARE * (double)calls[0].total))
        return false;
    struct line line = make_line(outline, best, outline->lines[caller].depth + 1);
    size_t place = end_of_branch(outline, caller);
    memmove(&outline->lines[place + 1], &outline->lines[place],
            (outline->count++ - place) * sizeof line);
    outline->lines[place] = line;
    return true;
}

static void write_bar(double share, struct buffer *out)
{
    static const char *const blocks[] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    long left = MAX(lround(share * BAR_WIDTH * EIGHTHS), 1);
    for (int cell = 0; cell < BAR_WIDTH; cell++, left -= EIGHTHS)
        buffer_append_text(out, blocks[MIN(MAX(left, 0), EIGHTHS)]);
    buffer_printf(out, " %3.0f%%  ", 100 * share);
}

static void write_branches(const struct outline *outline, size_t position, struct buffer *out)
{
    size_t own_depth = outline->lines[position].depth;
    for (size_t depth = 2; depth <= own_depth; depth++) {
        size_t next = position + 1;
        while (next < outline->count && outline->lines[next].depth > depth)
            next++;
        bool goes_on = next < outline->count && outline->lines[next].depth == depth;
        if (depth == own_depth)
            buffer_append_text(out, goes_on ? "├─ " : "└─ ");
        else
            buffer_append_text(out, goes_on ? "│  " : "   ");
    }
}

static void write_names(const struct call_tree *tree, const struct line *line, struct buffer *out)
{
    markdown_verbatim(out, call_tree_name(tree, line->first), LONGEST_NAME);
    if (line->calls >= MOST_NAMES_IN_LINE) {
        call_id middle = tree->calls.items[line->last].parent;
        buffer_append_text(out, " › ");
        markdown_verbatim(out,
                          line->calls > MOST_NAMES_IN_LINE ? "…" : call_tree_name(tree, middle),
                          LONGEST_NAME);
    }
    if (line->calls > 1) {
        buffer_append_text(out, " › ");
        markdown_verbatim(out, call_tree_name(tree, line->last), LONGEST_NAME);
    }
}

void hot_path_write(const struct call_tree *tree, uint64_t least_weight, struct buffer *out)
{
    struct outline outline = {tree->calls.items, .count = 1, least_weight};
    if (!outline.calls[0].total)
        return;
    while (outline.count < LENGTH_OF(outline.lines) && add_heaviest_line(&outline))
        continue;
    for (size_t i = 1; i < outline.count; i++) {
        write_bar((double)outline.calls[outline.lines[i].first].total /
                      (double)outline.calls[0].total,
                  out);
        write_branches(&outline, i, out);
        write_names(tree, &outline.lines[i], out);
        buffer_append_byte(out, '\n');
    }
}
