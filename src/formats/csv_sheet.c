#include "formats/csv_sheet.h"

#include "base/text.h"

#include <strings.h>

#define DELIMITERS ",;\t|"

typedef VECTOR(struct sheet_cell) cell_list;

static void add_cell(struct sheet *sheet, cell_list *cells, struct bytes bytes, size_t indent)
{
    char *text = arena_copy(&sheet->arena, bytes);
    indent += strspn(text, " ");
    vector_push(cells, (struct sheet_cell){text_trim(text), indent});
}

/* VTune indents a cell outside its quotes, and a spreadsheet inside. False if a quote stays open.
 */
static bool split_delimited(struct sheet *sheet, const char *text, cell_list *cells)
{
    SCOPED(buffer) struct buffer cell = {0};
    do {
        size_t indent = sheet->delimiter == ' ' ? 0 : strspn(text, " ");
        text += indent;
        cell.size = 0;
        if (*text == '"') {
            for (text++; *text && (*text != '"' || text[1] == '"'); text += 1 + (*text == '"'))
                buffer_u8(&cell, (uint8_t)*text);
            if (!*text++)
                return false;
        }
        for (; *text && *text != sheet->delimiter; text++)
            buffer_u8(&cell, (uint8_t)*text);
        add_cell(sheet, cells, buffer_bytes(&cell), indent);
    } while (*text++);
    return true;
}

/* Each run of dashes in the rule is a column. */
static void split_aligned(struct sheet *sheet, const char *text, const char *rule, cell_list *cells)
{
    for (rule += strspn(rule, " "); *rule;) {
        size_t width = strspn(rule, "-"), size = 0;
        width += strspn(rule + width, " ");
        rule += width;
        for (; text[size] && (width || !*rule); width -= width > 0)
            size += MAX(utf8_length(text + size), 1);
        add_cell(sheet, cells, (struct bytes){(const uint8_t *)text, size}, 0);
        text += size;
    }
}

static bool is_rule(const struct text_line *line)
{
    return *line_body(line) == '-' && !line->text[strspn(line->text, "- ")];
}

static bool split(struct sheet *sheet, const struct text_line *line, cell_list *cells)
{
    cells->count = 0;
    if (sheet->delimiter)
        return split_delimited(sheet, line->text, cells);
    split_aligned(sheet, line->text, sheet->header.line[1].text, cells);
    return true;
}

static struct sheet_row keep_row(struct sheet *sheet, const struct text_line *line,
                                 cell_list *cells)
{
    while (cells->count < sheet->width)
        vector_push(cells, (struct sheet_cell){"", 0});
    size_t size = sheet->width * sizeof *cells->items;
    return (struct sheet_row){line, memcpy(arena_alloc(&sheet->arena, size), cells->items, size)};
}

static bool try_header(struct sheet *sheet, const struct text_line *line, char delimiter,
                       const char *title)
{
    SCOPED(vector) cell_list cells = {0};
    sheet->delimiter = delimiter;
    sheet->header.line = line;
    if (!split(sheet, line, &cells) || cells.count < 2)
        return false;
    sheet->width = cells.count;
    sheet->header = keep_row(sheet, line, &cells);
    return sheet_column(sheet, title) != NO_COLUMN;
}

static bool find_header(struct sheet *sheet, const struct text_file *file, const char *title)
{
    for (size_t at = 0; at < MIN(file->lines.count, RECOGNIZED_LINES); at++) {
        const struct text_line *line = &file->lines.items[at];
        const char *found = strcasestr(line->text, title);
        if (!found)
            continue;
        if (at + 1 < file->lines.count && is_rule(line + 1) && try_header(sheet, line, 0, title))
            return true;
        for (const char *delimiter = DELIMITERS; *delimiter; delimiter++)
            if (try_header(sheet, line, *delimiter, title))
                return true;
        found += strlen(title);
        found += *found == '"';
        if (*found && try_header(sheet, line, *found, title))
            return true;
    }
    return false;
}

bool sheet_recognize(const struct text_file *file, const char *title)
{
    SCOPED(sheet) struct sheet sheet = {0};
    return find_header(&sheet, file, title);
}

/* Without what follows the number, such as its unit. */
static char *number_part(const char *text)
{
    size_t length = strcspn(text, "(");
    while (length && !is_digit(text[length - 1]))
        length--;
    return xstrndup(text, length);
}

static void find_decimal_mark(struct sheet *sheet)
{
    FOR_EACH (row, &sheet->rows) {
        for (size_t column = 0; column < sheet->width && !sheet->decimal_mark; column++) {
            const char *title = sheet_text(&sheet->header, column);
            SCOPED(heap) char *number = number_part(sheet_text(row, column));
            if (strcasestr(title, "time") || strchr(title, '%'))
                sheet->decimal_mark = number_mark_of(number);
        }
    }
}

/* How many cells there are up to the last that is not empty. */
static size_t filled_width(const cell_list *cells)
{
    size_t width = cells->count;
    while (width && !*cells->items[width - 1].text)
        width--;
    return width;
}

