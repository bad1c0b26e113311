#include "events/cpu_events.h"

#include "base/io.h"
#include "events/cpu_table.h"

enum field {
    PROCESSOR,
    FAMILY,
    MODEL,
    SIBLINGS,
    CORES,
    IMPLEMENTER,
    VARIANT,
    PART,
    REVISION,
    FIELD_COUNT
};

struct core_identity {
    char *id; /* NULL unless all of a PMU's CPUs have the same */
    bool is_mixed, has_smt;
};

static void add_cpu(struct core_identity *identity, const char *vendor, const unsigned *fields)
{
    SCOPED(heap)
    char *id = *vendor ? xasprintf("%s-%u-%02x", vendor, fields[FAMILY], fields[MODEL])
                       : xasprintf("0x%02x-0x%03x-r%up%u", fields[IMPLEMENTER], fields[PART],
                                   fields[VARIANT], fields[REVISION]);
    if (!*vendor && !fields[IMPLEMENTER])
        return;
    identity->is_mixed |= identity->id && !text_equal(identity->id, id);
    identity->has_smt |= fields[SIBLINGS] > fields[CORES];
    text_replace(&identity->id, identity->is_mixed ? NULL : id);
}

/* Old Arm kernels list all processors first and describe them once, after the last. */
static struct core_identity identify(const struct pmu *pmu, const char *cpuinfo)
{
    static const char keys[FIELD_COUNT][16] = {"processor",   "cpu family", "model",
                                               "siblings",    "cpu cores",  "CPU implementer",
                                               "CPU variant", "CPU part",   "CPU revision"};
    struct core_identity identity = {0};
    unsigned fields[FIELD_COUNT] = {0};
    const char *vendor = "";
    SCOPED(heap) char *text = file_read_text(cpuinfo);
    for (char *rest = text, *value; (value = strsep(&rest, "\n"));) {
        const char *key = text_trim(strsep(&value, ":"));
        if (value && text_equal(key, "vendor_id"))
            vendor = text_trim(value);
        for (size_t field = 0; value && field < FIELD_COUNT; field++)
            if (text_equal(key, keys[field]))
                fields[field] = (unsigned)strtoul(value, NULL, 0);
        if (!*key && (!pmu->cpus.count || u32_vector_has(&pmu->cpus, fields[PROCESSOR])))
            add_cpu(&identity, vendor, fields);
    }
    return identity;
}

static bool fits(const struct cpu_row *row, const struct pmu *pmu,
                 const struct core_identity *identity, bool has_slots)
{
    /* A kernel that does not know a hybrid part has one PMU for both kinds, and no `slots`. */
    const bool conditions[] = {
        [ON_ANY_PMU] = true,
        [WITH_SMT] = identity->has_smt,
        [ON_P_CORES] = has_slots || text_equal(pmu->name, "cpu_core"),
        [ON_E_CORES] = text_equal(pmu->name, "cpu_atom"),
        [ON_LOW_POWER_CORES] = text_equal(pmu->name, "cpu_lowpower"),
    };
    if (!identity->id || !conditions[row->condition] ||
        !text_starts_with(identity->id, row->family))
        return false;
    SCOPED(string_list) string_list models = {0};
    string_list_split(&models, row->models, " ");
    FOR_EACH (model, &models)
        if (text_starts_with(identity->id + strlen(row->family), *model))
            return true;
    return false;
}

static void add_events(struct buffer *config, const char *pmu, const char *events,
                       const char *opening)
{
    SCOPED(string_list) string_list words = {0};
    string_list_split(&words, events, " ");
    FOR_EACH (word, &words) {
        char *code = *word;
        const char *name = strsep(&code, "=");
        buffer_printf(config, ",%s%s/%s%s,name=%s/", word == words.items ? opening : "", pmu,
                      code ? "r" : "", code ? code : name, name);
    }
}

static void add_core(struct cpu_events *events, const struct pmu *pmu, const char *cpuinfo)
{
    struct core_identity identity = identify(pmu, cpuinfo);
    SCOPED(heap) char *id = identity.id, *slots = pmu_read(pmu, "events", "slots", "");
    const struct cpu_row *row = cpu_table;
    while (*row->family && !fits(row, pmu, &identity, slots))
        row++;
    const char *gap = events->cores.size ? " " : "";
    buffer_printf(&events->ids, "%s%s=%s", gap, pmu->name, id ? id : "unknown");
    buffer_printf(&events->cores, "%s%s=%s", gap, pmu->name, row->name);
    add_events(&events->config, pmu->name, row->events, "");
    add_events(&events->config, pmu->name, row->more_events, "");
    /* Their codes mean something else where the kernel does not name them, as in most guests. */
    if (row->may_have_slots && slots) {
        add_events(&events->config, pmu->name,
                   "slots topdown-retiring topdown-bad-spec topdown-fe-bound topdown-be-bound",
                   "{");
        buffer_print(&events->config, "}:sa=0");
    }
}

struct cpu_events cpu_events_choose(const struct event_sources *sources, const char *cpuinfo)
{
    struct cpu_events events = {0};
    buffer_print(&events.config, "cycles,instructions");
    FOR_EACH (pmu, &sources->pmus)
        if (pmu->is_core)
            add_core(&events, pmu, cpuinfo);
    return events;
}

void cpu_events_cleanup(struct cpu_events *events)
{
    buffer_cleanup(&events->config);
    buffer_cleanup(&events->ids);
    buffer_cleanup(&events->cores);
}
