#include "query/carried.h"

#define LACK_MESSAGE "this result was imported from %s data with no %s"

static const struct {
    enum group_key key;
    enum lack lack;
} needs[] = {
    {KEY_MODULE, LACKS_MODULES},    {KEY_PROCESS, LACKS_THREADS},   {KEY_THREAD, LACKS_THREADS},
    {KEY_CPU, LACKS_CPUS},          {KEY_SOURCE_FILE, LACKS_LINES}, {KEY_SOURCE_LINE, LACKS_LINES},
    {KEY_ADDRESS, LACKS_ADDRESSES},
};

static const char *format_of(const struct profile *profile)
{
    return profile_property(profile, "imported_format");
}

/* A format may name files and no lines. */
static bool is_lacking(const struct profile *profile, enum group_key key, enum lack lack)
{
    return profile_lacks(profile, lack) && (key != KEY_SOURCE_FILE || profile->files.count < 2);
}

struct error *carried_require(const struct profile *profile, enum lack lack, const char *purpose)
{
    return profile_lacks(profile, lack)
               ? error_new(LACK_MESSAGE ", which %s needs; 'sonde collect' records everything",
                           format_of(profile), lack_text(lack), purpose)
               : NULL;
}

struct error *carried_check_selection(const struct profile *profile,
                                      const struct selection *selection)
{
    if (selection->has_time_range)
        TRY(carried_require(profile, LACKS_TIME, "--time-filter"));
    if (selection->stack_mode != STACKS_ALL)
        TRY(carried_require(profile, LACKS_MODULES, "--call-stack-mode"));
    FOR_EACH (filter, &selection->filters)
        FOR_EACH_IN_ARRAY (need, needs)
            if (need->key == filter->key && is_lacking(profile, need->key, need->lack))
                return carried_require(profile, need->lack, "that --filter");
    return NULL;
}

void carried_warn_of_keys(const struct profile *profile, const key_list *keys, warning_list *out)
{
    FOR_EACH_IN_ARRAY (need, needs)
        if (key_list_has(keys, need->key) && is_lacking(profile, need->key, need->lack))
            warning_add(out, LACK_MESSAGE " to group by", format_of(profile),
                        lack_text(need->lack));
}

void carried_warn_of_stacks(const struct profile *profile, warning_list *out)
{
    if (profile_lacks(profile, LACKS_STACKS))
        warning_add(out, LACK_MESSAGE ", so no callers are known", format_of(profile),
                    lack_text(LACKS_STACKS));
}

bool profile_lacks_periods(const struct profile *profile)
{
    return *profile_property(profile, "periods_are_unknown");
}

void carried_warn_of_weights(const struct profile *profile, warning_list *out)
{
    if (*profile_property(profile, "unit_is_assumed")) {
        warning_add(out, "the imported file does not say what it counts, so its weights are shown "
                         "as samples");
        warning_explain(out, "If they are not, import it with --unit s, ms, us, ns, bytes or "
                             "count; Sonde's own folded export has CPU time in us");
        vector_last(out)->is_minor = true;
    } else if (profile_lacks_periods(profile)) {
        warning_add(out, "the imported file has no sampling periods, so each event is given in "
                         "samples, and there are no times or ratios");
        vector_last(out)->is_minor = true;
    }
}
