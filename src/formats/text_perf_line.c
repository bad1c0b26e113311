#include "formats/text_perf_line.h"

#include "base/text.h"

#define DIGITS "0123456789"
#define INLINED " (inlined)"

/* perf pads its fields, which tells a period from a thread's id and an address from a name. */
enum { PERIOD_WIDTH = 10, LONGEST_ID = 7, WORD_LIMIT = 256 };

struct word {
    const char *start, *end;
    size_t width; /* with its padding */
};

static struct bytes between(const char *start, const char *end)
{
    return (struct bytes){(const uint8_t *)start, (size_t)(end - start)};
}

/* The parenthesis that the last character closes, if a space comes before it. */
static const char *module_start(const char *start, const char *end)
{
    size_t depth = 0;
    for (const char *at = end - 1; at > start && end[-1] == ')'; at--) {
        depth += *at == ')';
        if (*at == '(' && !--depth)
            return at[-1] == ' ' ? at : NULL;
    }
    return NULL;
}

bool script_frame_read(const char *text, struct script_frame *frame)
{
    text += strspn(text, " \t");
    const char *start = text + strspn(text, HEX_DIGITS), *end = text + strlen(text);
    if (start == text || start - text > SCRIPT_ADDRESS_WIDTH || (*start && *start != ' '))
        return false;
    *frame = (struct script_frame){.address = strtoull(text, NULL, 16),
                                   .is_inlined = text_ends_with(start, INLINED)};
    end -= frame->is_inlined ? strlen(INLINED) : 0;
    const char *module = module_start(start, end);
    if (module) {
        frame->module = without_offset(between(module + 1, end - 1));
        end = module - 1;
    }
    while (start < end && *start == ' ')
        start++;
    frame->symbol = without_offset(between(start, end));
    return true;
}

bool script_source_read(const char *text, struct script_frame *frame)
{
    bool is_inlined = text_ends_with(text, INLINED);
    const char *end = text + strlen(text) - (is_inlined ? strlen(INLINED) : 0);
    const char *colon = memrchr(text, ':', (size_t)(end - text));
    bool has_line = colon && colon + 1 < end && colon + 1 + strspn(colon + 1, DIGITS "?") == end;
    if (!has_line && (end == text || end[-1] != ']') && !strstr(text, "+"))
        return false;
    frame->is_inlined |= is_inlined;
    frame->line = has_line ? (uint32_t)strtoul(colon + 1, NULL, 10) : 0;
    frame->file = between(text, frame->line ? colon : text);
    return true;
}

static size_t split_words(const char *text, struct word *words)
{
    size_t count = 0;
    for (; *text && count < WORD_LIMIT; count++) {
        const char *start = text + strspn(text, " \t"), *end = start + strcspn(start, " \t");
        words[count] = (struct word){start, end, (size_t)(end - text) - (count > 0)};
        text = end;
    }
    return count;
}

static bool consists_of(const struct word *word, const char *characters)
{
    return word->start + strspn(word->start, characters) >= word->end;
}

static bool read_time(const struct word *word, struct script_heading *heading)
{
    if (word->end[-1] != ':' || !consists_of(word, DIGITS ".,:"))
        return false;
    SCOPED(heap) char *text = xstrndup(word->start, (size_t)(word->end - word->start - 1));
    const char *mark = strpbrk(text, ".,");
    struct number time;
    if (!mark || !number_read(text, *mark, 9, &time))
        return false;
    heading->time_ns = time.value;
    return heading->has_time = true;
}

static bool is_cpu(const struct word *word)
{
    return *word->start == '[' && word->end[-1] == ']' && consists_of(word, "[-]" DIGITS);
}

static bool is_ids(const struct word *word)
{
    return consists_of(word, "-/" DIGITS) && is_digit(word->end[-1]);
}

static bool is_time_of_day(const struct word *word)
{
    return consists_of(word, DIGITS ":.") && word->end - word->start > 2 && word->start[2] == ':';
}

static bool is_period(const struct word *words, size_t at)
{
    const struct word *word = &words[at];
    return consists_of(word, DIGITS) &&
           (word->width >= PERIOD_WIDTH || word->end - word->start > LONGEST_ID ||
            (at && (is_cpu(word - 1) || (is_ids(word - 1) && !consists_of(word - 1, DIGITS)))));
}

/* The name of a thread is whatever is left, and may have spaces and numbers. */
static void read_task(const struct word *words, size_t count, struct script_heading *heading)
{
    /* -F misc and tod add the processor's mode and the date. */
    if (count > 2 && is_time_of_day(&words[count - 1]))
        count -= 2;
    if (count > 1 && consists_of(&words[count - 1], "KUHGgMESp") &&
        (is_cpu(&words[count - 2]) || is_ids(&words[count - 2])))
        count--;
    if (count && is_cpu(&words[count - 1])) {
        heading->has_cpu = words[--count].start[1] != '-';
        heading->cpu = (uint32_t)strtoul(words[count].start + 1, NULL, 10);
    }
    if (count && is_ids(&words[count - 1])) {
        char *rest;
        long first = strtol(words[--count].start, &rest, 10);
        long tid = *rest == '/' ? strtol(rest + 1, NULL, 10) : first;
        heading->pid = *rest == '/' ? (uint32_t)MAX(first, 0) : 0;
        heading->tid = (uint32_t)MAX(tid, 0);
        heading->has_tid = true;
    }
    if (count)
        heading->command = between(words[0].start, words[count - 1].end);
}

/* The last, since -F addr and a tracepoint's fields come before it. `count` if there is none. */
static size_t find_address(const struct word *words, size_t first, size_t count)
{
    for (size_t at = count; at-- > first;)
        if (consists_of(&words[at], HEX_DIGITS) &&
            words[at].width >= SCRIPT_ADDRESS_WIDTH + (size_t)!at)
            return at;
    /* Text that was pasted may have lost its padding. */
    return first && first + 2 < count && consists_of(&words[first], HEX_DIGITS) &&
                   words[count - 1].end[-1] == ')'
               ? first
               : count;
}

static size_t find_event(const struct word *words, size_t count)
{
    for (size_t at = 1; at < count; at++)
        if (words[at].end[-1] == ':' && (is_ids(&words[at - 1]) || is_cpu(&words[at - 1])))
            return at;
    size_t at = 0, address = find_address(words, 0, count);
    while (at < address && words[at].end[-1] != ':')
        at++;
    return at < address ? at : count;
}

struct script_heading script_heading_read(const char *text)
{
    struct script_heading heading = {0};
    struct word words[WORD_LIMIT];
    size_t count = split_words(text, words), task_end = 0;
    while (task_end < count && !read_time(&words[task_end], &heading))
        task_end++;
    size_t next = task_end + 1, period = count;
    if (heading.has_time) {
        if (next < count && consists_of(&words[next], DIGITS) &&
            words[next].width < SCRIPT_ADDRESS_WIDTH)
            period = next++;
    } else {
        next = task_end = find_event(words, count);
        if (next == count)
            next = task_end = find_address(words, 0, count);
        if (task_end && is_period(words, task_end - 1))
            period = --task_end;
    }
    heading.has_period = period < count;
    heading.period = heading.has_period ? strtoull(words[period].start, NULL, 10) : 0;
    if (next < count && words[next].end[-1] == ':') {
        heading.event = between(words[next].start, words[next].end - 1);
        next++;
    }
    read_task(words, task_end, &heading);
    size_t address = find_address(words, MIN(next, count), count);
    heading.has_frame = address < count && script_frame_read(words[address].start, &heading.frame);
    return heading;
}
