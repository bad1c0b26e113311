#include "cli/vtune.h"

#include "cli/actions.h"
#include "cli/vtune_line.h"
#include "events/analysis.h"
#include "os/file.h"
#include "query/choice.h"
#include "query/reports.h"
#include "result/names.h"

#include <strings.h>

struct translation {
    struct vtune_line line;
    struct vtune_command *command;
    unsigned action_bit;
    const char *subject; /* the analysis type, the kind of report, the command or the file */
    string_list options;
    bool has_events;
};

static void translation_cleanup(struct translation *work)
{
    vtune_line_cleanup(&work->line);
    string_list_cleanup(&work->options);
}

/* The last one given, or NULL. */
static const char *value_of(const struct translation *work, const char *name)
{
    const char *value = NULL;
    FOR_EACH (option, &work->line.options)
        if (text_equal(option->name, name))
            value = option->value;
    return value;
}

static struct error *put(struct translation *work, const char *name, const char *value)
{
    string_list_take(&work->options, xasprintf("--%s=%s", name, value));
    return NULL;
}

/* A word that is not VTune's stays as it is, for the ordinary spelling to take or refuse. */
static struct error *our_name(struct translation *work, const struct vtune_name *names,
                              const char *what, const char **word)
{
    const struct vtune_name *known;
    *word = vtune_plain_dashes(&work->line.arena, *word);
    *word += strspn(*word, "-");
    TRY(vtune_name_find(names, what, *word, &known));
    if (known && !known->ours)
        return vtune_name_refusal(known, arena_printf(&work->line.arena, "%s ", what), NULL);
    *word = known ? known->ours : *word;
    return NULL;
}

static struct error *put_knob_of(struct translation *work, const struct vtune_name *names,
                                 const char *text)
{
    const char *value = strchrnul(text, '=');
    char *name = vtune_plain_dashes(&work->line.arena, text);
    *strchrnul(name, '=') = 0;
    value += *value != 0;
    const struct vtune_name *known = vtune_name_exact(names, name);
    if (!known && !knob_find(name))
        TRY(vtune_name_find(names, "knob", name, &known));
    if (!known && names == vtune_knobs)
        return put(work, "knob", text);
    if (!known)
        return error_usage("Sonde cannot honour VTune's -report-knob %s; drop it", name);
    work->has_events |= text_equal(known->name, "event-config");
    /* To VTune, 0 is a stack without limit; to Sonde, no stack. */
    if (text_equal(known->name, "stack-size") && text_equal(value, "0"))
        value = arena_printf(&work->line.arena, "%d", STACK_SIZE_MAX);
    if (known->ours)
        return put(work, "knob", arena_printf(&work->line.arena, "%s=%s", known->ours, value));
    if (text_equal(known->name, "collection-detail") && text_equal(value, "stack-sampling"))
        return put(work, "knob", "enable-stack-collection=true");
    if (text_equal(known->name, "collection-detail") && text_equal(value, "hotspots-sampling"))
        return put(work, "knob", "enable-stack-collection=false");
    return vtune_name_is_harmless(known, value) ? NULL : vtune_name_refusal(known, "knob ", value);
}

static struct error *put_knob(struct translation *work, const char *value)
{
    return put_knob_of(work, vtune_knobs, value);
}

static struct error *put_report_knob(struct translation *work, const char *value)
{
    return put_knob_of(work, vtune_report_knobs, value);
}

static struct error *put_stack_size(struct translation *work, const char *value)
{
    return put_knob(work, arena_printf(&work->line.arena, "stack-size=%s", value));
}

static struct error *put_cpu_mask(struct translation *work, const char *value)
{
    return strcasecmp(value, "all") ? put(work, "cpu-mask", value) : NULL;
}

static struct error *put_finalization(struct translation *work, const char *value)
{
    return put(work, "finalization-mode",
               text_equal(value, "fast")   ? "full"
               : text_equal(value, "none") ? "deferred"
                                           : value);
}

static struct error *put_auto_finalize(struct translation *work, const char *value)
{
    return put_finalization(work, text_equal(value, "true") ? "full" : "deferred");
}

/* Older versions wrote what to look for, and how, before it: all:rp=DIR. */
static struct error *put_search_directory(struct translation *work, const char *value)
{
    const char *kind = arena_printf(&work->line.arena, "%.*s", (int)strcspn(value, ":="), value);
    const char *equals = strchr(value, '=');
    if (!equals || !text_has_word("all bin sym src", kind))
        return put(work, "search-dir", value);
    if (text_has_word("all src", kind))
        TRY(put(work, "source-search-dir", equals + 1));
    return text_equal(kind, "src") ? NULL : put(work, "search-dir", equals + 1);
}

