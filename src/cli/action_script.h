/* Shell text as a command line, the way the runner makes one for a `run:` step. */
#ifndef FLAME_CLI_ACTION_SCRIPT_H
#define FLAME_CLI_ACTION_SCRIPT_H

#include "base/array.h"

/* Owns its words. A null pointer follows the last, so `items` serves as an argv. */
typedef ARRAY(char *) word_list;

#define AUTO_WORDS AUTO(word_list_deinit) word_list

void word_list_deinit(word_list *words);
/* Takes the word over. */
void word_list_add(word_list *words, char *word);

/* A copy without the blanks around it. */
char *trimmed(const char *text);

/* Adds the words of `text`. Quotes, backslashes and comments work as in a shell, and nothing is
 * expanded. */
struct error *split_words(const char *text, word_list *words);

/* Whether `shell` is a name that the runner knows, or a command line that holds {0}. */
struct error *script_check_shell(const char *shell);

/* Writes the script to `path_stem` plus the shell's suffix, and adds the words that run it. */
struct error *script_write(const char *shell, const char *script, const char *path_stem,
                           word_list *command);

#endif
