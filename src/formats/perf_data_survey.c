#include "formats/perf_data_survey.h"

#include "formats/perf_data_features.h"

enum { LISTED_TYPES_LIMIT = 8 };

bool perf_survey_place(struct perf_survey *survey, struct perf_record record, uint64_t *time_ns)
{
    static const uint32_t ordered = 1 << PERF_MMAP | 1 << PERF_LOST | 1 << PERF_COMM |
                                    1 << PERF_EXIT | 1 << PERF_FORK | 1 << PERF_SAMPLE |
                                    1 << PERF_MMAP2 | 1 << PERF_SWITCH | 1 << PERF_SWITCH_CPU_WIDE |
                                    1 << PERF_KSYMBOL;
    if (record.type >= 32 || !(ordered >> record.type & 1))
        return false;
    struct perf_sample sample;
    if (record.type != PERF_SAMPLE)
        sample.origin = perf_origin_take(&survey->events, &record.body);
    else if (!perf_sample_read(&survey->events, record.body, &sample))
        return false;
    const struct perf_event *event = sample.origin.event;
    /* Without a field for the time it stays in its place. A time of 0 is before the start. */
    if (event && event->fields & FIELD_TIME &&
        (record.type == PERF_SAMPLE || event->flags & ATTRIBUTE_MARKS_ALL_RECORDS))
        survey->previous_ns = sample.origin.time_ns;
    *time_ns = survey->previous_ns;
    return true;
}

static void count_sample(struct perf_survey *survey, struct perf_reader body)
{
    struct perf_sample sample;
    if (!perf_sample_read(&survey->events, body, &sample)) {
        survey->unreadable_samples++;
        return;
    }
    perf_sample_values(&survey->events, &sample, &survey->values);
    survey->samples += survey->values.count > 0;
    FOR_EACH (value, &survey->values) {
        struct perf_event *event = &survey->events.list.items[value->event];
        event->least_value =
            event->samples++ ? MIN(event->least_value, value->value) : value->value;
        event->greatest_value = MAX(event->greatest_value, value->value);
        event->total += value->value;
    }
}

static void count_loss(struct perf_survey *survey, struct perf_record record)
{
    bool has_time = perf_origin_take(&survey->events, &record.body).time_ns;
    uint64_t first = perf_u64(&record.body);
    if (record.type == PERF_LOST)
        survey->overflowed += perf_u64(&record.body);
    else if (!(record.misc & MISC_WAS_FILTERED)) /* at its end, perf adds each event's total */
        *(has_time ? &survey->lost_by_hardware : &survey->lost_in_all) += first;
}

/* The kernel may leave a sample's user chain until the thread returns to user mode. */
static void keep_deferred_chain(struct perf_survey *survey, struct perf_record record)
{
    uint32_t tid = perf_origin_take(&survey->events, &record.body).tid;
    uint64_t cookie = perf_u64(&record.body);
    struct perf_reader *chain = arena_alloc(&survey->arena, sizeof *chain);
    *chain = perf_slice(&record.body, perf_u64(&record.body), 8);
    if (record.is_transient)
        chain->in.next = (const uint8_t *)arena_copy(
            &survey->arena, (struct bytes){chain->in.next, chain->in.left});
    map_put_pointer(&survey->deferred_chains, hash_pair(tid, cookie), chain);
}

/* A recorder that was killed has not said what the machine was, but the loader's name does. */
static void note_loader(struct perf_survey *survey, struct reader body)
{
    static const struct {
        const char *part;
        enum arch_id arch;
    } loaders[] = {
        {"ld-linux-x86-64", ARCH_X86_64},   {"ld-musl-x86_64", ARCH_X86_64},
        {"ld-linux-aarch64", ARCH_AARCH64}, {"ld-musl-aarch64", ARCH_AARCH64},
        {"ld-linux-armhf", ARCH_ARMV7},     {"ld-musl-arm", ARCH_ARMV7},
        {"ld-linux-riscv64", ARCH_RISCV64}, {"ld-musl-riscv64", ARCH_RISCV64},
        {"ld-linux.so.2", ARCH_I686},       {"ld-musl-i386", ARCH_I686},
    };
    FOR_EACH_IN_ARRAY (loader, loaders)
        if (body.left && memmem(body.next, body.left, loader->part, strlen(loader->part)))
            survey->arch_of_paths = arch_by_id(loader->arch);
}

static bool is_known(uint32_t type)
{
    return (type && type <= PERF_LAST_KNOWN_OF_KERNEL) ||
           (type >= PERF_ATTRIBUTES && type <= PERF_LAST_KNOWN_OF_RECORDER) ||
           (type >= SIMPLEPERF_KERNEL_SYMBOLS && type <= SIMPLEPERF_LAST_KNOWN);
}