static struct error *put_result(struct translation *work, const char *value)
{
    const char *parent = value_of(work, "user-data-dir");
    SCOPED(heap) char *path = parent ? path_join(parent, value) : xstrdup(value);
    /* A script may name the file that VTune keeps in a result's directory. */
    bool is_inner_file = (text_ends_with(path, ".vtune") || text_ends_with(path, ".amplxe")) &&
                         strchr(value, '/') && !file_exists(path) &&
                         !(work->action_bit & (FOR_COLLECT | FOR_IMPORT));
    SCOPED(heap) char *directory = is_inner_file ? path_directory(path) : NULL;
    return put(work, "result-dir", directory ? directory : path);
}

static struct error *put_data_directory(struct translation *work, const char *value)
{
    (void)value;
    return value_of(work, "result-dir") || !(work->action_bit & FOR_READERS)
               ? NULL
               : put_result(work, DEFAULT_RESULT_TEMPLATE);
}

static struct error *put_filter(struct translation *work, const char *text)
{
    const char *equals = strchr(text, '=');
    if (!equals)
        return NULL;
    bool is_negated = equals > text && equals[-1] == '!';
    const char *key =
        text_trim(arena_printf(&work->line.arena, "%.*s", (int)(equals - text) - is_negated, text));
    for (char *space; (space = strchr(key, ' '));)
        *space = '-';
    TRY(our_name(work, vtune_keys, "filter key", &key));
    const char *value = equals + 1, *tid = strstr(value, " (TID: ");
    if (tid && text_equal(key, "thread")) {
        tid += strlen(" (TID: ");
        value = arena_printf(&work->line.arena, "%.*s", (int)strcspn(tid, ")"), tid);
    }
    return put(work, "filter",
               arena_printf(&work->line.arena, "%s%s=%s", key, is_negated ? "!" : "", value));
}

static struct error *put_groups(struct translation *work, const char *value)
{
    SCOPED(string_list) string_list keys = {0};
    string_list_split(&keys, value, ", ");
    FOR_EACH (given, &keys) {
        const char *key = *given;
        TRY(our_name(work, vtune_keys, "grouping", &key));
        if (!value_of(work, "source-object"))
            TRY(put(work, "group-by", key));
        else if (text_equal(key, "address"))
            work->subject = "assembly";
        else if (!text_equal(key, "source-line"))
            return error_usage("-source-object is grouped by source-line or address, not by %s",
                               key);
    }
    return NULL;
}

static struct error *put_source_object(struct translation *work, const char *value)
{
    const char *equals = strchr(value, '=');
    const char *key = arena_printf(&work->line.arena, "%.*s", (int)strcspn(value, "="), value);
    TRY(our_name(work, vtune_keys, "source object", &key));
    if (!equals || !text_equal(key, "function"))
        return error_usage("Sonde cannot honour VTune's -source-object %s; give function=NAME, or "
                           "use -group-by source-line with -filter",
                           value);
    return put(work, "function", equals + 1);
}

static struct error *put_threshold(struct translation *work, const char *value)
{
    uint64_t *percent = &work->command->wishes.cumulative_percent;
    if (!text_to_u64(value, percent) || !*percent || *percent > 100)
        return error_usage("-cumulative-threshold-percent takes 1 to 100, not '%s'", value);
    if (!text_has_word("hotspots hw-events", work->subject))
        return error_usage("-cumulative-threshold-percent is for hotspots and hw-events; the %s "
                           "report takes -limit",
                           work->subject);
    const char *format = value_of(work, "format");
    return format && text_equal(format, "json")
               ? error_usage("-cumulative-threshold-percent is for text and CSV; JSON takes -limit")
               : NULL;
}

static struct error *put_width(struct translation *work, const char *value)
{
    return text_to_u64(value, &work->command->wishes.width)
               ? NULL
               : error_usage("-report-width takes a number of characters, not '%s'", value);
}

static struct error *put_delimiter(struct translation *work, const char *value)
{
    if (!value_of(work, "format"))
        TRY(put(work, "format", "csv"));
    return put(work, "csv-delimiter", text_equal(value, "\\t") ? "tab" : value);
}

static const struct {
    const char *name;
    unsigned actions;
    struct error *(*put)(struct translation *work, const char *value);
} converters[] = {
    {"auto-finalize", FOR_COLLECT, put_auto_finalize},
    {"cpu-mask", FOR_COLLECT, put_cpu_mask},
    {"csv-delimiter", FOR_REPORT, put_delimiter},
    {"cumulative-threshold-percent", FOR_REPORT, put_threshold},
    {"filter", FOR_REPORT, put_filter},
    {"finalization-mode", FOR_COLLECT, put_finalization},
    {"group-by", FOR_REPORT, put_groups},
    {"knob", FOR_COLLECT, put_knob},
    {"report-knob", FOR_REPORT, put_report_knob},
    {"report-width", FOR_REPORT, put_width},
    {"result-dir", FOR_ALL, put_result},
    {"search-dir", FOR_READERS, put_search_directory},
    {"source-object", FOR_REPORT, put_source_object},
    {"stack-size", FOR_COLLECT, put_stack_size},
    {"user-data-dir", FOR_ALL, put_data_directory},
};

