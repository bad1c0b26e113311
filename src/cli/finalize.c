#include "cli/actions.h"
#include "cli/report.h"

struct error *run_finalize(const struct settings *settings, int *status)
{
    (void)status;
    SCOPED(reading) struct reading reading = {0};
    TRY(settings_expect_operands(settings, 0));
    TRY(reading_find(&reading, settings));
    TRY(reading_load(&reading, settings, (struct finalize_options){.is_forced = true}));
    return report_outcome(&reading, settings);
}
