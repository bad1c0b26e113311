/* The output of `perf script`: for each sample a heading, then its frames from the innermost on. */
#include "base/text.h"
#include "formats/text_formats.h"
#include "formats/text_perf_line.h"

enum { SOURCE_INDENT = 2 };

struct script {
    struct made_profile *made;
    bool is_open, has_code, lacks_periods, lacks_events;
    struct script_heading heading;
    VECTOR(struct script_frame) frames;
    struct arena texts;       /* of the open sample */
    struct map process_names; /* by pid */
    struct skipped_lines skipped;
};

static void script_cleanup(struct script *script)
{
    vector_free(&script->frames);
    arena_cleanup(&script->texts);
    map_cleanup(&script->process_names);
}

static bool is_marked_frame(const struct text_line *line)
{
    struct script_frame frame;
    return *line->text == '\t' && script_frame_read(line->text, &frame);
}

/* Where the tab was lost. */
static bool is_unmarked_frame(const struct text_line *line)
{
    struct script_frame frame;
    return script_frame_read(line->text, &frame) &&
           (frame.module.size || frame.is_inlined ||
            line->indent + strspn(line_body(line), HEX_DIGITS) > SCRIPT_ADDRESS_WIDTH) &&
           !script_heading_read(line->text).has_time;
}

static bool is_heading(const struct text_file *file, const struct text_line *line,
                       const struct script_heading *heading)
{
    if (strstr(line->text, " PERF_RECORD_") || text_starts_with(line->text, "PERF_RECORD_"))
        return false;
    bool has_chain = line < vector_last(&file->lines) &&
                     (is_marked_frame(line + 1) ||
                      ((heading->event.size || heading->has_time) && is_unmarked_frame(line + 1)));
    return has_chain || heading->has_frame ||
           (heading->has_time && (heading->has_tid || heading->event.size)) ||
           (heading->event.size && heading->has_tid && text_ends_with(line->text, ":"));
}

static bool has_heading(const struct text_file *file)
{
    for (size_t at = 0; at < MIN(file->lines.count, RECOGNIZED_LINES); at++) {
        const struct text_line *line = &file->lines.items[at];
        struct script_heading heading = script_heading_read(line->text);
        if (text_starts_with(line->text, "# perf version :") ||
            (heading.has_frame && (heading.frame.symbol.size || heading.frame.module.size)) ||
            (heading.has_time && heading.event.size) ||
            (heading.event.size && heading.has_tid && is_heading(file, line, &heading)))
            return true;
    }
    return false;
}

static const char *known_text(struct script *script, struct bytes text)
{
    return bytes_equal(text, bytes_of_text("[unknown]")) ? "" : arena_copy(&script->texts, text);
}

/* Inlined frames have the address of the frame that holds them, which alone names the module. */
static uint32_t build_stack(struct script *script)
{
    uint32_t stack = 0;
    SCOPED(vector) VECTOR(struct made_frame) chain = {0};
    const struct script_frame *frames = script->frames.items;
    for (size_t end = script->frames.count, first; end; end = first) {
        const struct script_frame *outer = &frames[first = end - 1];
        while (first && frames[first - 1].is_inlined && frames[first - 1].address == outer->address)
            first--;
        chain.count = 0;
        for (size_t at = first; at < end; at++)
            vector_push(&chain, (struct made_frame){known_text(script, frames[at].symbol),
                                                    known_text(script, frames[at].file),
                                                    .line = frames[at].line});
        uint32_t module = made_module(script->made, known_text(script, outer->module), NULL);
        stack = made_stack(
            script->made, stack,
            made_location(script->made, module, outer->address, chain.items, chain.count));
    }
    return stack;
}

static uint32_t event_of(struct script *script)
{
    const struct script_heading *heading = &script->heading;
    char *name = arena_copy(&script->texts, heading->event);
    bool is_clock = text_starts_with(name, "cpu-clock") || text_starts_with(name, "task-clock");
    if (is_clock)
        name[strcspn(name, ":/")] = 0;
    return made_event(script->made,
                      *name                 ? name
                      : heading->has_period ? "period"
                                            : "samples",
                      is_clock && heading->has_period ? UNIT_NANOSECONDS : UNIT_COUNT, 0);
}

static uint32_t thread_of(struct script *script)
{
    const struct script_heading *heading = &script->heading;
    const char *name =
        profile_text(script->made->builder.profile, arena_copy(&script->texts, heading->command));
    if (heading->pid &&
        (heading->pid == heading->tid || !map_get(&script->process_names, heading->pid)))
        map_put_pointer(&script->process_names, heading->pid, name);
    return made_thread(script->made, (struct made_thread){heading->pid, heading->tid,
                                                          heading->pid ? NULL : name, name});
}

