#include "formats/text_lines.h"

#include "base/text.h"
#include "os/encoding.h"

enum { QUOTED_LENGTH = 100 };

bool text_file_open(struct text_file *file, struct bytes bytes)
{
    file->text = text_decode(bytes);
    for (char *start = file->text; start && *start;) {
        char *end = strchrnul(start, '\n'), *next = end + (*end == '\n');
        /* Files that were joined have a byte-order mark each. */
        start += text_starts_with(start, "\xef\xbb\xbf") ? 3 : 0;
        while (end > start && strchr(" \t\x1a", end[-1]))
            end--;
        *end = 0;
        vector_push(&file->lines,
                    (struct text_line){start, strspn(start, " \t"), file->lines.count + 1});
        start = next;
    }
    return file->text;
}

void text_file_cleanup(struct text_file *file)
{
    free(file->text);
    vector_free(&file->lines);
}

static char *quote_line(const struct text_line *line)
{
    const char *body = line_body(line);
    size_t length = strlen(body), half = QUOTED_LENGTH / 2;
    return length <= QUOTED_LENGTH
               ? xasprintf("'%s'", body)
               : xasprintf("'%.*s ... %s'", (int)half, body, body + length - half);
}

struct error *line_error(const struct text_line *line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED(heap) char *problem = xvasprintf(format, arguments);
    va_end(arguments);
    SCOPED(heap) char *quoted = quote_line(line);
    return error_new("line %zu, %s: %s", line->number, quoted, problem);
}

void skipped_lines_add(struct skipped_lines *skipped, const struct text_line *line)
{
    if (*line->text && !skipped->count++)
        skipped->first = line;
}

void skipped_lines_report(const struct skipped_lines *skipped, struct made_profile *made)
{
    if (!skipped->count)
        return;
    SCOPED(heap) char *quoted = quote_line(skipped->first);
    SCOPED(heap)
    char *notice =
        skipped->count == 1
            ? xasprintf("line %zu of the imported file is no sample, and was left out: %s",
                        skipped->first->number, quoted)
            : xasprintf("%zu lines of the imported file are no samples, and were left "
                        "out; the first is line %zu: %s",
                        skipped->count, skipped->first->number, quoted);
    profile_add_notice(made->builder.profile, notice);
}

struct bytes without_offset(struct bytes name)
{
    size_t end = name.size;
    while (end && strchr(HEX_DIGITS, name.data[end - 1]))
        end--;
    bool has_offset = end > 3 && memcmp(name.data + end - 3, "+0x", 3) == 0;
    return (struct bytes){name.data, has_offset ? end - 3 : name.size};
}

uint32_t location_of_name(struct made_profile *made, uint32_t module, const char *name)
{
    /* No address is kept, since named frames give only an offset into their function. */
    bool is_address = text_starts_with(name, "0x") && !name[2 + strspn(name + 2, HEX_DIGITS)];
    return made_location(made, module, 0,
                         &(struct made_frame){.function = is_address ? NULL : name}, 1);
}

uint32_t event_of_unit(struct made_profile *made, const struct unit *unit)
{
    return made_event(made, unit->event, unit->stored_as, 0);
}

struct error *add_bare_weight(const struct text_file *file, const struct text_line *line,
                              const char *weight, struct made_sample sample,
                              struct made_profile *made)
{
    const struct unit *unit = file->unit ? file->unit : UNIT_OF_SAMPLES;
    struct number number;
    if (!number_read(weight, file->decimal_mark ? file->decimal_mark : '.', unit->exponent,
                     &number))
        return line_error(line,
                          "'%s' is no weight, or one beyond 2^63; if it has a decimal comma, give "
                          "--decimal-mark comma",
                          weight);
    if (!file->decimal_mark && number_is_ambiguous(weight) &&
        (strchr(weight, ',') || unit->stored_as != UNIT_NANOSECONDS))
        return line_error(line,
                          "the mark in '%s' may set off thousands or decimals; give "
                          "--decimal-mark point or comma",
                          weight);
    if (number.is_rounded && unit->stored_as != UNIT_NANOSECONDS)
        return line_error(
            line,
            "'%s' is no whole number of %s; if it is a time, give --unit s, ms or us, "
            "and if a point sets off thousands, --decimal-mark comma",
            weight, unit->event);
    if (!made->builder.profile->events.count && !file->unit)
        profile_set_property(made->builder.profile, "unit_is_assumed", "true");
    sample.event = event_of_unit(made, unit);
    sample.value = number.value;
    sample.count = unit == UNIT_OF_SAMPLES ? number.value : 0;
    if (sample.value)
        made_add_sample(made, sample);
    return NULL;
}
