#include "formats/markup.h"

#include "formats/page_files.h"
#include "formats/spelling.h"

enum { TEXT_LIMIT = 4000 };

/* XML 1.0, section 2.2, also bans U+FFFE and U+FFFF. */
static bool is_banned(const char *at)
{
    return text_starts_with(at, "\xef\xbf\xbe") || text_starts_with(at, "\xef\xbf\xbf");
}

char *markup_printable(const char *text)
{
    SCOPED(heap) char *printable = text_printable(text);
    struct buffer out = {0};
    const char *at = printable;
    for (; *at && out.size < TEXT_LIMIT; at += utf8_length(at)) {
        if (is_banned(at))
            buffer_printf(&out, "\\xef\\xbf\\x%02x", (uint8_t)at[2]);
        else
            buffer_append(&out, (struct bytes){(const uint8_t *)at, utf8_length(at)});
    }
    buffer_print(&out, *at ? "…" : "");
    return buffer_take_text(&out);
}

void markup_escape(FILE *out, struct bytes text)
{
    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = text.data[at];
        if (byte == '<' || byte == '>' || byte == '&')
            fputs(byte == '<' ? "&lt;" : byte == '>' ? "&gt;" : "&amp;", out);
        else
            putc(byte, out);
    }
}

void markup_text(FILE *out, const char *text)
{
    SCOPED(heap) char *printable = markup_printable(text);
    markup_escape(out, bytes_of_text(printable));
}

bool markup_clip(FILE *out, const char *printable, size_t width)
{
    bool is_long = text_width(printable) > width;
    size_t length = 0;
    for (size_t count = is_long; printable[length] && count < width; count++)
        length += utf8_length(printable + length);
    markup_escape(out, (struct bytes){(const uint8_t *)printable, length});
    fputs(is_long ? "…" : "", out);
    return is_long;
}

void markup_element(FILE *out, const char *opening, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED(heap) char *text = xvasprintf(format, arguments);
    va_end(arguments);
    fprintf(out, "<%s>", opening);
    markup_text(out, text);
    fprintf(out, "</%.*s>", (int)strcspn(opening, " "), opening);
}

struct bytes markup_file(const char *name)
{
    const struct page_file *file = page_files;
    while (!text_equal(file->name, name))
        file++;
    return (struct bytes){file->start, (size_t)(file->end - file->start)};
}
