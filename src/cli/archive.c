#include "formats/archive.h"

#include "cli/actions.h"
#include "cli/console.h"
#include "cli/reading.h"
#include "os/file.h"

static struct error *check_destination(const char *path)
{
    if (!path)
        return error_usage("archive needs -o FILE, such as -o run.sondearchive");
    if (text_equal(path, "-"))
        return console_for(stdout, true).width
                   ? error_usage(
                         "an archive is binary, and standard output is a terminal; give -o FILE")
                   : NULL;
    if (file_exists(path) && !file_is_regular(path))
        return error_new(
            "cannot write %s: it is no regular file; name one, or - for standard output", path);
    return NULL;
}

struct error *run_archive(const struct settings *settings, int *status)
{
    (void)status;
    const char *path = settings_text(settings, OPTION_OUTPUT);
    SCOPED(reading) struct reading reading = {0};
    TRY(settings_expect_operands(settings, 0));
    TRY(check_destination(path));
    TRY(reading_find(&reading, settings));
    TRY(reading_load(&reading, settings, (struct finalize_options){0}));
    const struct result *result = reading.result;
    if (!settings_flag(settings, OPTION_EMBED_SOURCE) &&
        (!file_is_writable(result->directory) || result_is_running(result)))
        return error_new("%s cannot be changed, so its source cannot be taken out; copy it with "
                         "'sonde import --no-embed-source' first",
                         result->directory);
    struct archive_totals totals = {0};
    struct error *error = archive_write(result, reading.profile, path, &totals);
    SCOPED(heap) char *missing = string_list_join(&totals.missing, ", ");
    string_list_cleanup(&totals.missing);
    TRY(error);
    if (*missing)
        complain("the archive lacks the binaries of %s, though it keeps what the result knows of "
                 "them; --search-dir DIR adds them",
                 missing);
    if (!settings_flag(settings, OPTION_QUIET) && !text_equal(path, "-"))
        complain("wrote %s (%s, with %zu binaries and debug files); 'sonde import' opens it", path,
                 figure_bytes(totals.size).text, totals.binaries);
    return NULL;
}
