#include "query/source_text.h"

#include "symbols/source_finder.h"

enum { WARNED_FILES_LIMIT = 3, SIGNATURE_LINES_LIMIT = 30 };

static void split_lines(struct source_text *text, struct bytes bytes, struct arena *arena)
{
    char *copy = arena_copy(arena, bytes), *end = copy + bytes.size;
    for (char *line = copy + (text_starts_with(copy, "\xef\xbb\xbf") ? 3 : 0), *at; line < end;
         line = at + 1) {
        for (at = line; at < end && *at != '\n' && *at != '\r';)
            at++;
        /* Compilers end a line at CR too, and take CR LF as one end. */
        if (*at == '\r' && at[1] == '\n')
            *at++ = 0;
        *at = 0;
        vector_push(&text->lines, line);
    }
}

const struct source_text *source_shelf_take(struct source_shelf *shelf, uint32_t file)
{
    struct source_text *text = map_get_pointer(&shelf->by_file, file);
    if (text)
        return text;
    text = xcalloc(1, sizeof *text);
    text->file = &shelf->profile->files.items[file];
    SCOPED(buffer) struct buffer bytes = {0};
    if (profile_unpack(text->file->packed_text, &bytes))
        split_lines(text, buffer_bytes(&bytes), shelf->arena);
    map_put_pointer(&shelf->by_file, file, text);
    vector_push(&shelf->texts, text);
    return text;
}

static void warn_of_missing(const struct profile_file *file, const char *result_directory,
                            warning_list *warnings)
{
    SCOPED(heap) char *command = command_for_result("finalize", result_directory);
    SCOPED(string_list) string_list candidates = {0};
    if (file->state == SOURCE_AMBIGUOUS) {
        warning_add(warnings, "no source for %s: several different files fit equally well",
                    file->path);
        string_list_split(&candidates, file->found_path, "\n");
        FOR_EACH (candidate, &candidates)
            warning_explain(warnings, "%s", *candidate);
        warning_explain(warnings, "Say which:  %s --source-map OLD=NEW", command);
        return;
    }
    warning_add(
        warnings, "no source for %s: %s", file->path,
        file->state == SOURCE_UNTRUSTED
            ? "a binary from elsewhere names it, so it is read only from a directory that you name"
        : file->state == SOURCE_NOT_FOUND
            ? "it is not there, nor in any search directory"
            : "this result keeps no text, and the file is gone or empty");
    warning_explain(warnings, "Point to the sources:  %s --source-search-dir DIR", command);
}

void source_shelf_warn(const struct source_shelf *shelf, const char *result_directory,
                       warning_list *warnings)
{
    size_t missing = 0;
    FOR_EACH (text, &shelf->texts) {
        const struct profile_file *file = (*text)->file;
        if ((*text)->lines.count && file->state == SOURCE_EDITED)
            warning_add(warnings, "%s was edited after the build, so its lines may be off",
                        file->found_path);
        else if (!(*text)->lines.count && *file->path && missing++ < WARNED_FILES_LIMIT)
            warn_of_missing(file, result_directory, warnings);
    }
    if (missing > WARNED_FILES_LIMIT)
        warning_add(warnings, "no source for %zu more files", missing - WARNED_FILES_LIMIT);
}

void source_shelf_cleanup(struct source_shelf *shelf)
{
    FOR_EACH (text, &shelf->texts) {
        vector_free(&(*text)->lines);
        free(*text);
    }
    vector_free(&shelf->texts);
    map_cleanup(&shelf->by_file);
}

const char *source_text_line(const struct source_text *text, uint32_t line)
{
    return line && line <= text->lines.count ? text->lines.items[line - 1] : NULL;
}

struct brace_scan {
    int depth;
    bool is_in_comment, is_over;
};

/* Past a string, or a character literal; a lone quote, as in a Rust lifetime, is neither. */
static const char *skip_literal(const char *at)
{
    const char *end = at + 1;
    while (*end && *end != *at)
        end += 1 + (*end == '\\' && end[1]);
    return *end && (*at == '"' || end - at == 2 || at[1] == '\\') ? end : at;
}

static void scan_line(struct brace_scan *scan, const char *line)
{
    for (const char *at = line; *at && !scan->is_over; at++) {
        if (text_starts_with(at, scan->is_in_comment ? "*/" : "/*")) {
            scan->is_in_comment = !scan->is_in_comment;
            at++;
        } else if (scan->is_in_comment) {
            continue;
        } else if (text_starts_with(at, "//")) {
            return;
        } else if (*at == '"' || *at == '\'') {
            at = skip_literal(at);
        } else if (*at == '{') {
            scan->depth++;
        } else if (*at == '}') {
            scan->is_over = --scan->depth <= 0 && !strchr(at, '{');
        }
    }
}

uint32_t source_text_function_end(const struct source_text *text, uint32_t first)
{
    struct brace_scan scan = {0};
    for (uint32_t line = first; source_text_line(text, line); line++) {
        scan_line(&scan, source_text_line(text, line));
        if (scan.is_over)
            return line;
        if (!scan.depth && line - first > SIGNATURE_LINES_LIMIT)
            break;
    }
    return 0;
}
