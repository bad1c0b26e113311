#include "cli/actions.h"
#include "cli/console.h"
#include "cli/reading.h"
#include "formats/exporters.h"
#include "os/output.h"
#include "os/terminal.h"
#include "query/choice.h"

static struct error *export_into(FILE *out, const struct exporter *exporter,
                                 const struct export_source *source)
{
    if (exporter->is_binary && terminal_is(fileno(out)))
        return error_usage(
            "%s is binary, so it is not written to a terminal; name a file, as in -o profile.%s",
            exporter->name, exporter->extension);
    return exporter->write(out, source);
}

static struct error *export_to(const char *path, const struct exporter *exporter,
                               const struct export_source *source)
{
    if (text_equal(path, "-")) {
        TRY(export_into(stdout, exporter, source));
        return console_close(&(struct console){.file = stdout});
    }
    SCOPED(output) struct output output = {0};
    TRY(output_open(&output, path));
    TRY(export_into(output.file, exporter, source));
    return output_commit(&output);
}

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
    const struct exporter *exporter = &exporters[index];
    SCOPED(reading) struct reading reading = {.detail = exporter->detail};
    TRY(reading_find(&reading, settings));
    TRY(reading_load(&reading, settings, (struct finalize_options){0}));
    TRY(export_to(
        path, exporter,
        &(struct export_source){&reading.view, reading.result->directory, &reading.warnings}));
    complain_of(&reading.warnings);
    return NULL;
}
