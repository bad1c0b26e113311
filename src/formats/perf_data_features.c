#include "formats/perf_data_features.h"

enum { FIRST_ATTRIBUTES_SIZE = 64, BUILD_ID_ROOM = 20, UPDATE_OF_NAME = 2 };

static const char *text_of(struct perf_survey *survey, struct perf_reader text)
{
    const char *copy = arena_copy(&survey->arena, reader_bytes(&text.in, text.in.left));
    return *copy ? copy : NULL;
}

static const char *read_string(struct perf_survey *survey, struct perf_reader *in)
{
    return text_of(survey, perf_slice(in, perf_u32(in), 1));
}

static void read_build_id(struct perf_survey *survey, uint16_t misc, struct perf_reader body)
{
    static const uint8_t zeros[BUILD_ID_ROOM];
    perf_u32(&body); /* the machine */
    struct bytes id = reader_bytes(&body.in, BUILD_ID_ROOM);
    size_t size = reader_u32(&body.in) & 0xff;
    const char *path = text_of(survey, body);
    if (!path || (misc & MISC_MODE_MASK) > MODE_USER)
        return;
    if (misc & MISC_BUILD_ID_HAS_SIZE)
        id.size = MIN(size, id.size);
    else /* a shorter id is padded */
        while (id.size && memcmp(id.data + id.size - 4, zeros, 4) == 0)
            id.size -= 4;
    struct identity *identity = arena_alloc(&survey->arena, sizeof *identity);
    *identity = identity_make(IDENTITY_BUILD_ID, id);
    /* The kernel goes by the path of a vmlinux if the recorder found one. */
    if ((misc & MISC_MODE_MASK) == MODE_KERNEL && text_starts_with(path_base_name(path), "vmlinux"))
        path = "[kernel.kallsyms]";
    uint64_t key = hash_bytes(bytes_of_text(path));
    const struct identity *other = map_get_pointer(&survey->build_ids, key);
    /* Of two builds under one path, nothing tells which a mapping is. */
    if (other && !identity_equal(other, identity))
        *identity = (struct identity){0};
    map_put_pointer(&survey->build_ids, key, identity);
}

static void read_build_ids(struct perf_survey *survey, struct perf_reader in)
{
    while (in.in.left) {
        perf_u32(&in);
        uint16_t misc = (uint16_t)perf_uint(&in, 2);
        read_build_id(survey, misc, perf_slice(&in, perf_uint(&in, 2) - 8, 1));
    }
}

static void read_event_names(struct perf_survey *survey, struct perf_reader in)
{
    uint32_t count = perf_u32(&in), attribute_size = perf_u32(&in);
    for (size_t row = 0; row < count && in.in.left; row++) {
        reader_bytes(&in.in, attribute_size);
        uint32_t id_count = perf_u32(&in);
        const char *name = read_string(survey, &in);
        struct perf_reader ids = perf_slice(&in, id_count, 8);
        struct perf_event *event = id_count ? perf_events_find(&survey->events, perf_u64(&ids))
                                   : row < survey->events.list.count
                                       ? &survey->events.list.items[row]
                                       : NULL;
        if (event && name)
            text_replace(&event->name, name);
    }
}

static void read_arguments(struct perf_survey *survey, struct perf_reader in)
{
    for (uint32_t left = perf_u32(&in); left && in.in.left; left--) {
        const char *argument = read_string(survey, &in);
        string_list_add(&survey->arguments, argument ? argument : "");
    }
}

static void read_feature(struct perf_survey *survey, uint64_t feature, struct perf_reader in)
{
    const char **const texts[] = {[FEATURE_HOSTNAME] = &survey->hostname,
                                  [FEATURE_RELEASE] = &survey->release,
                                  [FEATURE_ARCH] = &survey->machine,
                                  [FEATURE_CPU_MODEL] = &survey->cpu_model};
    static void (*const readers[])(struct perf_survey *,
                                   struct perf_reader) = {[FEATURE_BUILD_IDS] = read_build_ids,
                                                          [FEATURE_COMMAND] = read_arguments,
                                                          [FEATURE_EVENT_NAMES] = read_event_names};
    if (feature < COUNT_OF(texts) && texts[feature])
        *texts[feature] = read_string(survey, &in);
    else if (feature < COUNT_OF(readers) && readers[feature])
        readers[feature](survey, in);
    else if (feature == FEATURE_CPU_COUNT && perf_u32(&in)) /* those present, then those online */
        survey->cpu_count = perf_u32(&in);
    else
        simpleperf_read_feature(&survey->simpleperf, feature, in.in);
    survey->has_tracing_data |= feature == FEATURE_TRACING_DATA;
}

struct error *perf_features_read_header(struct perf_survey *survey)
{
    enum { PLACE_SIZE = 16 };
    struct perf_file *file = &survey->file;
    if (file->is_pipe)
        return NULL;
    if (file->attribute_size < FIRST_ATTRIBUTES_SIZE + PLACE_SIZE ||
        file->attribute_size > file->attributes.size)
        return error_new("it is a perf.data file whose header describes no events; copy or record "
                         "it again");
    size_t id_room = file->whole.size; /* in a sound file, no two lists overlap */
    for (struct perf_reader in = perf_file_reader(file, file->attributes);
         in.in.left >= file->attribute_size;) {
        struct perf_reader attributes = perf_slice(&in, file->attribute_size - PLACE_SIZE, 1);
        struct bytes ids = perf_file_section(file, &in);
        ids.size = MIN(ids.size, id_room);
        id_room -= ids.size;
        perf_events_add(&survey->events, attributes, perf_file_reader(file, ids));
    }
    for (size_t feature = 0; feature < FEATURE_LIMIT; feature++)
        if (file->features[feature].size)
            read_feature(survey, feature, perf_file_reader(file, file->features[feature]));
    return NULL;
}

static void read_attributes(struct perf_survey *survey, struct perf_reader body)
{
    struct perf_reader start = body;
    perf_u32(&start);
    uint32_t size = perf_u32(&start);
    struct perf_reader attributes = perf_slice(&body, MAX(size, FIRST_ATTRIBUTES_SIZE), 1);
    if (!attributes.in.failed)
        perf_events_add(&survey->events, attributes, body);
}

static void read_update(struct perf_survey *survey, struct perf_reader body)
{
    uint64_t kind = perf_u64(&body);
    struct perf_event *event = perf_events_find(&survey->events, perf_u64(&body));
    if (event && kind == UPDATE_OF_NAME && !event->name)
        text_replace(&event->name, text_of(survey, body));
}

static void read_event_ids(struct perf_events *events, struct perf_reader body)
{
    for (struct perf_reader pairs = perf_slice(&body, perf_u64(&body), 16); pairs.in.left;) {
        uint64_t row = perf_u64(&pairs), id = perf_u64(&pairs);
        if (row < events->list.count)
            map_put(&events->by_id, id, row + 1);
    }
}

void perf_features_read_record(struct perf_survey *survey, struct perf_record record)
{
    switch (record.type) {
    case PERF_ATTRIBUTES:
        read_attributes(survey, record.body);
        break;
    case PERF_BUILD_ID:
        read_build_id(survey, record.misc, record.body);
        break;
    case PERF_EVENT_UPDATE:
        read_update(survey, record.body);
        break;
    case PERF_FEATURE: {
        uint64_t feature = perf_u64(&record.body);
        read_feature(survey, feature, record.body);
        break;
    }
    case SIMPLEPERF_EVENT_ID:
        read_event_ids(&survey->events, record.body);
        break;
    default:
        simpleperf_read_record(&survey->simpleperf, record.type, record.body.in);
    }
}