static void survey_record(void *context, struct perf_record record)
{
    struct perf_survey *survey = context;
    uint32_t type = record.type;
    bool is_mapping = type == PERF_MMAP || type == PERF_MMAP2;
    uint64_t time_ns = 0;
    if (perf_survey_place(survey, record, &time_ns))
        perf_order_note(&survey->order, time_ns);
    if (time_ns && !is_mapping) {
        survey->first_ns = survey->first_ns ? MIN(survey->first_ns, time_ns) : time_ns;
        survey->last_ns = MAX(survey->last_ns, time_ns);
    }
    survey->throttles += type == PERF_THROTTLE;
    survey->traces += type == PERF_AUXTRACE;
    survey->has_switches |= type == PERF_SWITCH || type == PERF_SWITCH_CPU_WIDE;
    survey->has_tracing_data |= type == PERF_TRACING_DATA || type == SIMPLEPERF_TRACING_DATA;
    if (type == PERF_SAMPLE) {
        count_sample(survey, record.body);
    } else if (type == PERF_LOST || type == PERF_LOST_SAMPLES) {
        count_loss(survey, record);
    } else if (type == PERF_DEFERRED_CHAIN) {
        keep_deferred_chain(survey, record);
    } else if (is_mapping && !survey->machine) {
        note_loader(survey, record.body.in);
    } else if (!is_known(type)) {
        survey->unknown_records++;
        if (survey->unknown_types.count < LISTED_TYPES_LIMIT &&
            !u32_vector_has(&survey->unknown_types, type))
            vector_push(&survey->unknown_types, type);
    } else if (type >= PERF_ATTRIBUTES) {
        perf_features_read_record(survey, record);
    }
}

static const struct arch *arch_of(const struct perf_survey *survey)
{
    if (survey->file.is_swapped)
        return NULL;
    if (survey->machine) {
        const struct arch *arch = arch_by_machine(survey->machine);
        return !arch && text_starts_with(survey->machine, "arm") ? arch_by_id(ARCH_ARMV7) : arch;
    }
    /* Only these two ask for registers as no other does. Bit 46 is SVE's vector length. */
    FOR_EACH (event, &survey->events.list) {
        if (event->register_mask == 0xff0fff)
            return arch_by_id(ARCH_X86_64);
        if ((event->register_mask & ~(UINT64_C(1) << 46)) == 0x1ffffffff)
            return arch_by_id(ARCH_AARCH64);
    }
    return survey->arch_of_paths;
}

static struct error *explain_emptiness(const struct perf_survey *survey)
{
    const struct perf_file *file = &survey->file;
    const char *reason =
        file->features[FEATURE_DIRECTORY].size
            ? "'perf record --threads' put them in other files; join these with 'perf inject -i "
              "DIRECTORY -o FILE'"
        : survey->traces ? "it has a processor trace; turn that into samples with 'perf inject "
                           "--itrace=i100us -i FILE -o NEW'"
        : file->is_unfinished ? "the recorder was killed before it wrote any; record again"
        : file->is_cut || survey->unreadable_bytes || survey->unreadable_samples
            ? "it is damaged or cut off; copy or record it again"
            : "record for longer, or with an event that occurs";
    return error_new("it is a perf.data file without samples: %s", reason);
}

struct error *perf_survey_make(struct bytes bytes, struct perf_survey *survey)
{
    TRY(perf_file_open(bytes, &survey->file));
    TRY(perf_features_read_header(survey));
    TRY(perf_file_walk(&survey->file, survey_record, survey, &survey->unreadable_bytes));
    survey->arch = arch_of(survey);
    /* The second pass starts afresh. */
    survey->previous_ns = 0;
    map_cleanup(&survey->events.readings);
    survey->events.readings = (struct map){0};
    return survey->samples ? NULL : explain_emptiness(survey);
}

struct identity perf_survey_build_id(const struct perf_survey *survey, const char *path)
{
    const struct identity *identity =
        map_get_pointer(&survey->build_ids, hash_bytes(bytes_of_text(path)));
    return identity ? *identity : (struct identity){0};
}

void perf_survey_cleanup(struct perf_survey *survey)
{
    perf_events_cleanup(&survey->events);
    perf_order_cleanup(&survey->order);
    simpleperf_cleanup(&survey->simpleperf);
    arena_cleanup(&survey->arena);
    map_cleanup(&survey->build_ids);
    map_cleanup(&survey->deferred_chains);
    string_list_cleanup(&survey->arguments);
    vector_free(&survey->unknown_types);
    vector_free(&survey->values);
}
