#include "symbols/jit_dump.h"

#include "base/io.h"
#include "base/text.h"

enum { MAGIC = 0x4a695444, HEADER_SIZE = 40, RECORD_HEADER_SIZE = 16, USES_CPU_CLOCK = 1 };
enum { CODE_LOAD = 0, CODE_MOVE = 1, DEBUG_INFO = 2 };
/* V8 signs the header's padding, and counts its lines' addresses as if an ELF header came first. */
#define V8_PADDING 0xdeadbeefU
enum { V8_LINES_SHIFT = 64 };

struct dump {
    const struct jit_file *file;
    struct jit_code *code;
    struct jit_damage *damage;
    bool uses_cpu_clock, is_v8;
    struct map by_index; /* to the entry of a function's last place, plus one */
    struct map tables;   /* by address: the offset of the debug record that waits for its code */
};

static bool is_text(const char *text)
{
    for (size_t length; *text; text += length)
        if (!(length = utf8_length(text)) || utf8_is_control(text))
            return false;
    return true;
}

bool jit_dump_lines(const struct jit_entry *entry, jit_line_list *out)
{
    struct reader table = reader_of(entry->lines);
    out->count = 0;
    for (uint64_t left = reader_u64(&table); left; left--) {
        struct jit_line line = {.offset = reader_u64(&table) - entry->lines_base};
        line.line = reader_u32(&table);
        reader_u32(&table); /* the column */
        line.path = reader_c_string(&table);
        if (out->count && text_equal(line.path, "\xff")) /* as before */
            line.path = vector_last(out)->path;
        if (table.failed || line.offset > entry->size || !is_text(line.path)) {
            out->count = 0;
            return false;
        }
        size_t at = vector_count_up_to(out, offset, line.offset);
        vector_splice(out, at, 0, 1);
        out->items[at] = line;
    }
    return true;
}

/* Since the start of the run, and so perhaps below zero. */
static double time_of(const struct dump *dump, uint64_t timestamp)
{
    const struct code_piece *clocks = &dump->file->last;
    if (!dump->uses_cpu_clock)
        return (double)(int64_t)(timestamp - clocks->origin_ns);
    if (clocks->later.ticks <= clocks->earlier.ticks)
        return (double)JIT_FOREVER;
    double tick_ns = (double)(clocks->later.monotonic_ns - clocks->earlier.monotonic_ns) /
                     (double)(clocks->later.ticks - clocks->earlier.ticks);
    return (double)(int64_t)(clocks->later.monotonic_ns - clocks->origin_ns) +
           (double)(int64_t)(timestamp - clocks->later.ticks) * tick_ns;
}

/* A time before the process began, or after the record was read, is some other clock's. */
static void set_time(const struct dump *dump, struct jit_entry *entry, uint64_t timestamp)
{
    double time_ns = time_of(dump, timestamp), slack_ns = (double)NS_PER_SECOND;
    const struct code_piece *last = &dump->file->last;
    double read_ns = (double)(int64_t)(last->later.monotonic_ns - last->origin_ns);
    entry->is_timed = timestamp && time_ns <= read_ns + slack_ns &&
                      (!last->born_ns || time_ns + slack_ns >= (double)last->born_ns);
    if (entry->is_timed)
        entry->since_ns = entry->time_ns = (uint64_t)MAX(time_ns, 0);
    dump->damage->untimed_records += !entry->is_timed;
}

static void attach_lines(struct dump *dump, struct jit_entry *entry)
{
    uint64_t offset = map_get(&dump->tables, entry->start);
    if (!offset)
        return;
    map_put(&dump->tables, entry->start, 0);
    struct reader record = reader_at(buffer_bytes(&dump->file->bytes), offset + 4);
    uint32_t size = reader_u32(&record);
    reader_bytes(&record, 16); /* the time and the address */
    entry->lines = reader_bytes(&record, size - RECORD_HEADER_SIZE - 8);
    entry->lines_base = entry->start + (dump->is_v8 ? V8_LINES_SHIFT : 0);
    SCOPED(vector) jit_line_list lines = {0};
    dump->damage->bad_line_tables += !jit_dump_lines(entry, &lines);
}