/* A spreadsheet overlooks a quote after an indentation, and splits the name at its commas. */
static void rejoin_first_cell(struct sheet *sheet, cell_list *cells)
{
    if (!cells->count || *cells->items[0].text != '"')
        return;
    SCOPED(buffer) struct buffer name = {0};
    buffer_print(&name, cells->items[0].text);
    size_t taken = 1;
    for (; taken < cells->count && !text_ends_with(buffer_text(&name), "\""); taken++)
        buffer_printf(&name, ",%*s%s", (int)cells->items[taken].indent, "",
                      cells->items[taken].text);
    if (name.size < 2 || !text_ends_with(buffer_text(&name), "\""))
        return;
    cells->items[0].text = arena_copy(&sheet->arena, (struct bytes){name.data + 1, name.size - 2});
    vector_splice(cells, 1, taken - 1, 0);
}

static struct error *read_row(struct sheet *sheet, const struct text_line *line, cell_list *cells)
{
    if (!split(sheet, line, cells))
        return line_error(line, "a quote is not closed; if the file was cut off, export it again");
    rejoin_first_cell(sheet, cells);
    size_t filled = filled_width(cells), needed = sheet->width;
    while (needed && !*sheet_text(&sheet->header, needed - 1))
        needed--;
    if (!filled || is_rule(line) || text_equal(line->text, sheet->header.line->text))
        return NULL;
    if (filled == 1 && !cells->items[0].indent && !is_digit(*cells->items[0].text)) {
        skipped_lines_add(&sheet->skipped, line);
        return NULL;
    }
    /* Tabs at the end of a line went with its white space. */
    if (filled > needed || (cells->count < needed && (sheet->delimiter != '\t' || filled == 1)))
        return line_error(line,
                          "the header has %zu columns, but this row %zu; a name or a number with "
                          "the delimiter in it needs quotes, so export the file again",
                          needed, filled);
    vector_push(&sheet->rows, keep_row(sheet, line, cells));
    return NULL;
}

struct error *sheet_read(struct sheet *sheet, const struct text_file *file, const char *title)
{
    if (!find_header(sheet, file, title))
        return error_new("it has no column '%s'", title);
    SCOPED(vector) cell_list cells = {0};
    FOR_EACH (line, &file->lines)
        if (line > sheet->header.line)
            TRY(read_row(sheet, line, &cells));
    sheet->decimal_mark = file->decimal_mark;
    find_decimal_mark(sheet);
    return NULL;
}

void sheet_cleanup(struct sheet *sheet)
{
    vector_free(&sheet->rows);
    arena_cleanup(&sheet->arena);
}

size_t sheet_column(const struct sheet *sheet, const char *title)
{
    for (size_t column = 0; column < sheet->width; column++)
        if (strcasecmp(sheet_text(&sheet->header, column), title) == 0)
            return column;
    return NO_COLUMN;
}

const char *sheet_text(const struct sheet_row *row, size_t column)
{
    return column == NO_COLUMN ? "" : row->cells[column].text;
}

struct error *sheet_number(const struct sheet *sheet, const struct sheet_row *row, size_t column,
                           int exponent, uint64_t *out)
{
    const char *text = sheet_text(row, column), *title = sheet_text(&sheet->header, column);
    SCOPED(heap) char *digits = number_part(text);
    const char *rest = text + strlen(digits) + strspn(text + strlen(digits), " ");
    const struct unit *unit = exponent ? unit_find(text_equal(rest, "usec") ? "us" : rest) : NULL;
    bool is_time = unit && unit->stored_as == UNIT_NANOSECONDS;
    bool is_bare = !*rest || *rest == '(' || (text_equal(rest, "%") && strchr(title, '%'));
    *out = 0;
    if (!*text || (!exponent && is_bare && whole_number_read(digits, out)))
        return NULL;
    if (exponent && !sheet->decimal_mark && number_is_ambiguous(digits) &&
        (sheet->delimiter != ',' || strchr(digits, ',')))
        return line_error(row->line,
                          "the mark in '%s' may set off thousands or decimals; give --decimal-mark "
                          "point or comma",
                          text);
    char mark = sheet->decimal_mark ? sheet->decimal_mark : '.';
    struct number number;
    if (!exponent || (!is_bare && !is_time) ||
        !number_read(digits, mark, is_time ? unit->exponent : exponent, &number))
        return line_error(row->line,
                          "'%s' in the column '%s' is no %s; correct it, or export the "
                          "file again with values and not percentages",
                          text, title,
                          !exponent     ? "count"
                          : mark == '.' ? "number with a decimal point"
                                        : "number with a decimal comma");
    *out = number.value;
    return NULL;
}

struct error *sheet_descend(u32_vector *path, const struct sheet_row *row, size_t depth,
                            uint32_t *caller)
{
    if (depth > path->count)
        return line_error(row->line,
                          "no row above it is its caller, by its depth; export the whole "
                          "tree again, and neither sort nor filter its rows");
    path->count = depth;
    *caller = depth ? *vector_last(path) : 0;
    return NULL;
}
