#include "cli/console.h"

#include "base/io.h"
#include "os/terminal.h"

struct console console_for(FILE *standard, bool is_quiet)
{
    int fd = fileno(standard);
    const char *refusal = getenv("NO_COLOR");
    return (struct console){standard, .width = terminal_is(fd) ? terminal_width(fd) : 0,
                            .has_colour =
                                !is_quiet && terminal_is_capable(fd) && !(refusal && *refusal)};
}

struct error *console_open(struct console *console, const char *path, bool is_quiet)
{
    if (!path || text_equal(path, "-")) {
        *console = console_for(stdout, is_quiet);
        return NULL;
    }
    *console = (struct console){.file = fopen(path, "we"), path};
    return console->file ? NULL : error_errno("cannot write %s", path);
}

struct error *console_close(struct console *console)
{
    bool has_failed = fflush(console->file) != 0 || ferror(console->file);
    if (console->path)
        has_failed |= fclose(console->file) != 0;
    return has_failed ? error_errno("cannot write %s",
                                    console->path ? console->path : "to standard output")
                      : NULL;
}

const char *console_tone_code(const struct console *console, enum tone tone)
{
    static const char *const codes[] = {"\033[0m", "\033[1m", "\033[2m", "\033[1;31m", "\033[33m"};
    return console->has_colour ? codes[tone] : "";
}

void console_tone(const struct console *console, enum tone tone)
{
    fputs(console_tone_code(console, tone), console->file);
}

static void PRINTF_LIKE(3, 0) print_in_tone(const struct console *console, enum tone tone,
                                            const char *format, va_list arguments)
{
    SCOPED(heap) char *text = xvasprintf(format, arguments);
    SCOPED(heap) char *printable = text_printable(text);
    if (tone)
        console_tone(console, tone);
    fputs(printable, console->file);
    if (tone)
        console_tone(console, TONE_PLAIN);
}

void console_print(const struct console *console, enum tone tone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_in_tone(console, tone, format, arguments);
    va_end(arguments);
}

void console_line(const struct console *console, enum tone tone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_in_tone(console, tone, format, arguments);
    va_end(arguments);
    putc('\n', console->file);
}

void console_warning(const struct console *console, const char *prefix,
                     const struct warning *warning)
{
    console_print(console, TONE_WARNING, "%s", prefix);
    FOR_EACH (line, &warning->lines)
        console_line(console, TONE_PLAIN, "%s%s", line == warning->lines.items ? " " : "  ", *line);
}

void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED(heap) char *text = xvasprintf(format, arguments);
    va_end(arguments);
    console_line(&(struct console){.file = stderr}, TONE_PLAIN, "sonde: %s", text);
}

void complain_of(const warning_list *warnings)
{
    FOR_EACH (warning, warnings)
        if (!warning->is_minor)
            console_warning(&(struct console){.file = stderr}, "sonde:", warning);
}
