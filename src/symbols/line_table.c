#include "symbols/line_table.h"

#include "image/frame_ranges.h"

#include <dwarf.h>

struct line_header {
    uint16_t version;
    size_t offset_size;
    uint8_t instruction_size, line_range, opcode_base;
    int8_t line_base;
    struct bytes operand_counts;
};

typedef VECTOR(struct line_file) file_list;

struct line_sections line_sections_of(struct image *image)
{
    return (struct line_sections){image, image_section(image, ".debug_line").bytes,
                                  image_section(image, ".debug_line_str").bytes,
                                  image_section(image, ".debug_str").bytes};
}

struct form_value {
    uint64_t number;
    const char *text;
    struct bytes bytes;
};

static struct form_value read_form(struct reader *reader, uint64_t form,
                                   const struct line_header *header,
                                   const struct line_sections *sections)
{
    struct reader strings;
    switch (form) {
    case DW_FORM_string:
        return (struct form_value){.text = reader_c_string(reader)};
    case DW_FORM_line_strp:
    case DW_FORM_strp:
        strings = reader_at(form == DW_FORM_strp ? sections->strings : sections->line_strings,
                            reader_uint(reader, header->offset_size));
        return (struct form_value){.text = reader_c_string(&strings)};
    case DW_FORM_udata:
        return (struct form_value){.number = reader_varint(reader)};
    case DW_FORM_data1:
        return (struct form_value){.number = reader_u8(reader)};
    case DW_FORM_data2:
        return (struct form_value){.number = reader_u16(reader)};
    case DW_FORM_data4:
        return (struct form_value){.number = reader_u32(reader)};
    case DW_FORM_data8:
        return (struct form_value){.number = reader_u64(reader)};
    case DW_FORM_data16:
        return (struct form_value){.bytes = reader_bytes(reader, MD5_SIZE)};
    case DW_FORM_block:
        return (struct form_value){.bytes = reader_blob(reader)};
    default:
        reader_fail(reader);
        return (struct form_value){0};
    }
}

static const char *directory_name(const file_list *directories, uint64_t number)
{
    return number < directories->count ? directories->items[number].name : "";
}

/* DWARF 5 describes its directories and its files alike. */
static void read_entries(struct reader *reader, const struct line_header *header,
                         const struct line_sections *sections, const file_list *directories,
                         file_list *out)
{
    uint8_t field_count = reader_u8(reader);
    struct reader formats = *reader;
    for (unsigned i = 0; i < 2U * field_count; i++)
        reader_varint(reader);
    for (size_t left = reader_count(reader); left && !reader->failed; left--) {
        struct line_file file = {.directory = "", .name = ""};
        struct reader format = formats;
        for (unsigned i = 0; i < field_count; i++) {
            uint64_t content = reader_varint(&format);
            struct form_value value = read_form(reader, reader_varint(&format), header, sections);
            if (content == DW_LNCT_path && value.text)
                file.name = value.text;
            if (content == DW_LNCT_directory_index)
                file.directory = directory_name(directories, value.number);
            if (content == DW_LNCT_MD5 && value.bytes.size == MD5_SIZE) {
                memcpy(file.checksum, value.bytes.data, MD5_SIZE);
                file.has_checksum = true;
            }
        }
        vector_push(out, file);
    }
}

static void read_files(struct reader *reader, const struct line_header *header,
                       const struct line_sections *sections, struct line_table *table)
{
    SCOPED(vector) file_list directories = {0};
    file_list files = {0};
    if (header->version >= 5) {
        read_entries(reader, header, sections, &(file_list){0}, &directories);
        /* The first is the compile directory, which a relative one must not be joined to again. */
        if (directories.count) {
            table->compile_directory = directories.items[0].name;
            directories.items[0].name = "";
        }
        read_entries(reader, header, sections, &directories, &files);
    } else {
        /* Both lists count from 1. */
        vector_push(&directories, (struct line_file){.name = ""});
        vector_push(&files, (struct line_file){.directory = "", .name = ""});
        for (const char *name; *(name = reader_c_string(reader));)
            vector_push(&directories, (struct line_file){.name = name});
        for (const char *name; *(name = reader_c_string(reader));) {
            vector_push(&files, (struct line_file){.directory = directory_name(
                                                       &directories, reader_varint(reader)),
                                                   .name = name});
            reader_varint(reader); /* time */
            reader_varint(reader); /* size */
        }
    }
    table->files = (__typeof__(table->files)){files.items, files.count, files.capacity};
}

struct sequence {
    uint64_t start;
    size_t first, past;
};

struct line_program {
    const struct line_header *header;
    const struct image *image;
    struct line_row row;
    VECTOR(struct line_row) rows;
    VECTOR(struct sequence) sequences;
    size_t sequence_start;
};

/* Of several rows at one address the last holds, as with addr2line. */
static void emit_row(struct line_program *program)
{
    if (program->rows.count > program->sequence_start &&
        vector_last(&program->rows)->elf_addr == program->row.elf_addr)
        program->rows.count--;
    vector_push(&program->rows, program->row);
}

