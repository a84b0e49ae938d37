/* Lists of words, and the splitting of an input into them. */
#ifndef FLAME_ACTION_WORDS_H
#define FLAME_ACTION_WORDS_H

#include "base/array.h"

/* Owns its words. A null pointer follows the last, so `items` serves as an argv. */
typedef ARRAY(char *) word_list;

#define AUTO_WORDS AUTO(word_list_deinit) word_list

void word_list_deinit(word_list *words);
/* Takes the word over. */
void word_list_add(word_list *words, char *word);

/* A copy without the blanks around it. */
char *trim_blanks(const char *text);

/* Adds the words of `text`. Quotes, backslashes and comments work as in a shell, and nothing is
 * expanded. */
struct error *split_words(const char *text, word_list *words);

/* Adds the lines of `text`, trimmed, except blank ones. */
void split_lines(const char *text, word_list *lines);

#endif
