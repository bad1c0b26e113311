#include "collector/perf_plan.h"

struct perf_attributes perf_side_band_attributes(void)
{
    return (struct perf_attributes){
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_DUMMY,
        .sample_type = PERF_SAMPLE_TIME,
        .flags = PERF_EXCLUDE_KERNEL | PERF_SAMPLE_ID_ALL | PERF_MMAP | PERF_MMAP2 | PERF_BUILD_ID |
                 PERF_COMM | PERF_COMM_EXEC | PERF_TASK,
    };
}

void perf_plan_add_side_band(perf_plan *plan)
{
    vector_push(plan, (struct planned_event){.attributes = perf_side_band_attributes(),
                                             .ring = RING_SIDE_BAND});
}

void perf_plan_add_clock(perf_plan *plan, uint64_t interval_ns)
{
    vector_push(plan, (struct planned_event){
                          .attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_CPU_CLOCK,
                                         .sample_period = interval_ns},
                          .info = {xstrdup("cpu-clock"), UNIT_NANOSECONDS, 0, interval_ns}});
}

void perf_plan_add_reference(perf_plan *plan)
{
    bool is_needed = false;
    FOR_EACH (event, plan)
        is_needed |= planned_needs_counter(event) && !planned_is_absent(event);
    const struct planned_event *last = vector_last(plan);
    if (is_needed && (planned_needs_counter(last) || planned_is_absent(last) ||
                      last->leader_distance || planned_is_side_band(last)))
        vector_push(plan, (struct planned_event){
                              .attributes = {.type = PERF_TYPE_SOFTWARE, .config = PERF_DUMMY}});
}

size_t perf_plan_count_sampled(const perf_plan *plan)
{
    size_t count = 0;
    FOR_EACH (event, plan)
        count += planned_is_sampled(event) && event->ring == RING_SAMPLES;
    return count;
}

void perf_plan_cleanup(perf_plan *plan)
{
    FOR_EACH (event, plan) {
        free(event->info.name);
        free(event->cpus.items);
    }
    vector_free(plan);
}
