#include "cli/status_line.h"

#include "cli/console.h"
#include "os/screen.h"
#include "os/terminal.h"

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
/* Down and up again, which scrolls if the cursor was on the bottom row. */
#define FREE_A_ROW "\033D\033M"

struct status_line status_line_open(bool is_quiet)
{
    return (struct status_line){.is_enabled = !is_quiet && terminal_is_capable(fileno(stderr))};
}

void status_line_cleanup(struct status_line *line)
{
    if (line->row)
        fprintf(stderr, SAVE_CURSOR "\033[r\033[%zu;1H\033[K" RESTORE_CURSOR, line->row);
    line->row = 0;
}

void status_line_show(struct status_line *line, const char *format, ...)
{
    int fd = fileno(stderr);
    size_t height = line->is_enabled ? screen_height(fd) : 0;
    bool may_draw = height > 2 && terminal_may_read(fd) && !screen_is_taken_over(fd);
    if (!may_draw || height != line->row)
        status_line_cleanup(line);
    if (!may_draw)
        return;
    va_list arguments;
    va_start(arguments, format);
    SCOPED(heap) char *text = xvasprintf(format, arguments);
    va_end(arguments);
    SCOPED(heap) char *printable = text_printable(text);
    fprintf(stderr,
            "%s" SAVE_CURSOR "\033[1;%zur\033[%zu;1H\033[0;2m%.*s\033[0m\033[K\r" RESTORE_CURSOR,
            line->row ? "" : FREE_A_ROW, height - 1, height, (int)terminal_width(fd) - 1,
            printable);
    line->row = height;
}
