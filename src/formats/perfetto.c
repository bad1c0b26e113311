/* A view as a trace for ui.perfetto.dev: samples as its own perf source has them, and slices. */
#include "formats/perfetto_trace.h"
#include "formats/viewer.h"
#include "profile/lacks.h"

#include <math.h>

enum { DEFAULTS_OF_SAMPLES = 12, DEFAULTS_TIMEBASE = 1, TIMEBASE_PERIOD = 1, TIMEBASE_NAME = 10 };
enum { SAMPLE_CPU = 1, SAMPLE_PID, SAMPLE_TID, SAMPLE_CALLSTACK, SAMPLE_MODE, SAMPLE_COUNTER };
enum { MODE_KERNEL = 1, MODE_USER };

/* The mean deviation of the samples' weights, as a share of their mean. */
#define UNEVEN_WEIGHTS 0.1

static void write_defaults(struct perfetto_trace *trace, const struct view *sampled)
{
    struct buffer *out = &trace->packet;
    size_t samples = protobuf_begin(out, DEFAULTS_OF_SAMPLES);
    size_t timebase = protobuf_begin(out, DEFAULTS_TIMEBASE);
    if (sampled->weight)
        protobuf_put_number(out, TIMEBASE_PERIOD, view_event(sampled, sampled->weight)->period);
    protobuf_put_text(out, TIMEBASE_NAME, viewer_event_name(sampled));
    protobuf_end(out, timebase);
    protobuf_end(out, samples);
    perfetto_emit(trace, PACKET_DEFAULTS, 0);
}

static int time_compare(const void *left, const void *right)
{
    const struct moment *a = left, *b = right;
    if (a->time_ns != b->time_ns)
        return COMPARE(a->time_ns, b->time_ns);
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    return a->stack != b->stack ? COMPARE(a->stack, b->stack) : COMPARE(a->weight, b->weight);
}

static bool is_in_kernel(const struct profile *profile, uint32_t stack)
{
    uint32_t module = profile->locations.items[profile->stacks.items[stack].location].module;
    uint32_t kind = profile->modules.items[module].kind;
    return kind == MODULE_KERNEL || kind == MODULE_DRIVER;
}

/* A sample has no weight there, but the reading of a counter that each CPU has. */
static void write_samples(struct perfetto_trace *trace, const moment_list *samples)
{
    SCOPED(map) struct map counters = {0};
    struct buffer *out = &trace->packet;
    FOR_EACH (sample, samples) {
        struct perfetto_thread thread = perfetto_thread(trace, sample->thread);
        uint64_t stack = perfetto_stack(trace, sample->stack);
        uint32_t cpu = sample->cpu == CPU_UNKNOWN ? 0 : sample->cpu;
        map_put(&counters, cpu, map_get(&counters, cpu) + sample->weight);
        if (sample->cpu != CPU_UNKNOWN)
            protobuf_put_number(out, SAMPLE_CPU, cpu);
        protobuf_put_number(out, SAMPLE_PID, thread.pid);
        protobuf_put_number(out, SAMPLE_TID, thread.tid);
        if (stack)
            protobuf_put_number(out, SAMPLE_CALLSTACK, stack);
        protobuf_put_number(out, SAMPLE_MODE,
                            is_in_kernel(trace->view->profile, sample->stack) ? MODE_KERNEL
                                                                              : MODE_USER);
        protobuf_put_number(out, SAMPLE_COUNTER, map_get(&counters, cpu));
        perfetto_emit(trace, PACKET_PERF_SAMPLE, sample->time_ns);
    }
}

static void warn_of_weights(const struct view *sampled, const moment_list *samples,
                            warning_list *warnings)
{
    double total = (double)sampled->total[sampled->weight], deviation = 0;
    FOR_EACH (sample, samples)
        deviation += fabs((double)sample->weight - total / (double)samples->count);
    if (deviation <= UNEVEN_WEIGHTS * total)
        return;
    warning_add(warnings, "the samples stand for unequal amounts of %s",
                viewer_event_name(sampled));
    warning_explain(warnings, "A flame graph that counts samples, as Perfetto's does, will differ "
                              "from Sonde's reports. The other formats carry the weights.");
}

struct error *perfetto_write(FILE *out, const struct export_source *source)
{
    if (profile_lacks(source->view->profile, LACKS_TIME))
        return error_new("a Perfetto trace is a timeline, and the imported file had no times; "
                         "export it as pprof, speedscope or flamegraph");
    /* Stalls are slices whatever the weight, and the samples between them are those of CPU time. */
    struct view sampled = *source->view;
    if (view_is_stall_event(&sampled, sampled.weight))
        sampled.weight = sampled.time;
    SCOPED(vector) moment_list samples = {0};
    view_list_moments(&sampled, &samples);
    vector_sort(&samples, time_compare);
    SCOPED(perfetto_trace) struct perfetto_trace trace;
    perfetto_trace_open(&trace, out, source->view);
    write_defaults(&trace, &sampled);
    write_samples(&trace, &samples);
    perfetto_write_slices(&trace);
    warn_of_weights(&sampled, &samples, source->warnings);
    return NULL;
}
