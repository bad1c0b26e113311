#include "cli/actions.h"
#include "cli/console.h"
#include "cli/reading.h"
#include "formats/exporters.h"
#include "query/choice.h"

struct error *run_export(const struct settings *settings, int *status)
{
    (void)status;
    const char *format = settings_text(settings, OPTION_FORMAT),
               *path = settings_text(settings, OPTION_OUTPUT);
    TRY(settings_expect_operands(settings, 0));
    if (!format)
        return error_usage(
            "export needs --format FORMAT, such as %s; 'sonde help export' lists them",
            exporters[0].name);
    size_t index;
    TRY(CHOOSE("export format", format, exporters, &index));
    if (!path)
        return error_usage("export needs -o FILE, or -o - for standard output");
    SCOPED(reading) struct reading reading = {0};
    TRY(reading_find(&reading, settings));
    TRY(reading_load(&reading, settings, (struct finalize_options){0}));
    struct console console;
    TRY(console_open(&console, path, true));
    exporters[index].write(console.file, &reading.view);
    TRY(console_close(&console));
    complain_of(&reading.warnings);
    return NULL;
}
