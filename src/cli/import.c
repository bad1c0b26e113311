#include "formats/import.h"

#include "cli/actions.h"
#include "cli/front.h"
#include "cli/report.h"
#include "cli/vocabulary.h"
#include "os/terminal.h"
#include "query/choice.h"

static struct error *read_number_options(const struct settings *settings,
                                         struct import_options *import)
{
    const char *name = settings_text(settings, OPTION_UNIT);
    size_t unit = 0, mark = 2;
    if (name)
        TRY(CHOOSE("unit", name, units, &unit));
    TRY(settings_choice(settings, OPTION_DECIMAL_MARK, decimal_marks, &mark));
    import->unit = name ? &units[unit] : NULL;
    import->decimal_mark = ".,"[mark];
    return NULL;
}

struct error *run_import(const struct settings *settings, int *status)
{
    (void)status;
    TRY(settings_expect_operands(settings, 1));
    if (!settings->operands.count)
        return error_usage("import needs a file, a result directory or ssh:HOST:PATH; 'sonde help "
                           "import' lists the formats");
    const char *name = settings_text(settings, OPTION_RESULT_DIR);
    name = name ? name : settings->result_template;
    struct import_options import = {
        settings->operands.items[0], name ? name : DEFAULT_RESULT_TEMPLATE,
        .target = {.ssh_command = settings_text(settings, OPTION_SSH_COMMAND)}};
    SCOPED(reading) struct reading reading = {0};
    SCOPED(new_directory) struct new_directory directory = {0};
    TRY(read_number_options(settings, &import));
    TRY(search_from_settings(settings, &reading.search));
    front_take_prompts(settings->front, &import.target);
    interrupts_catch(true);
    struct error *error = import_result(&import, &directory, &reading.result);
    interrupts_catch(false);
    TRY(error);
    if ((error = reading_load(&reading, settings, (struct finalize_options){0}))) {
        result_directory_discard(&directory);
        return error_wrap(error, "cannot import %s", import.source);
    }
    return report_outcome(&reading, settings);
}
