#include "cli/check_output.h"

#include <jansson.h>

enum { LABEL_WIDTH = 28 };

/* In the order of the text. The JSON has each `name` in the object `group`, or at its top. */
static const struct row {
    const char *heading, *group, *name, *label;
} fact_rows[] = {
    {"Target", NULL, "hostname", "Host name"},
    {NULL, NULL, "arch", "Architecture"},
    {NULL, NULL, "kernel", "Kernel"},
    {NULL, NULL, "cpu_model", "CPU"},
    {NULL, NULL, "cpu_count", "CPUs online"},
    {NULL, NULL, "memory_bytes", "Memory"},
    {NULL, NULL, "collector_version", "Collector"},
    {NULL, NULL, "collector_path", "Collector's file"},
    {NULL, NULL, "collector_replaced", "Collector that it replaced"},
    {"Permissions", "permissions", "uid", "User id"},
    {NULL, "permissions", "capabilities", "Capabilities"},
    {NULL, "permissions", "seccomp", "Seccomp mode"},
    {NULL, "permissions", "perf_event_paranoid", "kernel.perf_event_paranoid"},
    {NULL, "permissions", "kptr_restrict", "kernel.kptr_restrict"},
    {NULL, "permissions", "ptrace_scope", "kernel.yama.ptrace_scope"},
    {"Limits", "limits", "open_files", "Open files"},
    {NULL, "limits", "locked_memory_bytes", "Locked memory"},
    {NULL, "limits", "perf_event_mlock_kb", "kernel.perf_event_mlock_kb"},
    {NULL, "limits", "perf_event_max_sample_rate", "Samples a second, at most"},
};

static const struct row ability_rows[] = {
    {"What can be profiled", "subjects", "launch", "A launched program"},
    {NULL, "subjects", "attach", "A running process"},
    {NULL, "subjects", "system", "The whole system or a cgroup"},
    {"Features", "features", "perf_events", "Perf events"},
    {NULL, "features", "ptrace", "The ptrace sampler"},
    {NULL, "features", "other_users", "Other users' processes"},
    {NULL, "features", "kernel_samples", "Samples in the kernel"},
    {NULL, "features", "kernel_names", "Names in the kernel"},
    {NULL, "features", "counters", "Hardware counters"},
};

static void print_heading(const struct console *console, const char *heading)
{
    if (!heading)
        return;
    if (heading != fact_rows[0].heading)
        fputc('\n', console->file);
    console_line(console, TONE_STRONG, "%s", heading);
}

static void print_ability(const struct console *console, const char *label,
                          const struct target_ability *ability)
{
    console_print(console, TONE_PLAIN, "  %-*s  ", LABEL_WIDTH, label);
    console_print(console, ability->is_supported ? TONE_PLAIN : TONE_WARNING, "%s",
                  ability->is_supported ? "yes" : "no");
    console_line(console, TONE_PLAIN, "%s%s", *ability->reason ? ": " : "", ability->reason);
}

void check_print_text(const struct console *console, const struct target_check *check)
{
    FOR_EACH_IN_ARRAY (row, fact_rows) {
        const char *text = target_check_fact(check, row->name);
        uint64_t size = 0;
        bool is_size = text && text_ends_with(row->name, "_bytes") && text_to_u64(text, &size);
        print_heading(console, row->heading);
        if (text)
            console_line(console, TONE_PLAIN, "  %-*s  %s", LABEL_WIDTH, row->label,
                         is_size ? figure_bytes(size).text : text);
    }
    FOR_EACH_IN_ARRAY (row, ability_rows) {
        const struct target_ability *ability = target_check_ability(check, row->name);
        print_heading(console, row->heading);
        if (ability)
            print_ability(console, row->label, ability);
    }
    print_heading(console, "Analyses");
    FOR_EACH (analysis, &check->analyses)
        print_ability(console, analysis->name, analysis);
}

static void put(json_t *root, const char *group, const char *name, json_t *value)
{
    if (group && !json_object_get(root, group))
        json_object_set_new(root, group, json_object());
    json_object_set_new(group ? json_object_get(root, group) : root, name, value);
}

static json_t *fact_json(const struct target_check *check, const char *name)
{
    FOR_EACH (fact, &check->facts)
        if (text_equal(fact->name, name))
            return fact->is_number ? json_integer(strtoll(fact->text, NULL, 10))
                                   : json_string(fact->text);
    return json_null();
}

static json_t *ability_json(const struct target_ability *ability)
{
    return json_pack("{sbss}", "supported", ability->is_supported, "reason", ability->reason);
}

void check_print_json(const struct console *console, const struct target_check *check)
{
    json_t *root = json_object();
    FOR_EACH_IN_ARRAY (row, fact_rows)
        put(root, row->group, row->name, fact_json(check, row->name));
    FOR_EACH_IN_ARRAY (row, ability_rows) {
        const struct target_ability *ability = target_check_ability(check, row->name);
        if (ability)
            put(root, row->group, row->name, ability_json(ability));
    }
    FOR_EACH (analysis, &check->analyses)
        put(root, "analyses", analysis->name, ability_json(analysis));
    json_dumpf(root, console->file, JSON_INDENT(2));
    fputc('\n', console->file);
    json_decref(root);
}
