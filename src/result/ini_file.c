#include "result/ini_file.h"

#include "os/encoding.h"
#include "os/file.h"

#include <ctype.h>
#include <ini.h>
#include <stdio.h>

enum { FILE_SIZE_LIMIT = 1 << 20 };

static char *canonical_name(const char *name)
{
    SCOPED(heap) char *copy = xstrdup(name + strspn(name, "- \t"));
    for (char *at = copy; *at; at++)
        *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
    return xstrdup(text_trim(copy));
}

static bool is_end_of_value(const char *rest)
{
    const char *next = rest + strspn(rest, " \t");
    return !*next || (next > rest && (*next == ';' || *next == '#'));
}

/* Adds what stands between the quote at `at` and its partner. Returns the partner, or NULL. */
static const char *read_quoted(const char *at, struct buffer *out)
{
    for (char quote = *at++; *at != quote; at++) {
        if (!*at)
            return NULL;
        bool is_escape = quote == '"' && *at == '\\' && at[1] && strchr("\"\\nr", at[1]);
        at += is_escape;
        buffer_u8(out, is_escape && *at == 'n'   ? '\n'
                       : is_escape && *at == 'r' ? '\r'
                                                 : (uint8_t)*at);
    }
    return at;
}

/* inih would cut a value at a comment character even inside quotes. */
static char *plain_value(const char *value)
{
    SCOPED(buffer) struct buffer inner = {0};
    const char *at = *value == ';' || *value == '#' ? value + strlen(value) : value;
    const char *start = at;
    for (; !is_end_of_value(at); at++) {
        inner.size = 0;
        const char *partner = *at == '"' || *at == '\'' ? read_quoted(at, &inner) : NULL;
        if (partner && at == start && is_end_of_value(partner + 1))
            return buffer_take_text(&inner);
        at = partner ? partner : at;
    }
    return xstrndup(start, (size_t)(at - start));
}

struct parsing {
    struct ini *ini;
    size_t line;
};

static char *next_line(char *room, int size, void *context)
{
    struct parsing *parsing = context;
    if (parsing->line == parsing->ini->lines.count)
        return NULL;
    snprintf(room, (size_t)size, "%s\n", parsing->ini->lines.items[parsing->line++]);
    return room;
}

static int take_entry(void *context, const char *section, const char *key, const char *value)
{
    struct parsing *parsing = context;
    SCOPED(heap) char *bare_key = plain_value(key);
    vector_push(&parsing->ini->entries,
                (struct ini_entry){canonical_name(section), canonical_name(bare_key),
                                   value ? plain_value(value) : NULL, parsing->line});
    return true;
}

static void forget_entries(struct ini *ini)
{
    FOR_EACH (entry, &ini->entries) {
        free(entry->section);
        free(entry->key);
        free(entry->value);
    }
    vector_free(&ini->entries);
}

static void parse(struct ini *ini)
{
    size_t longest = INI_MAX_LINE;
    FOR_EACH (line, &ini->lines)
        longest = MAX(longest, strlen(*line) + 3);
    ini_allow_multiline = ini_allow_inline_comments = ini_use_stack = false;
    ini_allow_no_value = true;
    ini_initial_alloc = ini_max_line = (int)longest;
    forget_entries(ini);
    struct parsing parsing = {ini, 0};
    int bad_line = ini_parse_stream(next_line, &parsing, take_entry, &parsing);
    ini->bad_line = (size_t)MAX(bad_line, 0);
}

struct error *ini_load(struct ini *ini, const char *path)
{
    *ini = (struct ini){.path = xstrdup(path), .exists = file_exists(path)};
    if (!ini->exists)
        return NULL;
    SCOPED(file_view) struct file_view file = {0};
    TRY(file_view_open(path, &file));
    SCOPED(heap) char *text = file.bytes.size <= FILE_SIZE_LIMIT ? text_decode(file.bytes) : NULL;
    if (!text)
        return error_new("%s is no settings file: it is not text, or far too long; remove it",
                         path);
    ini->has_crlf = file.bytes.size && memchr(file.bytes.data, '\r', file.bytes.size);
    for (char *rest = text; rest && *rest;)
        string_list_add(&ini->lines, strsep(&rest, "\n"));
    parse(ini);
    return NULL;
}

static char *spell_entry(const char *key, const char *value)
{
    SCOPED(heap) char *reread = plain_value(value);
    if (text_equal(reread, value) && !isspace((unsigned char)*value) && !strpbrk(value, "\r\n"))
        return xasprintf("%s = %s", key, value);
    struct buffer line = {0};
    buffer_printf(&line, "%s = \"", key);
    for (; *value; value++) {
        if (strchr("\"\\\r\n", *value))
            buffer_u8(&line, '\\');
        buffer_u8(&line, *value == '\n' ? 'n' : *value == '\r' ? 'r' : (uint8_t)*value);
    }
    buffer_u8(&line, '"');
    return buffer_take_text(&line);
}

/* The number of the line after which a new entry goes. */
static size_t end_of_section(struct ini *ini, const char *section)
{
    SCOPED(heap) char *heading = xasprintf("[%s]", section);
    size_t end = 0;
    for (size_t line = 0; line < ini->lines.count; line++) {
        SCOPED(heap) char *name = canonical_name(ini->lines.items[line]);
        end = text_starts_with(name, heading) ? line + 1 : end;
    }
    FOR_EACH (entry, &ini->entries)
        end = text_equal(entry->section, section) ? MAX(end, entry->line) : end;
    if (!end)
        string_list_add(&ini->lines, heading);
    return end ? end : ini->lines.count;
}

static bool has_key(const struct ini_entry *entry, const char *section, const char *key)
{
    return text_equal(entry->section, section) && text_equal(entry->key, key);
}

void ini_set(struct ini *ini, const char *section, const char *key, const string_list *values)
{
    size_t place = 0, same = 0, count = 0;
    FOR_EACH (entry, &ini->entries) {
        if (has_key(entry, section, key)) {
            same += count < values->count && entry->value &&
                    text_equal(entry->value, values->items[count]);
            count++;
            place = entry->line;
        }
    }
    if (same == count && count == values->count)
        return;
    place = place ? place : end_of_section(ini, section);
    string_list lines = {0};
    const struct ini_entry *entry = ini->entries.items;
    for (size_t line = 1; line <= ini->lines.count; line++) {
        bool is_entry =
            entry && entry < ini->entries.items + ini->entries.count && entry->line == line;
        if (!is_entry || !has_key(entry++, section, key))
            string_list_add(&lines, ini->lines.items[line - 1]);
        for (size_t i = 0; line == place && i < values->count; i++)
            string_list_take(&lines, spell_entry(key, values->items[i]));
    }
    string_list_cleanup(&ini->lines);
    ini->lines = lines;
    parse(ini);
}

struct error *ini_save(const struct ini *ini)
{
    SCOPED(buffer) struct buffer text = {0};
    FOR_EACH (line, &ini->lines)
        buffer_printf(&text, "%s%s", *line, ini->has_crlf ? "\r\n" : "\n");
    return file_replace(ini->path, buffer_bytes(&text));
}

void ini_cleanup(struct ini *ini)
{
    forget_entries(ini);
    string_list_cleanup(&ini->lines);
    free(TAKE(ini->path));
}
