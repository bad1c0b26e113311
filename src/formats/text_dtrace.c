/*
 * A DTrace aggregation by stacks. Each entry has any other keys, then one or two stacks of
 * "MODULE`FUNCTION+OFFSET" from the innermost frame on, then its count.
 */
#include "base/text.h"
#include "formats/text_formats.h"

enum { FRAME_INDENT = 14 };

struct entry {
    struct made_profile *made;
    const struct text_line *first;
    string_list keys;
    u32_vector locations;
    size_t second_stack; /* where it starts; 0 if there is only one */
};

static void entry_cleanup(struct entry *entry)
{
    string_list_cleanup(&entry->keys);
    vector_free(&entry->locations);
}

static bool is_count(const char *text)
{
    return *text && !text[strspn(text, "-0123456789,.")];
}

static bool is_plain_frame(const struct text_line *line)
{
    return strchr(line->text, '`') || text_starts_with(line_body(line), "0x");
}

/* jstack() names Java's methods without a module. */
static bool is_frame(const struct text_line *line)
{
    return !is_count(line_body(line)) && (is_plain_frame(line) || line->indent >= FRAME_INDENT);
}

static bool is_probe_heading(const struct text_line *line)
{
    return text_starts_with(line_body(line), "CPU") && text_ends_with(line->text, "FUNCTION:NAME");
}

static bool recognize(const struct text_file *file)
{
    bool follows_frame = false;
    for (size_t at = 0; at < MIN(file->lines.count, RECOGNIZED_LINES); at++) {
        const struct text_line *line = &file->lines.items[at];
        if (is_probe_heading(line) || (follows_frame && is_count(line_body(line))) ||
            (line->indent == FRAME_INDENT && strchr(line->text, '`')))
            return true;
        follows_frame = *line->text ? is_plain_frame(line) : follows_frame;
    }
    return false;
}

static void add_frame(struct entry *entry, const char *text)
{
    struct bytes bare = without_offset(bytes_of_text(text));
    SCOPED(heap) char *copy = xstrndup(text, bare.size);
    char *tick = strchr(copy, '`');
    if (tick)
        *tick = 0;
    uint32_t module = tick ? made_module(entry->made, copy, NULL) : 0;
    vector_push(&entry->locations, location_of_name(entry->made, module, tick ? tick + 1 : copy));
}

static bool is_in_kernel(const struct entry *entry, size_t first, size_t end)
{
    const struct profile *profile = entry->made->builder.profile;
    for (size_t at = first; at < end; at++)
        if (profile->modules.items[profile->locations.items[entry->locations.items[at]].module]
                .kind == MODULE_KERNEL)
            return true;
    return false;
}

/* The user's stack calls the kernel's, whichever key came first. */
static uint32_t build_stack(const struct entry *entry)
{
    size_t count = entry->locations.count, second = entry->second_stack;
    size_t innermost =
        is_in_kernel(entry, second, count) && !is_in_kernel(entry, 0, second) ? second : 0;
    uint32_t stack = 0;
    for (size_t at = count; at--;)
        stack = made_stack(entry->made, stack, entry->locations.items[(innermost + at) % count]);
    return stack;
}

static struct error *close_entry(struct entry *entry, const struct text_file *file,
                                 const struct text_line *line, const char *count)
{
    SCOPED(heap) char *keys = string_list_join(&entry->keys, " ");
    struct made_sample sample = {
        .stack = build_stack(entry),
        .thread = made_thread(entry->made, (struct made_thread){.process = keys, keys})};
    entry_cleanup(entry);
    *entry = (struct entry){.made = entry->made};
    return add_bare_weight(file, line, count, sample, entry->made);
}

/* The count shares its line with a last key that is no stack, after padding. */
static char *count_after_key(char *text)
{
    char *space = strrchr(text, ' ');
    if (!space || space == text || space[-1] != ' ' || !is_count(space + 1))
        return NULL;
    *space = 0;
    return space + 1;
}

static struct error *read_line(struct entry *entry, const struct text_file *file,
                               const struct text_line *line)
{
    SCOPED(heap) char *text = xstrdup(line_body(line));
    if (strstr(text, "- Distribution -"))
        return line_error(line, "a distribution has no single weight; aggregate with count() or "
                                "sum()");
    bool precedes_frame = line < vector_last(&file->lines) && is_frame(line + 1);
    if (is_count(text) && (entry->first || !precedes_frame))
        return close_entry(entry, file, line, text);
    bool is_flat = !entry->first && is_plain_frame(line);
    char *count = entry->locations.count || is_flat ? count_after_key(text) : NULL;
    if (is_frame(line) && !strstr(text_trim(text), "   ")) {
        if (entry->locations.count && !*line[-1].text && entry->second_stack)
            return line_error(line, "a third stack starts here, so a count is missing above; "
                                    "import the file as dtrace wrote it");
        if (entry->locations.count && !*line[-1].text)
            entry->second_stack = entry->locations.count;
        add_frame(entry, text);
    } else {
        string_list_split(&entry->keys, text, " \t");
    }
    entry->first = entry->first ? entry->first : line;
    return count ? close_entry(entry, file, line, count) : NULL;
}

static struct error *read_lines(const struct text_file *file, struct made_profile *made)
{
    SCOPED(entry) struct entry entry = {.made = made};
    struct skipped_lines skipped = {0};
    bool lists_probes = false;
    FOR_EACH (line, &file->lines) {
        lists_probes = is_probe_heading(line) ||
                       (lists_probes && strchr(line->text, ':') && !is_plain_frame(line));
        bool is_matched = text_starts_with(line->text, "dtrace: ") && strstr(line->text, "matched");
        if (lists_probes || is_matched || !*line->text)
            continue;
        if (line->indent || is_count(line->text) ||
            (is_plain_frame(line) && !text_starts_with(line->text, "dtrace: ")))
            TRY(read_line(&entry, file, line));
        else
            skipped_lines_add(&skipped, line);
    }
    if (entry.first)
        return line_error(entry.first, "no count follows it; if the file was cut off, delete the "
                                       "lines from this one on");
    skipped_lines_report(&skipped, made);
    return NULL;
}

const struct text_format dtrace_format = {"dtrace", "DTrace's counts of stacks", recognize,
                                          read_lines, true};
