#include "cli/actions.h"
#include "cli/console.h"
#include "cli/reading.h"
#include "formats/exporters.h"
#include "os/file.h"
#include "os/terminal.h"
#include "query/choice.h"

static struct error *write_in_place(const char *path, const struct exporter *exporter,
                                    const struct export_source *source)
{
    struct console console;
    TRY(console_open(&console, path, true));
    SCOPED(error)
    struct error *error = exporter->is_binary && terminal_is(fileno(console.file))
                              ? error_usage("%s is binary, so it is not written to a terminal; "
                                            "name a file, as in -o profile.%s",
                                            exporter->name, exporter->extension)
                              : exporter->write(console.file, source);
    SCOPED(error) struct error *unwritten = console_close(&console);
    return error ? TAKE(error) : TAKE(unwritten);
}

/* A file is replaced only by a whole export. Pipes and devices cannot be replaced. */
static struct error *export_to(const char *path, const struct exporter *exporter,
                               const struct export_source *source)
{
    if (text_equal(path, "-") || (file_exists(path) && !file_is_regular(path)))
        return write_in_place(path, exporter, source);
    SCOPED(heap) char *resolved = path_resolve(path);
    SCOPED(heap) char *directory = path_directory(resolved ? resolved : path);
    SCOPED(draft) struct draft draft = {0};
    TRY(draft_open(&draft, directory));
    TRY(write_in_place(draft.path, exporter, source));
    return draft_commit(&draft, resolved ? resolved : path);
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
