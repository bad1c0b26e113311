#include "collector/sampler.h"

#include "base/io.h"
#include "collector/event_choice.h"
#include "collector/perf_event.h"
#include "collector/perf_sampler.h"
#include "collector/ptrace_sampler.h"
#include "events/analysis.h"

#include <inttypes.h>

void sampler_describe(struct recorder *recorder, const char *name, size_t stack_size)
{
    SCOPED(heap) char *size_text = xasprintf("%zu", stack_size);
    encoder_property(recorder->encoder, "sampler", name);
    encoder_property(recorder->encoder, "stack_size", size_text);
}

/* `perf_error` is NULL if the user chose it. */
static struct error *open_ptrace(struct recorder *recorder, const struct subject *subject,
                                 const struct error *perf_error, struct sampler **out)
{
    if (subject_is_wide(subject))
        return error_new("the ptrace sampler cannot watch %s, only a process and its children; "
                         "drop --knob sampler=ptrace, or use --target-pid",
                         subject->description);
    TRY(event_choice_forgo(recorder, perf_error ? perf_error->message
                                                : "--knob sampler=ptrace has only a timer"));
    struct error *error = ptrace_sampler_open(recorder, subject, out);
    if (error)
        return perf_error ? error_wrap(error, "%s; the fallback failed too", perf_error->message)
                          : error;
    uint64_t rate = NS_PER_SECOND / ptrace_sampler_interval_ns(recorder->request);
    encoder_notice(recorder->encoder,
                   "sampled with ptrace at about %" PRIu64
                   " Hz, which shows no kernel code and can interrupt system calls%s%s",
                   rate, perf_error ? ": " : "", perf_error ? perf_error->message : "");
    return NULL;
}

struct error *sampler_open(struct recorder *recorder, const struct subject *subject,
                           struct sampler **out)
{
    const struct request *request = recorder->request;
    if (request->sampler == SAMPLER_PTRACE && request_watches_switches(request))
        return error_new(
            "the ptrace sampler sees no waits; drop --knob sampler=ptrace, or use hotspots");
    if (request->sampler == SAMPLER_PTRACE)
        return open_ptrace(recorder, subject, NULL, out);
    SCOPED(error) struct error *error = perf_sampler_open(recorder, subject, out);
    if (!error || request->sampler == SAMPLER_PERF || subject_is_wide(subject) ||
        request_watches_switches(request) || !perf_is_out_of_reach(request->collects_stacks))
        return TAKE(error);
    if (subject->kind == SUBJECT_LAUNCH)
        return open_ptrace(recorder, subject, error, out);
    TRY(event_choice_forgo(recorder, error->message));
    /* Disturbing a process that others rely on is for the user to decide. */
    return error_new("%s; or %sadd --knob sampler=ptrace, which can interrupt the process's system "
                     "calls",
                     error->message, strstr(error->message, "--sudo") ? "" : "try --sudo, or ");
}
