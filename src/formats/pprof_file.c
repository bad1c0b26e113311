#include "formats/pprof_file.h"

#include "formats/pprof.h"

static bool is_sample_type(struct bytes message)
{
    struct reader reader = reader_of(message);
    for (struct protobuf_field field; protobuf_next(&reader, &field);)
        if (field.type != WIRE_VARINT || field.number > PPROF_TYPE_UNIT)
            return false;
    return message.size && !reader.failed;
}

/* The format has no magic number, but every profile has a sample type. */
bool pprof_recognize(struct bytes bytes)
{
    struct reader reader = reader_of(bytes);
    for (struct protobuf_field field; protobuf_next(&reader, &field);) {
        if (field.number <= PPROF_STRING && field.type != WIRE_BYTES)
            return false;
        if (field.number == PPROF_SAMPLE_TYPE)
            return is_sample_type(field.bytes);
    }
    return false;
}

void pprof_check(struct pprof_file *file, bool is_sound, const char *damage)
{
    if (!is_sound && !file->damage)
        file->damage = damage;
}

struct pprof_numbers pprof_numbers(struct pprof_file *file, struct bytes message)
{
    struct pprof_numbers numbers;
    pprof_check(file, protobuf_numbers(message, numbers.of, COUNT_OF(numbers.of)),
                "a message cannot be read");
    return numbers;
}

const char *pprof_string(struct pprof_file *file, uint64_t index)
{
    pprof_check(file, index < file->strings.count, "a string is missing");
    return index < file->strings.count ? file->strings.items[index] : "";
}

static void index_messages(struct pprof_file *file, uint32_t kind)
{
    FOR_EACH (message, &file->messages[kind]) {
        uint64_t id = pprof_numbers(file, *message).of[PPROF_ID];
        pprof_check(file, !map_get(&file->by_id[kind], id), "an id is used twice");
        map_put(&file->by_id[kind], id, (uint64_t)(message - file->messages[kind].items) + 1);
    }
}

static struct bytes find_message(struct pprof_file *file, uint32_t kind, uint64_t id,
                                 const char *damage)
{
    uint64_t row = map_get(&file->by_id[kind], id);
    pprof_check(file, row, damage);
    return row ? file->messages[kind].items[row - 1] : (struct bytes){0};
}

static uint64_t name_of(const struct pprof_numbers *function)
{
    uint64_t name = function->of[PPROF_FUNCTION_NAME];
    return name ? name : function->of[PPROF_FUNCTION_SYSTEM_NAME];
}

void pprof_file_open(struct pprof_file *file, struct bytes bytes)
{
    *file = (struct pprof_file){0};
    made_profile_open(&file->made, "pprof");
    struct reader reader = reader_of(bytes);
    for (struct protobuf_field field; protobuf_next(&reader, &field);) {
        if (field.number == PPROF_COMMENT)
            protobuf_repeated(&reader, &field, &file->comments);
        else if (field.number == PPROF_STRING)
            string_list_take(&file->strings,
                             xstrndup((const char *)field.bytes.data, field.bytes.size));
        else if (field.number < PPROF_FIELD_LIMIT && field.type == WIRE_BYTES)
            vector_push(&file->messages[field.number], field.bytes);
        else if (field.number < PPROF_FIELD_LIMIT)
            file->numbers.of[field.number] = field.value;
    }
    pprof_check(file, !reader.failed, "it is cut off, or a field cannot be read");
    pprof_check(file, !*pprof_string(file, 0), "its first string is not empty");
    for (uint32_t kind = PPROF_MAPPING; kind <= PPROF_FUNCTION; kind++)
        index_messages(file, kind);
    FOR_EACH (message, &file->messages[PPROF_FUNCTION]) {
        struct pprof_numbers function = pprof_numbers(file, *message);
        if (!function.of[PPROF_FUNCTION_LINE])
            map_put(&file->unplaced_names, name_of(&function), true);
    }
}

void pprof_file_cleanup(struct pprof_file *file)
{
    made_profile_cleanup(&file->made);
    for (size_t kind = 0; kind < PPROF_FIELD_LIMIT; kind++) {
        vector_free(&file->messages[kind]);
        map_cleanup(&file->by_id[kind]);
    }
    vector_free(&file->comments);
    string_list_cleanup(&file->strings);
    map_cleanup(&file->locations);
    map_cleanup(&file->unplaced_names);
}

/* Some writers give -1 for an unknown line. */
static uint32_t line_of(uint64_t number)
{
    return number <= INT32_MAX ? (uint32_t)number : 0;
}

/* A function with lines in several files is stated for each, and must not become several here. */
static struct made_frame read_line(struct pprof_file *file, struct bytes message)
{
    struct pprof_numbers line = pprof_numbers(file, message);
    if (!line.of[PPROF_LINE_FUNCTION])
        return (struct made_frame){0};
    struct pprof_numbers function =
        pprof_numbers(file, find_message(file, PPROF_FUNCTION, line.of[PPROF_LINE_FUNCTION],
                                         "a function is missing"));
    bool is_placed = !map_get(&file->unplaced_names, name_of(&function));
    return (struct made_frame){pprof_string(file, name_of(&function)),
                               pprof_string(file, function.of[PPROF_FUNCTION_FILE]),
                               line_of(line.of[PPROF_LINE_NUMBER]),
                               is_placed ? line_of(function.of[PPROF_FUNCTION_LINE]) : 0};
}

static uint32_t read_mapping(struct pprof_file *file, uint64_t id)
{
    /* pprof itself takes a mapping that is not stated for none. */
    if (!map_get(&file->by_id[PPROF_MAPPING], id))
        return 0;
    struct pprof_numbers mapping = pprof_numbers(file, find_message(file, PPROF_MAPPING, id, NULL));
    return made_module(&file->made, pprof_string(file, mapping.of[PPROF_MAPPING_PATH]),
                       pprof_string(file, mapping.of[PPROF_MAPPING_BUILD_ID]));
}

static uint32_t read_location(struct pprof_file *file, uint64_t id)
{
    struct bytes message = find_message(file, PPROF_LOCATION, id, "a location is missing");
    struct pprof_numbers location = pprof_numbers(file, message);
    SCOPED(vector) VECTOR(struct made_frame) frames = {0};
    struct reader reader = reader_of(message);
    for (struct protobuf_field field; protobuf_next(&reader, &field);)
        if (field.number == PPROF_LOCATION_LINE)
            vector_push(&frames, read_line(file, field.bytes));
    return made_location(&file->made, read_mapping(file, location.of[PPROF_LOCATION_MAPPING]),
                         location.of[PPROF_LOCATION_ADDRESS], frames.items, frames.count);
}

uint32_t pprof_stack(struct pprof_file *file, const u64_vector *locations)
{
    uint32_t stack = locations->count ? 0 : made_call(&file->made, 0, NULL, NULL);
    for (size_t at = locations->count; at--;) {
        uint64_t id = locations->items[at];
        if (!map_get(&file->locations, id))
            map_put(&file->locations, id, read_location(file, id));
        stack = made_stack(&file->made, stack, (uint32_t)map_get(&file->locations, id));
    }
    return stack;
}