static void close_sample(struct script *script)
{
    const struct script_heading *heading = &script->heading;
    if (!script->is_open)
        return;
    script->has_code |= script->frames.count > 0;
    script->lacks_periods |= !heading->has_period;
    script->lacks_events |= heading->has_period && !heading->event.size;
    made_add_sample(script->made,
                    (struct made_sample){build_stack(script), thread_of(script), event_of(script),
                                         heading->has_period ? heading->period : 1, 1,
                                         .has_time = heading->has_time, heading->has_cpu,
                                         heading->time_ns, heading->cpu});
    script->is_open = false;
    script->heading = (struct script_heading){0};
    script->frames.count = 0;
    arena_cleanup(&script->texts);
    script->texts = (struct arena){0};
}

static void read_comment(const char *text, struct profile *profile)
{
    static const struct {
        const char *start, *key;
    } properties[] = {
        {"# hostname : ", "hostname"}, {"# os release : ", "kernel"},
        {"# arch : ", "arch"},         {"# nrcpus online : ", "cpu_count"},
        {"# cpudesc : ", "cpu_model"}, {"# cmdline : ", "command"},
    };
    FOR_EACH_IN_ARRAY (property, properties)
        if (text_starts_with(text, property->start))
            profile_set_property(profile, property->key, text + strlen(property->start));
}

static struct error *read_line(struct script *script, const struct text_file *file,
                               const struct text_line *line)
{
    bool takes_frames = script->is_open && !script->heading.has_frame;
    if (*line->text == '#') {
        read_comment(line->text, script->made->builder.profile);
        return NULL;
    }
    if (!*line->text) {
        if (script->frames.count)
            close_sample(script);
        return NULL;
    }
    if ((*line->text == '\t' && (takes_frames || is_marked_frame(line))) ||
        (takes_frames && is_unmarked_frame(line))) {
        struct script_frame frame;
        if (!script_frame_read(line->text, &frame))
            return line_error(line, "a frame starts with its address; run perf script again, with "
                                    "ip and sym among the fields of -F");
        script->is_open = true;
        vector_push(&script->frames, frame);
        return NULL;
    }
    struct script_heading heading = script_heading_read(line->text);
    if (line->indent == SOURCE_INDENT && script->frames.count && !heading.has_frame &&
        !heading.has_time && script_source_read(line_body(line), vector_last(&script->frames)))
        return NULL;
    if (!is_heading(file, line, &heading)) {
        skipped_lines_add(&script->skipped, line);
        return NULL;
    }
    close_sample(script);
    /* With call chains, an address in the heading is that of the data. */
    heading.has_frame &= line == vector_last(&file->lines) || !is_marked_frame(line + 1);
    script->heading = heading;
    script->is_open = true;
    if (heading.has_frame)
        vector_push(&script->frames, heading.frame);
    return NULL;
}

static struct error *read_lines(const struct text_file *file, struct made_profile *made)
{
    struct profile *profile = made->builder.profile;
    SCOPED(script) struct script script = {.made = made};
    FOR_EACH (line, &file->lines)
        TRY(read_line(&script, file, line));
    close_sample(&script);
    if (profile->samples.count && !script.has_code)
        return error_new("no sample says where it was taken; run perf script again, with ip, sym "
                         "and dso among the fields of -F, or import the perf.data itself");
    FOR_EACH (process, &profile->processes)
        if (process->pid)
            process->name = map_get_pointer(&script.process_names, process->pid);
    if (script.lacks_periods)
        profile_set_property(profile, "periods_are_unknown", "true");
    if (script.lacks_events)
        profile_add_notice(profile, "the imported file names no events, so the periods of all are "
                                    "added up; run perf script with event among the fields of -F");
    skipped_lines_report(&script.skipped, made);
    return NULL;
}

/* With -F ip,sym, a sample is its frames alone. */
static bool recognize(const struct text_file *file)
{
    size_t frames = 0, others = 0;
    for (size_t at = 0; at < MIN(file->lines.count, RECOGNIZED_LINES); at++) {
        const struct text_line *line = &file->lines.items[at];
        *(is_marked_frame(line) && is_unmarked_frame(line) ? &frames : &others) += *line->text != 0;
    }
    return frames > others / 4 || has_heading(file);
}

const struct text_format perf_script_format = {"perf-script", "the output of 'perf script'",
                                               recognize, read_lines, false};
