#include "symbols/jit_file.h"

#include "symbols/jit_dump.h"

enum { FILE_SIZE_LIMIT = 256 << 20, NAME_SIZE_LIMIT = 64 << 10 };

bool jit_file_add(struct jit_file *file, const struct code_piece *piece, struct bytes bytes)
{
    if (piece->offset > FILE_SIZE_LIMIT || bytes.size > FILE_SIZE_LIMIT - piece->offset)
        return false;
    file->last = *piece;
    size_t end = (size_t)piece->offset + bytes.size;
    if (end > file->bytes.size) {
        size_t added = end - file->bytes.size;
        memset(buffer_room(&file->bytes, added), 0, added);
        file->bytes.size = end;
    }
    for (uint64_t at = piece->offset; at < end;) {
        size_t next = vector_count_up_to(&file->spans, offset, at);
        const struct jit_span *before = next ? &file->spans.items[next - 1] : NULL;
        if (before && at < before->offset + before->size) {
            at = before->offset + before->size;
            continue;
        }
        uint64_t size =
            MIN(end, next < file->spans.count ? file->spans.items[next].offset : end) - at;
        memcpy(file->bytes.data + at, bytes.data + (at - piece->offset), (size_t)size);
        vector_splice(&file->spans, next, 0, 1);
        file->spans.items[next] = (struct jit_span){at, size, piece->since_ns, piece->until_ns};
        at += size;
    }
    return true;
}

struct jit_entry jit_file_entry_at(const struct jit_file *file, uint64_t offset)
{
    size_t count = vector_count_up_to(&file->spans, offset, offset);
    struct jit_span span = count ? file->spans.items[count - 1] : (struct jit_span){0};
    return (struct jit_entry){
        .since_ns = span.since_ns, .time_ns = span.until_ns, .end_ns = JIT_FOREVER};
}

/* Hexadecimal, perhaps after 0x, and the blanks after it. */
static uint64_t read_field(struct reader *line)
{
    static const char digits[] = "0123456789abcdef";
    if (line->left > 2 && line->next[0] == '0' && (line->next[1] | 0x20) == 'x')
        reader_bytes(line, 2);
    uint64_t value = 0;
    size_t count = 0;
    for (uint8_t byte; (byte = reader_u8(line)) != ' ' && byte != '\t'; count++) {
        const char *digit = memchr(digits, byte >= 'A' ? byte | 0x20 : byte, sizeof digits - 1);
        if (!digit || value >> 60) {
            reader_fail(line);
            return 0;
        }
        value = value << 4 | (uint64_t)(digit - digits);
    }
    if (!count)
        reader_fail(line);
    while (line->left && (*line->next == ' ' || *line->next == '\t'))
        reader_u8(line);
    return value;
}

/* "START SIZE NAME": tools/perf/Documentation/jit-interface.txt in Linux. */
static bool read_line(struct bytes text, struct jit_entry *entry)
{
    struct reader line = reader_of(text);
    entry->start = read_field(&line);
    entry->size = read_field(&line);
    entry->name = reader_bytes(&line, line.left);
    entry->name.size -= entry->name.size && entry->name.data[entry->name.size - 1] == '\r';
    return !line.failed && entry->name.size && entry->name.size <= NAME_SIZE_LIMIT &&
           !memchr(entry->name.data, 0, entry->name.size) && entry->size <= JIT_SIZE_LIMIT &&
           entry->start + entry->size >= entry->start;
}

static void read_perf_map(const struct jit_file *file, struct jit_code *code,
                          struct jit_damage *damage)
{
    for (struct reader rest = reader_of(buffer_bytes(&file->bytes)); rest.left;) {
        const uint8_t *end = memchr(rest.next, '\n', rest.left);
        if (!end) { /* half a name would be a wrong one */
            damage->cut_files++;
            return;
        }
        struct bytes text = reader_bytes(&rest, (size_t)(end - rest.next));
        struct jit_entry entry = jit_file_entry_at(file, file->bytes.size - rest.left);
        reader_u8(&rest);
        if (read_line(text, &entry))
            jit_code_add(code, entry);
        else
            damage->bad_lines += text.size > 0;
    }
}

void jit_file_read(const struct jit_file *file, struct jit_code *code, struct jit_damage *damage)
{
    if (file->last.kind == CODE_FILE_PERF_MAP)
        read_perf_map(file, code, damage);
    else if (file->last.kind == CODE_FILE_JITDUMP && file->bytes.size)
        jit_dump_read(file, code, damage);
}

void jit_file_cleanup(struct jit_file *file)
{
    buffer_cleanup(&file->bytes);
    vector_free(&file->spans);
}
