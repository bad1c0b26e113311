/* Strings, lists of strings, and paths as text. */
#pragma once

#include "base/buffer.h"

static inline bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix);
/* Whether it is one of the words, which stand between spaces. */
bool text_has_word(const char *words, const char *word);
/* Frees *slot and stores a copy of the text, which may be NULL. */
void text_replace(char **slot, const char *text);
/* Removes white space from both ends, in place. */
char *text_trim(char *text);
NEVER_NULL char *text_hex(struct bytes bytes);
/* Digits only, and all of the text. */
bool text_to_u64(const char *text, uint64_t *out);
/* Adds the numbers of a list such as "0,2-5". */
bool text_to_number_list(const char *text, u32_vector *out);
/* The word in the quotes that a POSIX shell needs to read it back, if it needs any. */
void text_shell_quote(struct buffer *out, const char *word);
/* The length of the character that starts here, or 0 if it is not UTF-8. */
size_t utf8_length(const char *text);
/* Whether a terminal would obey the character that starts here, rather than show it. */
bool utf8_is_control(const char *text);
/* For qsort on an array of strings. */
int text_compare(const void *left, const void *right);

/* After the last slash or, for the paths of other systems, backslash. */
const char *path_base_name(const char *path);
NEVER_NULL char *path_directory(const char *path);
/* `name` itself if it is absolute. */
NEVER_NULL char *path_join(const char *directory, const char *name);
/* Without ".", doubled slashes and "name/..". Does not look at the disk. */
NEVER_NULL char *path_normalize(const char *path);
bool path_is_within(const char *path, const char *directory);

/* Owns its strings. items[count] is NULL once anything was added, as exec wants. */
typedef VECTOR(char *) string_list;

void string_list_add(string_list *list, const char *text);
void string_list_take(string_list *list, char *text);
void string_list_add_all(string_list *list, const string_list *more);
bool string_list_has(const string_list *list, const char *text);
/* Returns whether the text was new. */
bool string_list_add_once(string_list *list, const char *text);
/* Adds the non-empty pieces between the separators. */
void string_list_split(string_list *list, const char *text, const char *separators);
NEVER_NULL char *string_list_join(const string_list *list, const char *separator);
/* As one shell command. */
NEVER_NULL char *string_list_quote(const string_list *list);
void string_list_cleanup(string_list *list);
