/* Turns a profile's sample types into events, and its samples and comments into a result's. */
#include "formats/pprof.h"
#include "formats/pprof_labels.h"
#include "query/hw_counts.h"

#include <inttypes.h>

/* Any other is a count. */
static const struct unit {
    const char *names;
    enum event_unit unit;
    uint64_t scale;
} units[] = {
    {"nanoseconds nanosecond ns", UNIT_NANOSECONDS, 1},
    {"microseconds microsecond us", UNIT_NANOSECONDS, 1000},
    {"milliseconds millisecond ms", UNIT_NANOSECONDS, 1000000},
    {"seconds second s", UNIT_NANOSECONDS, 1000000000},
    {"bytes byte", UNIT_BYTES, 1},
    {"kilobytes kilobyte kb", UNIT_BYTES, 1 << 10},
    {"megabytes megabyte mb", UNIT_BYTES, 1 << 20},
};

struct type {
    const char *name;
    enum event_unit unit;
    uint64_t scale;
    size_t column; /* among a sample's values */
};

struct import {
    struct pprof_file file;
    struct pprof_labels labels;
    VECTOR(struct type) events; /* by the made event */
    size_t count_column;        /* the one that counts the samples, or SIZE_MAX */
    u64_vector locations, values;
};

static void import_cleanup(struct import *import)
{
    pprof_file_cleanup(&import->file);
    pprof_labels_cleanup(&import->labels);
    vector_free(&import->events);
    vector_free(&import->locations);
    vector_free(&import->values);
}

static struct type read_type(struct pprof_file *file, uint32_t field, size_t column)
{
    struct pprof_numbers numbers = pprof_numbers(file, file->messages[field].items[column]);
    struct type type = {pprof_string(file, numbers.of[PPROF_TYPE_NAME]), UNIT_COUNT, 1, column};
    const char *unit = pprof_string(file, numbers.of[PPROF_TYPE_UNIT]);
    FOR_EACH_IN_ARRAY (row, units)
        if (*unit && text_has_word(row->names, unit))
            return (struct type){type.name, row->unit, row->scale, column};
    return type;
}

/* Replaces the import's locations and values. Labels are left to the caller. */
static void read_sample(struct import *import, struct bytes message)
{
    import->locations.count = import->values.count = 0;
    struct reader reader = reader_of(message);
    for (struct protobuf_field field; protobuf_next(&reader, &field);)
        if (field.number == PPROF_SAMPLE_LOCATIONS || field.number == PPROF_SAMPLE_VALUES)
            protobuf_repeated(&reader, &field,
                              field.number == PPROF_SAMPLE_VALUES ? &import->values
                                                                  : &import->locations);
    size_t width = import->file.messages[PPROF_SAMPLE_TYPE].count;
    pprof_check(&import->file, !reader.failed && import->values.count == width,
                "a sample does not have one value for each type");
    vector_resize(&import->values, width);
}

/* Beside several other types, nothing says whose samples it counts, so it is only an event. */
static size_t find_count_column(struct import *import)
{
    size_t width = import->file.messages[PPROF_SAMPLE_TYPE].count, found = SIZE_MAX;
    for (size_t column = 0; width <= 2 && column < width && found == SIZE_MAX; column++) {
        struct type type = read_type(&import->file, PPROF_SAMPLE_TYPE, column);
        if (type.unit == UNIT_COUNT && *type.name &&
            text_has_word(PPROF_SAMPLES_TYPE " sample", type.name))
            found = column;
    }
    if (found == SIZE_MAX)
        return found;
    FOR_EACH (message, &import->file.messages[PPROF_SAMPLE]) {
        read_sample(import, *message);
        if (!import->values.items[found] && import->values.items[width - 1 - found])
            return SIZE_MAX;
    }
    return found;
}

/* The stated one, or else the last, as pprof has it. */
static size_t find_default_column(struct import *import)
{
    struct pprof_file *file = &import->file;
    const char *name = pprof_string(file, file->numbers.of[PPROF_DEFAULT_TYPE]);
    size_t width = file->messages[PPROF_SAMPLE_TYPE].count, found = width - 1;
    for (size_t column = width; *name && column--;)
        if (text_equal(read_type(file, PPROF_SAMPLE_TYPE, column).name, name))
            found = column;
    return found;
}

static uint64_t scaled(struct pprof_file *file, uint64_t value, struct type type)
{
    pprof_check(file, value <= INT64_MAX / type.scale, "a value is too large");
    return value * type.scale;
}

static uint64_t period_of(struct pprof_file *file, struct type type)
{
    if (!file->messages[PPROF_PERIOD_TYPE].count || file->numbers.of[PPROF_PERIOD] > INT64_MAX)
        return 0;
    struct type period = read_type(file, PPROF_PERIOD_TYPE, 0);
    return text_equal(period.name, type.name) && period.unit == type.unit
               ? scaled(file, file->numbers.of[PPROF_PERIOD], period)
               : 0;
}

static void add_event(struct import *import, size_t column)
{
    struct pprof_file *file = &import->file;
    if (column == import->count_column && file->messages[PPROF_SAMPLE_TYPE].count > 1)
        return;
    struct type type = read_type(file, PPROF_SAMPLE_TYPE, column);
    bool is_cpu_time = type.unit == UNIT_NANOSECONDS && *type.name &&
                       text_has_word(PPROF_CPU_TYPE " cpu-time cpu_time", type.name);
    const char *name = is_cpu_time ? "cpu-clock" : type.name;
    bool needs_number = !*name;
    FOR_EACH (event, &file->made.builder.profile->events)
        needs_number |= text_equal(event->name, name);
    SCOPED(heap) char *numbered = xasprintf("%s-%zu", *name ? name : "value", column + 1);
    uint32_t event =
        made_event(&file->made, needs_number ? numbered : name, type.unit, period_of(file, type));
    pprof_check(file, event == import->events.count, "its sample types cannot be told apart");
    vector_push(&import->events, type);
}

