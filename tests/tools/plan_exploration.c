/*
 * plan_exploration SYS CPUINFO: prints what the collector would state and open for general
 * exploration on a machine that those two describe.
 */
#include "events/cpu_events.h"
#include "events/event_codes.h"

#include <inttypes.h>
#include <stdio.h>

static struct error *print_events(const struct event_sources *sources, const char *config)
{
    SCOPED(event_list) event_list list = {0};
    TRY(event_list_parse(config, &list));
    FOR_EACH (spec, &list) {
        SCOPED(event_codes) event_codes codes = {0};
        TRY(event_codes_find(sources, spec, &codes));
        FOR_EACH (code, &codes)
            printf("%s %s %u %" PRIu64 " %u %d\n", code->name, code->pmu ? code->pmu->name : "-",
                   code->type, code->config[0], spec->group, spec->period != 0);
    }
    return NULL;
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    SCOPED(event_sources) struct event_sources sources = {0};
    event_sources_read(&sources, arguments[1]);
    SCOPED(cpu_events) struct cpu_events events = cpu_events_choose(&sources, arguments[2]);
    printf("%s\n%s\n", buffer_text(&events.ids), buffer_text(&events.cores));
    SCOPED(error) struct error *error = print_events(&sources, buffer_text(&events.config));
    if (error)
        fprintf(stderr, "plan_exploration: %s\n", error->message);
    return error != NULL;
}
