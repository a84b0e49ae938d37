#include "action/words.h"

#include <ctype.h>

#include "base/buffer.h"

void word_list_deinit(word_list *words)
{
    array_for_each (word, words)
        free(*word);
    free(words->items);
}

void word_list_add(word_list *words, char *word)
{
    array_push(words, word);
    array_push(words, NULL);
    words->count--;
}

char *trim_blanks(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return xstrndup(text, length);
}

/* Returns where the word ends, or null if a quote is left open. */
static const char *read_word(const char *next, struct buffer *word)
{
    char quote = 0;
    for (; *next && (quote || !isspace((unsigned char)*next)); next++) {
        if (*next == '\\' && next[1] && (!quote || (quote == '"' && strchr("\"\\", next[1]))))
            buffer_append_byte(word, *++next);
        else if (*next == quote)
            quote = 0;
        else if (!quote && (*next == '"' || *next == '\''))
            quote = *next;
        else
            buffer_append_byte(word, *next);
    }
    return quote ? NULL : next;
}

struct error *split_words(const char *text, word_list *words)
{
    for (const char *next = text; *next;) {
        AUTO_BUFFER word = {0};
        if (isspace((unsigned char)*next) || (*next == '\\' && strchr("\r\n", next[1])))
            next++;
        else if (*next == '#')
            next += strcspn(next, "\n");
        else if ((next = read_word(next, &word)))
            word_list_add(words, buffer_take_text(&word));
        else
            return error_usage("a quote is not closed; close it, or write it as \\\" or \\'");
    }
    return NULL;
}

void split_lines(const char *text, word_list *lines)
{
    AUTO_FREE char *copy = xstrdup(text);
    for (char *rest = copy, *next; (next = strtok_r(rest, "\r\n", &rest));) {
        AUTO_FREE char *line = trim_blanks(next);
        if (*line)
            word_list_add(lines, TAKE(line));
    }
}