static void end_sequence(struct line_program *program)
{
    program->row.file = NO_LINE_FILE;
    emit_row(program);
    uint64_t start = program->rows.items[program->sequence_start].elf_addr;
    if (!is_discarded(program->image, start) && start < program->row.elf_addr)
        vector_push(&program->sequences,
                    (struct sequence){start, program->sequence_start, program->rows.count});
    program->sequence_start = program->rows.count;
    program->row = (struct line_row){0, 1, 1};
}

static void run_extended(struct line_program *program, struct reader operands)
{
    uint8_t opcode = reader_u8(&operands);
    if (opcode == DW_LNE_end_sequence)
        end_sequence(program);
    else if (opcode == DW_LNE_set_address)
        program->row.elf_addr = reader_uint(&operands, MIN(operands.left, 8));
}

static void run_opcode(struct line_program *program, struct reader *reader)
{
    const struct line_header *header = program->header;
    struct line_row *row = &program->row;
    unsigned opcode = reader_u8(reader);
    if (opcode >= header->opcode_base) {
        row->elf_addr += (uint64_t)((opcode - header->opcode_base) / header->line_range) *
                         header->instruction_size;
        row->line +=
            (uint32_t)header->line_base + (opcode - header->opcode_base) % header->line_range;
        emit_row(program);
        return;
    }
    switch (opcode) {
    case 0:
        run_extended(program, reader_of(reader_blob(reader)));
        break;
    case DW_LNS_copy:
        emit_row(program);
        break;
    case DW_LNS_advance_pc:
        row->elf_addr += reader_varint(reader) * header->instruction_size;
        break;
    case DW_LNS_advance_line:
        row->line += (uint32_t)reader_signed_leb(reader);
        break;
    case DW_LNS_set_file:
        row->file = (uint32_t)reader_varint(reader);
        break;
    case DW_LNS_fixed_advance_pc:
        row->elf_addr += reader_u16(reader);
        break;
    case DW_LNS_const_add_pc:
        row->elf_addr += (uint64_t)((255U - header->opcode_base) / header->line_range) *
                         header->instruction_size;
        break;
    default:
        for (unsigned left = header->operand_counts.data[opcode - 1]; left; left--)
            reader_varint(reader);
    }
}

static void read_rows(struct reader *reader, const struct line_header *header,
                      const struct image *image, struct line_table *table)
{
    struct line_program program = {.header = header, .image = image, .row = {0, 1, 1}};
    while (reader->left)
        run_opcode(&program, reader);
    vector_sort(&program.sequences, u64_compare);
    FOR_EACH (sequence, &program.sequences) {
        /* Functions that the linker folded into one overlap; the first speaks for them. */
        if (table->rows.count && sequence->start < vector_last(&table->rows)->elf_addr)
            continue;
        for (size_t row = sequence->first; row < sequence->past; row++)
            vector_push(&table->rows, program.rows.items[row]);
    }
    vector_free(&program.rows);
    vector_free(&program.sequences);
}

bool line_table_read(struct line_table *table, const struct line_sections *sections,
                     uint64_t offset, const char *compile_directory, bool wants_rows)
{
    *table = (struct line_table){.compile_directory = compile_directory ? compile_directory : ""};
    struct reader section = reader_at(sections->lines, offset);
    uint64_t length = reader_u32(&section);
    struct line_header header = {.offset_size = length == UINT32_MAX ? 8 : 4};
    struct reader unit =
        reader_of(reader_bytes(&section, length == UINT32_MAX ? reader_u64(&section) : length));
    header.version = reader_u16(&unit);
    reader_bytes(&unit, header.version >= 5 ? 2 : 0); /* address and segment sizes */
    struct reader fields = reader_of(reader_bytes(&unit, reader_uint(&unit, header.offset_size)));
    header.instruction_size = reader_u8(&fields);
    reader_bytes(&fields, header.version >= 4 ? 2 : 1); /* operations an instruction, is_stmt */
    header.line_base = (int8_t)reader_u8(&fields);
    header.line_range = reader_u8(&fields);
    header.opcode_base = reader_u8(&fields);
    header.operand_counts = reader_bytes(&fields, header.opcode_base - UINT64_C(1));
    if (fields.failed || !header.line_range || header.version < 2 || header.version > 5)
        return false;
    read_files(&fields, &header, sections, table);
    if (wants_rows)
        read_rows(&unit, &header, sections->image, table);
    return !fields.failed && !unit.failed;
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t elf_addr)
{
    size_t count = vector_count_up_to(&table->rows, elf_addr, elf_addr);
    return count && table->rows.items[count - 1].file != NO_LINE_FILE
               ? &table->rows.items[count - 1]
               : NULL;
}

const struct line_file *line_table_file(struct line_table *table, uint64_t number,
                                        struct arena *arena)
{
    if (number >= table->files.count || !*table->files.items[number].name)
        return NULL;
    struct line_file *file = &table->files.items[number];
    if (!file->path) {
        SCOPED(heap) char *directory = path_join(table->compile_directory, file->directory);
        SCOPED(heap) char *path = path_join(directory, file->name);
        SCOPED(heap) char *normal = path_normalize(path);
        file->path = arena_text(arena, normal);
    }
    return file;
}

void line_table_cleanup(struct line_table *table)
{
    vector_free(&table->files);
    vector_free(&table->rows);
}