/* A view adds up an event over the kinds of core, so an exported total would be there twice. */
static void drop_totals(struct import *import)
{
    struct profile *profile = import->file.made.builder.profile;
    SCOPED(string_pool) struct string_pool names = {0};
    SCOPED(string_list) string_list totals = {0};
    FOR_EACH (event, &profile->events)
        if (event_is_part(profile, event))
            string_list_add_once(&totals, event_name_split(&names, event->name).base);
    for (size_t id = profile->events.count; id--;) {
        if (string_list_has(&totals, profile->events.items[id].name)) {
            vector_splice(&profile->events, id, 1, 0);
            vector_splice(&import->events, id, 1, 0);
        }
    }
}

static struct error *add_sample(struct import *import, struct bytes message)
{
    read_sample(import, message);
    bool is_empty = true;
    FOR_EACH (value, &import->values) {
        if (*value > INT64_MAX && !import->file.damage)
            return error_new("it has negative values, as the difference of two profiles does; "
                             "import each, and compare them with 'sonde report hotspots -r BEFORE "
                             "-r AFTER'");
        is_empty &= !*value;
    }
    if (is_empty)
        return NULL;
    struct reader reader = reader_of(message);
    for (struct protobuf_field field; protobuf_next(&reader, &field);)
        if (field.number == PPROF_SAMPLE_LABEL)
            pprof_labels_add(&import->labels, field.bytes);
    struct made_sample sample = {
        pprof_stack(&import->file, &import->locations), pprof_labels_take_thread(&import->labels),
        .count = import->count_column == SIZE_MAX ? 0 : import->values.items[import->count_column]};
    FOR_EACH (type, &import->events) {
        sample.event = (uint32_t)(type - import->events.items);
        sample.value = scaled(&import->file, import->values.items[type->column], *type);
        if (sample.value || sample.count) {
            made_add_sample(&import->file.made, sample);
            sample.continues = true;
        }
    }
    return NULL;
}

static const char *text_after(const char *text, const char *start)
{
    return text_starts_with(text, start) ? text + strlen(start) : NULL;
}

/* A run that failed or broke off must not pass for a fast one because it went through pprof. */
static void read_comment(struct profile *profile, const char *comment)
{
    const char *rest;
    uint64_t number;
    struct run_end *end = &profile->run.end;
    if ((rest = text_after(comment, PPROF_COMMAND_COMMENT))) {
        profile_set_property(profile, "command", rest);
    } else if ((rest = text_after(comment, PPROF_WARNING_COMMENT))) {
        SCOPED(heap) char *notice = xasprintf("before it was exported: %s", rest);
        profile_add_notice(profile, notice);
    } else if (text_equal(comment, PPROF_PARTIAL_COMMENT)) {
        end->reason = END_BROKEN;
    } else if ((rest = text_after(comment, PPROF_EXIT_COMMENT)) && text_to_u64(rest, &number)) {
        *end = (struct run_end){end->reason, EXIT_CODE, (uint32_t)number};
    } else if ((rest = text_after(comment, PPROF_SIGNAL_COMMENT)) && text_to_u64(rest, &number)) {
        *end = (struct run_end){end->reason, EXIT_SIGNAL, (uint32_t)number};
    }
}

static void read_facts(struct pprof_file *file)
{
    struct profile *profile = file->made.builder.profile;
    const uint64_t *numbers = file->numbers.of;
    if (numbers[PPROF_DURATION_NS] <= INT64_MAX)
        file->made.duration_ns = numbers[PPROF_DURATION_NS];
    if (numbers[PPROF_TIME_NS] && numbers[PPROF_TIME_NS] <= INT64_MAX) {
        SCOPED(heap) char *time = xasprintf("%" PRIu64, numbers[PPROF_TIME_NS]);
        profile_set_property(profile, "start_time_ns", time);
    }
    FOR_EACH (comment, &file->comments)
        read_comment(profile, pprof_string(file, *comment));
    if (*pprof_string(file, numbers[PPROF_DROP_FRAMES]))
        profile_add_notice(profile,
                           "the file asks pprof to hide some frames, which Sonde shows, so "
                           "the two may charge different functions");
}

struct error *pprof_unpack(struct bytes bytes, const char *directory)
{
    enum { TYPE_LIMIT = 256 };
    SCOPED(import) struct import import = {.labels.file = &import.file};
    struct pprof_file *file = &import.file;
    pprof_file_open(file, bytes);
    size_t width = file->messages[PPROF_SAMPLE_TYPE].count;
    if (!width || width > TYPE_LIMIT)
        return error_new("it has %zu sample types, and Sonde reads 1 to %d", width, TYPE_LIMIT);
    import.count_column = find_count_column(&import);
    size_t first = find_default_column(&import);
    for (size_t step = 0; step < width; step++)
        add_event(&import, !step ? first : step <= first ? step - 1 : step);
    if (!file->damage)
        drop_totals(&import);
    FOR_EACH (message, &file->messages[PPROF_SAMPLE])
        if (!file->damage)
            TRY(add_sample(&import, *message));
    pprof_labels_finish(&import.labels);
    read_facts(file);
    if (file->damage)
        return error_new("it is a damaged pprof profile: %s; copy or fetch it again", file->damage);
    return made_profile_save(&file->made, directory);
}
