/* Where text goes, and how it may look there. */
#pragma once

#include "formats/spelling.h"
#include "query/warnings.h"

#include <stdio.h>

struct console {
    FILE *file;
    const char *path; /* NULL for a standard stream */
    size_t width;     /* 0 unless it is a terminal */
    bool has_colour;
};

enum tone { TONE_PLAIN, TONE_STRONG, TONE_FAINT, TONE_HOT, TONE_WARNING };

struct console console_for(FILE *standard, bool is_quiet);
/* Standard output for NULL and "-". */
MUST_USE struct error *console_open(struct console *console, const char *path, bool is_quiet);
/* Says whether everything was written. */
MUST_USE struct error *console_close(struct console *console);

/* Empty without colour. */
const char *console_tone_code(const struct console *console, enum tone tone);
void console_tone(const struct console *console, enum tone tone);
/* Escapes control characters, newlines included: names come from targets and files. */
void console_print(const struct console *console, enum tone tone, const char *format, ...)
    PRINTF_LIKE(3, 4);
void console_line(const struct console *console, enum tone tone, const char *format, ...)
    PRINTF_LIKE(3, 4);
void console_warning(const struct console *console, const char *prefix,
                     const struct warning *warning);
/* One line on standard error, after "sonde: ". */
void complain(const char *format, ...) PRINTF_LIKE(1, 2);
/* Those that are not minor. */
void complain_of(const warning_list *warnings);
