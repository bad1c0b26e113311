/* What a command in VTune's spelling leaves unsaid. */
#include "cli/compare.h"
#include "cli/console.h"
#include "cli/reading.h"
#include "cli/vtune.h"
#include "os/file.h"
#include "result/names.h"

/* A script counts on VTune's layout, whatever the settings files say. */
static void keep_layout(struct settings *settings)
{
    static const enum option_id ids[] = {OPTION_FORMAT, OPTION_GROUP_BY, OPTION_LIMIT,
                                         OPTION_COLUMN, OPTION_SORT_ASC, OPTION_SORT_DESC,
                                         OPTION_SHOW_AS};
    FOR_EACH_IN_ARRAY (id, ids) {
        string_list_cleanup(&settings->values[*id]);
        settings->values[*id] = (string_list){0};
        string_list_add_all(&settings->values[*id], &settings->given[*id]);
    }
}

/* A script that collects with -r out/r@@@{at} may then report without -r. */
static void look_one_level_down(struct settings *settings)
{
    SCOPED(heap) char *location = result_location(settings);
    SCOPED(result_list) result_list results = {0};
    results_list(location, &results);
    if (results.count || settings->result_template || file_exists(MANIFEST_NAME))
        return;
    SCOPED(string_list) string_list names = {0};
    directory_names(location, &names);
    FOR_EACH (name, &names)
        if (**name != '.' && file_is_directory(*name))
            results_list(*name, &results);
    const struct result *latest = NULL;
    FOR_EACH (result, &results)
        if (!latest || result_created_ns(*result) > result_created_ns(latest))
            latest = *result;
    if (!latest)
        return;
    complain("this directory has no result; using %s", latest->directory);
    string_list_add(&settings->values[OPTION_RESULT_DIR], latest->directory);
}

void vtune_apply_defaults(struct settings *settings)
{
    keep_layout(settings);
    if (settings->action_bit == FOR_REPORT && !settings_is_set(settings, OPTION_RESULT_DIR) &&
        !comparison_is_asked(settings))
        look_one_level_down(settings);
}
