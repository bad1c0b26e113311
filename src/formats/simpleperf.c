#include "formats/simpleperf.h"

#include "formats/perf_data_abi.h"
#include "formats/protobuf.h"

enum { FILE_KERNEL = 0, FILE_DRIVER = 1, FILE_ELF = 2, FILE_DEX = 3, FILE_SYMBOL_MAP = 4 };

#define OFFSET_UNKNOWN UINT64_MAX

static void add_file(struct simpleperf *simpleperf, struct bytes path, struct embedded_file file)
{
    vector_push(&simpleperf->files, file);
    map_put(&simpleperf->by_path, hash_bytes(path), simpleperf->files.count);
}

static void add_symbol(struct simpleperf *simpleperf, struct embedded_file *file, uint64_t address,
                       uint64_t size, struct bytes name)
{
    if (name.size)
        vector_push(&file->symbols,
                    (struct embedded_symbol){address, size, arena_copy(&simpleperf->arena, name)});
}

static void read_file(struct simpleperf *simpleperf, struct reader in)
{
    struct bytes path = bytes_of_text(reader_c_string(&in));
    struct embedded_file file = {.type = reader_u32(&in), .code_offset = OFFSET_UNKNOWN};
    file.code_address = reader_u64(&in);
    for (uint32_t left = reader_u32(&in); left && in.left; left--) {
        uint64_t address = reader_u64(&in), size = reader_u32(&in);
        add_symbol(simpleperf, &file, address, size, bytes_of_text(reader_c_string(&in)));
    }
    if (file.type != FILE_DEX && in.left >= 8)
        file.code_offset = reader_u64(&in);
    add_file(simpleperf, path, file);
}

/* The last value of each of a message's first fields. */
static void read_fields(struct bytes message, struct protobuf_field *fields, size_t count)
{
    struct reader in = reader_of(message);
    for (struct protobuf_field field; protobuf_next(&in, &field);)
        if (field.number < count)
            fields[field.number] = field;
}

/* The message FileFeature of simpleperf's record_file.proto. */
static void read_file_message(struct simpleperf *simpleperf, struct reader in)
{
    enum { PATH = 1, TYPE, CODE_ADDRESS, SYMBOL, DEX, ELF, DRIVER, FIELD_COUNT };
    struct protobuf_field fields[FIELD_COUNT] = {0}, place[2] = {0};
    read_fields((struct bytes){in.next, in.left}, fields, FIELD_COUNT);
    read_fields(fields[fields[TYPE].value == FILE_ELF ? ELF : DRIVER].bytes, place, 2);
    struct embedded_file file = {fields[TYPE].value, fields[CODE_ADDRESS].value,
                                 .code_offset = place[1].value};
    for (struct protobuf_field field; protobuf_next(&in, &field);) {
        struct protobuf_field symbol[4] = {0};
        if (field.number == SYMBOL)
            read_fields(field.bytes, symbol, COUNT_OF(symbol));
        add_symbol(simpleperf, &file, symbol[1].value, symbol[2].value, symbol[3].bytes);
    }
    add_file(simpleperf, fields[PATH].bytes, file);
}

void simpleperf_read_feature(struct simpleperf *simpleperf, uint64_t feature, struct reader in)
{
    while (in.left && feature == FEATURE_SIMPLEPERF_META)
        string_list_add(&simpleperf->facts, reader_c_string(&in));
    while (in.left && feature == FEATURE_SIMPLEPERF_FILES)
        read_file(simpleperf, reader_of(reader_bytes(&in, reader_u32(&in))));
    while (in.left && feature == FEATURE_SIMPLEPERF_FILES2)
        read_file_message(simpleperf, reader_of(reader_bytes(&in, reader_u32(&in))));
}

/* Until 2017, files and their symbols were records. */
void simpleperf_read_record(struct simpleperf *simpleperf, uint32_t type, struct reader body)
{
    if (type == SIMPLEPERF_KERNEL_SYMBOLS) {
        simpleperf->kernel_symbols.size = 0;
        buffer_append(&simpleperf->kernel_symbols, reader_bytes(&body, reader_u32(&body)));
    }
    if (type != SIMPLEPERF_DSO && type != SIMPLEPERF_SYMBOL)
        return;
    uint64_t first = reader_u64(&body), second = reader_u64(&body), third = reader_u64(&body);
    struct bytes name = bytes_of_text(reader_c_string(&body));
    uint64_t row = map_get(&simpleperf->by_id, third);
    if (type == SIMPLEPERF_DSO) {
        add_file(simpleperf, name,
                 (struct embedded_file){first, third, .code_offset = OFFSET_UNKNOWN});
        map_put(&simpleperf->by_id, second, simpleperf->files.count);
    } else if (row) {
        add_symbol(simpleperf, &simpleperf->files.items[row - 1], first, second, name);
    }
}

const char *simpleperf_fact(const struct simpleperf *simpleperf, const char *key)
{
    for (size_t i = 0; i + 1 < simpleperf->facts.count; i += 2)
        if (text_equal(simpleperf->facts.items[i], key))
            return simpleperf->facts.items[i + 1];
    return NULL;
}

/* There is a line "name,type,config" for each event. */
char *simpleperf_event_name(const struct simpleperf *simpleperf, size_t row)
{
    const char *text = simpleperf_fact(simpleperf, "event_type_info");
    SCOPED(string_list) string_list lines = {0};
    string_list_split(&lines, text ? text : "", "\n");
    return row < lines.count ? xstrndup(lines.items[row], strcspn(lines.items[row], ",")) : NULL;
}

const struct embedded_file *simpleperf_file(const struct simpleperf *simpleperf, const char *path)
{
    uint64_t row = map_get(&simpleperf->by_path, hash_bytes(bytes_of_text(path)));
    return row ? &simpleperf->files.items[row - 1] : NULL;
}

uint64_t embedded_file_address(const struct embedded_file *file, uint64_t start,
                               uint64_t file_offset)
{
    bool is_placed = file->code_offset != OFFSET_UNKNOWN;
    switch (file->type) {
    case FILE_KERNEL:
    case FILE_SYMBOL_MAP:
        return start;
    case FILE_DRIVER:
        return is_placed ? file->code_address - file->code_offset : 0;
    case FILE_ELF:
        return file->code_address + (is_placed ? file_offset - file->code_offset : 0);
    default:
        return file_offset;
    }
}

bool embedded_file_is_bytecode(const struct embedded_file *file)
{
    return file->type == FILE_DEX;
}

void simpleperf_cleanup(struct simpleperf *simpleperf)
{
    FOR_EACH (file, &simpleperf->files)
        vector_free(&file->symbols);
    vector_free(&simpleperf->files);
    map_cleanup(&simpleperf->by_path);
    map_cleanup(&simpleperf->by_id);
    string_list_cleanup(&simpleperf->facts);
    buffer_cleanup(&simpleperf->kernel_symbols);
    arena_cleanup(&simpleperf->arena);
}
