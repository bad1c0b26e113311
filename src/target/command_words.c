#include "target/command_words.h"

#define BLANKS " \t\n"

static bool is_escape(const char *at, char quote)
{
    return *at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`\n", at[1])));
}

/* Returns the end of the word, or NULL if a quote stays open. */
static const char *read_word(const char *at, struct buffer *word)
{
    char quote = 0;
    for (; *at && (quote || !strchr(BLANKS, *at)); at++) {
        if (is_escape(at, quote)) {
            if (*++at != '\n')
                buffer_u8(word, (uint8_t)*at);
        } else if (*at == quote) {
            quote = 0;
        } else if (!quote && strchr("'\"", *at)) {
            quote = *at;
        } else {
            buffer_u8(word, (uint8_t)*at);
        }
    }
    return quote ? NULL : at;
}

struct error *command_words_split(const char *command, string_list *words)
{
    for (const char *at = command; *(at += strspn(at, BLANKS));) {
        SCOPED(buffer) struct buffer word = {0};
        if (!(at = read_word(at, &word)))
            return error_usage("a quote is never closed in: %s", command);
        string_list_add(words, buffer_text(&word));
    }
    return words->count ? NULL : error_usage("it is empty");
}