static struct error *put_option(struct translation *work, const struct vtune_option *option)
{
    FOR_EACH_IN_ARRAY (converter, converters)
        if (text_equal(converter->name, option->name) && converter->actions & work->action_bit)
            return converter->put(work, option->value);
    const struct vtune_name *known = option->known;
    bool is_negated;
    if (!known ||
        (known->ours && option_find(known->ours, &is_negated)->actions & work->action_bit))
        return put(work, option->name, option->value);
    if (vtune_name_is_harmless(known, option->value))
        return NULL;
    if (known->advice)
        return vtune_name_refusal(known, "-", known->is_flag ? NULL : option->value);
    return error_usage("-%s does not take -%s; 'sonde help %s' lists its options",
                       work->line.action.name, option->name, work->line.action.known->ours);
}

static bool is_our_report(const char *name)
{
    size_t index;
    return succeeded(CHOOSE("report", name, report_kinds, &index));
}

/* What follows the action's name. */
static struct error *our_subject(struct translation *work, const char *action, const char **word)
{
    if (text_equal(action, "collect") && !analysis_find(*word))
        return our_name(work, vtune_types, "analysis type", word);
    if (text_equal(action, "report") && !is_our_report(*word))
        return our_name(work, vtune_reports, "report", word);
    if (!text_equal(action, "collect-with"))
        return NULL;
    const struct vtune_name *known = vtune_name_exact(vtune_collectors, *word);
    if (!known)
        return error_usage("there is no collector '%s'; choose from: runsa, runss", *word);
    *word = known->ours;
    return NULL;
}

static struct error *translate_help(struct translation *work, string_list *words)
{
    string_list_add(words, "help");
    const char *action = NULL;
    FOR_EACH (given, &work->line.rest) {
        const char *word = *given;
        if (action)
            TRY(our_subject(work, action, &word));
        action = word;
        string_list_add(words, text_equal(word, "collect-with") ? "collect" : word);
    }
    return NULL;
}

static struct error *start_report(struct translation *work)
{
    work->command->wishes.counts_events = text_equal(work->subject, "hw-events");
    if (value_of(work, "source-object") && !text_has_word("hotspots hw-events", work->subject))
        return error_usage("-source-object is for -report hotspots and hw-events; the %s report "
                           "takes -filter function=NAME",
                           work->subject);
    if (value_of(work, "source-object"))
        work->subject = "source";
    return put(work, "csv-delimiter", "tab");
}

bool vtune_is_spelling(char *const *arguments)
{
    return *arguments && vtune_is_option(*arguments);
}

struct error *vtune_translate(char *const *arguments, struct vtune_command *command)
{
    SCOPED(translation) struct translation work = {.command = command};
    string_list *words = &command->words;
    TRY(vtune_line_parse(&work.line, arguments));
    const struct vtune_option *action = &work.line.action;
    if (!action->known)
        return translate_help(&work, words);
    /* VTune's -archive makes a result portable where it lies, which here is to finalize it. */
    bool is_in_place = text_equal(action->name, "archive") && !value_of(&work, "report-output") &&
                       !work.line.wants_help;
    if (is_in_place)
        TRY(put(&work, "summary", "false"));
    size_t index;
    TRY(CHOOSE("action", is_in_place ? "finalize" : action->known->ours, actions, &index));
    work.action_bit = actions[index].bit;
    work.subject = action->known->is_flag ? NULL : action->value;
    TRY(our_subject(&work, action->name, &work.subject));
    if (work.action_bit == FOR_REPORT)
        TRY(start_report(&work));
    FOR_EACH (option, &work.line.options)
        TRY(put_option(&work, option));
    if (text_equal(action->name, "collect-with") && text_equal(work.subject, "events") &&
        !work.has_events)
        TRY(put_knob(&work, "event-config=CPU_CLK_UNHALTED.THREAD,INST_RETIRED.ANY"));
    string_list_add(words, actions[index].name);
    if (work.subject)
        string_list_add(words, work.subject);
    string_list_add_all(words, &work.options);
    if (work.line.wants_help)
        string_list_add(words, "--help");
    string_list_add(words, "--");
    string_list_add_all(words, &work.line.rest);
    return NULL;
}

void vtune_command_cleanup(struct vtune_command *command)
{
    string_list_cleanup(&command->words);
}