static bool add_entry(struct dump *dump, const struct jit_entry *entry, uint64_t index)
{
    if (entry->size > JIT_SIZE_LIMIT || entry->start + entry->size < entry->start)
        return false;
    jit_code_add(dump->code, *entry);
    map_put(&dump->by_index, index, dump->code->entries.count);
    return true;
}

static bool read_load(struct dump *dump, struct reader *body, struct jit_entry *entry)
{
    reader_bytes(body, 16); /* pid, tid and vma */
    entry->start = reader_u64(body);
    entry->size = reader_u64(body);
    uint64_t index = reader_u64(body);
    entry->name = bytes_of_text(reader_c_string(body));
    if (body->failed)
        return false;
    entry->code = reader_bytes(body, entry->size); /* empty if the runtime left it out */
    attach_lines(dump, entry);
    return add_entry(dump, entry, index);
}

static bool read_move(struct dump *dump, struct reader *body, const struct jit_entry *times)
{
    reader_bytes(body, 24); /* pid, tid, vma and the old address */
    uint64_t start = reader_u64(body);
    reader_u64(body); /* the size, which cannot change */
    uint64_t index = reader_u64(body), row = map_get(&dump->by_index, index);
    if (body->failed || !row)
        return false;
    struct jit_entry *old = &dump->code->entries.items[row - 1], moved = *old;
    old->end_ns = times->time_ns;
    moved.start = start;
    moved.since_ns = times->since_ns;
    moved.time_ns = times->time_ns;
    moved.is_timed = times->is_timed;
    return add_entry(dump, &moved, index);
}

/* False if no later record can be found. */
static bool read_record(struct dump *dump, struct reader *rest)
{
    uint64_t offset = dump->file->bytes.size - rest->left;
    uint32_t type = reader_u32(rest), size = reader_u32(rest);
    uint64_t timestamp = reader_u64(rest);
    struct reader body = reader_of(reader_bytes(rest, (uint64_t)size - RECORD_HEADER_SIZE));
    if (rest->failed)
        return false;
    struct jit_entry entry = jit_file_entry_at(dump->file, offset + size - 1);
    if (type == CODE_LOAD || type == CODE_MOVE) {
        set_time(dump, &entry, timestamp);
        dump->damage->bad_records +=
            !(type == CODE_LOAD ? read_load(dump, &body, &entry) : read_move(dump, &body, &entry));
    } else if (type == DEBUG_INFO && body.left >= 16) {
        map_put(&dump->tables, reader_u64(&body), offset);
    }
    return true;
}

void jit_dump_read(const struct jit_file *file, struct jit_code *code, struct jit_damage *damage)
{
    struct dump dump = {.file = file, .code = code, .damage = damage};
    struct reader rest = reader_of(buffer_bytes(&file->bytes));
    uint32_t magic = reader_u32(&rest);
    reader_u32(&rest); /* the version: 1 and 2 are both in use, and alike */
    uint32_t size = reader_u32(&rest);
    reader_u32(&rest); /* the machine */
    dump.is_v8 = reader_u32(&rest) == V8_PADDING;
    reader_bytes(&rest, 12); /* pid and time */
    dump.uses_cpu_clock = reader_u64(&rest) & USES_CPU_CLOCK;
    reader_bytes(&rest, (uint64_t)size - HEADER_SIZE);
    bool is_sound = magic == MAGIC && !rest.failed;
    while (is_sound && rest.left)
        is_sound = read_record(&dump, &rest);
    damage->cut_files += !is_sound;
    map_cleanup(&dump.by_index);
    map_cleanup(&dump.tables);
}
