#include "collector/timetable.h"

#include "base/io.h"

void timetable_start(struct timetable *timetable, struct recorder *recorder)
{
    const struct request *request = recorder->request;
    *timetable = (struct timetable){
        request->resume_after_ns ? recorder->start_ns + request->resume_after_ns : 0,
        recorder->start_ns, recorder->start_ns};
    recorder->paused_since_ns = request->starts_paused ? recorder->start_ns : 0;
}

void timetable_write_pause(struct timetable *timetable, struct recorder *recorder, uint64_t now_ns)
{
    if (!recorder->paused_since_ns || now_ns <= timetable->written_ns)
        return;
    uint64_t duration_ns = now_ns - timetable->written_ns;
    encoder_interval(recorder->encoder, NULL,
                     &(struct interval){.kind = INTERVAL_PAUSE,
                                        recorder_time(recorder, timetable->written_ns),
                                        duration_ns});
    timetable->epoch_start_ns += duration_ns;
    timetable->written_ns = now_ns;
}

void timetable_pause(struct timetable *timetable, struct recorder *recorder,
                     struct sampler *sampler)
{
    timetable->resume_at_ns = 0;
    if (recorder->paused_since_ns)
        return;
    sampler->operations->set_enabled(sampler, false);
    recorder->paused_since_ns = timetable->written_ns = monotonic_ns();
    sampler->operations->drain(sampler);
    sampler->operations->account(sampler);
    encoder_flush(recorder->encoder);
}

void timetable_resume(struct timetable *timetable, struct recorder *recorder,
                      struct sampler *sampler)
{
    timetable->resume_at_ns = 0;
    if (!recorder->paused_since_ns)
        return;
    sampler->operations->drain(sampler);
    timetable_write_pause(timetable, recorder, monotonic_ns());
    recorder->paused_since_ns = 0;
    sampler->operations->set_enabled(sampler, true);
}

void timetable_mark(struct recorder *recorder, const char *name)
{
    encoder_interval(recorder->encoder, NULL,
                     &(struct interval){.kind = INTERVAL_MARK,
                                        recorder_time(recorder, monotonic_ns()),
                                        .name = name});
    encoder_flush(recorder->encoder);
}
