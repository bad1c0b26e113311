#include "server/jobs.h"

#include "os/child.h"
#include "os/file.h"
#include "os/process.h"
#include "os/terminal.h"
#include "server/job.h"

#include <inttypes.h>
#include <pthread.h>

enum { RUNNING_LIMIT = 32, ENDED_LIMIT = 16 };

/* A child's exit wakes nobody, though the closing of its pipes just before it does. */
#define EXIT_POLL_NS (5 * NS_PER_MS)
#define TICK_NS (100 * NS_PER_MS)

struct jobs {
    pthread_mutex_t lock;
    pthread_cond_t has_pumped;
    pthread_t thread;
    bool has_thread, is_closing;
    int bell_in, bell_out; /* wakes the thread */
    char *program;
    uint64_t last_id;
    VECTOR(struct job *) all;
};

DEFINE_CLEANUP(jobs, struct jobs *, jobs_free)
DEFINE_CLEANUP(locked, pthread_mutex_t *, pthread_mutex_unlock)

static pthread_mutex_t *lock(struct jobs *jobs)
{
    pthread_mutex_lock(&jobs->lock);
    return &jobs->lock;
}

#define LOCK(jobs) __attribute__((unused)) SCOPED(locked) pthread_mutex_t *held = lock(jobs)

static size_t running_count(const struct jobs *jobs)
{
    size_t count = 0;
    FOR_EACH (job, &jobs->all)
        count += (*job)->pid != 0;
    return count;
}

/* Returns how long to wait for the list, or 0 when the thread is no longer needed. */
static uint64_t pump_all(struct jobs *jobs, wait_list *waits)
{
    LOCK(jobs);
    SCOPED(buffer) struct buffer rings = {0};
    fd_read_some(jobs->bell_in, &rings, 256);
    wait_list_add(waits, jobs->bell_in, READY_TO_READ);
    uint64_t patience_ns = jobs->is_closing ? 0 : 60 * NS_PER_SECOND;
    FOR_EACH (job, &jobs->all) {
        job_pump(*job);
        job_prepare(*job, waits);
        uint64_t own_ns = (*job)->output_fd < 0 ? EXIT_POLL_NS : TICK_NS;
        if ((*job)->pid)
            patience_ns = patience_ns ? MIN(patience_ns, own_ns) : own_ns;
    }
    pthread_cond_broadcast(&jobs->has_pumped);
    return patience_ns;
}

static void *look_after(void *context)
{
    SCOPED(vector) wait_list waits = {0};
    for (uint64_t patience_ns; (patience_ns = pump_all(context, &waits)); waits.count = 0)
        wait_for_any(&waits, patience_ns);
    return NULL;
}

static void ring(const struct jobs *jobs)
{
    fd_write_all(jobs->bell_out, bytes_of_text("!"));
}

struct error *jobs_new(struct jobs **out)
{
    SCOPED(jobs) struct jobs *jobs = xmalloc(sizeof *jobs);
    *jobs = (struct jobs){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .bell_in = -1,
                          .bell_out = -1};
    TRY(program_path(&jobs->program));
    TRY(pipe_make(&jobs->bell_in, &jobs->bell_out));
    fd_set_nonblocking(jobs->bell_in);
    fd_set_nonblocking(jobs->bell_out);
    jobs->has_thread = pthread_create(&jobs->thread, NULL, look_after, jobs) == 0;
    if (!jobs->has_thread)
        return error_new("cannot start a thread");
    *out = TAKE(jobs);
    return NULL;
}

void jobs_finish(struct jobs *jobs)
{
    LOCK(jobs);
    jobs->is_closing = true;
    ring(jobs);
    FOR_EACH (job, &jobs->all)
        if (!(*job)->is_stopping && !(*job)->is_private && !job_is_in_phase(*job, "finalizing"))
            job_interrupt(*job);
    for (int passed_on = interrupt_count(); running_count(jobs);) {
        pthread_cond_wait(&jobs->has_pumped, &jobs->lock);
        for (; passed_on < interrupt_count(); passed_on++)
            FOR_EACH (job, &jobs->all)
                job_interrupt(*job);
    }
}

void jobs_free(struct jobs *jobs)
{
    if (jobs->has_thread) {
        jobs_finish(jobs);
        pthread_join(jobs->thread, NULL);
    }
    FOR_EACH (job, &jobs->all)
        job_free(*job);
    vector_free(&jobs->all);
    fd_cleanup(&jobs->bell_in);
    fd_cleanup(&jobs->bell_out);
    free(jobs->program);
    free(jobs);
}

static void drop(struct jobs *jobs, size_t index)
{
    job_free(jobs->all.items[index]);
    vector_splice(&jobs->all, index, 1, 0);
}

/* The last collection stays, for its output. */
static void drop_old(struct jobs *jobs)
{
    size_t ended = 0, collections = 0;
    for (size_t i = jobs->all.count; i--;) {
        const struct job *job = jobs->all.items[i];
        bool is_old = job_collects(job) ? collections++ > 0 : !job->pid && ++ended > ENDED_LIMIT;
        if (is_old && !job->pid && !job->is_private)
            drop(jobs, i);
    }
}

static struct error *start(struct jobs *jobs, const string_list *arguments, struct job **out)
{
    if (jobs->is_closing)
        return error_new("'sonde gui' is ending");
    if (running_count(jobs) == RUNNING_LIMIT)
        return error_new("%d commands are running already; wait for one to end", RUNNING_LIMIT);
    FOR_EACH (job, &jobs->all)
        if ((*job)->pid && job_collects(*job) && text_equal(arguments->items[0], "collect"))
            return error_new("an analysis is running already; stop it first");
    TRY(job_start(jobs->program, arguments, out));
    (*out)->id = ++jobs->last_id;
    vector_push(&jobs->all, *out);
    drop_old(jobs);
    ring(jobs);
    return NULL;
}

struct error *jobs_start(struct jobs *jobs, const string_list *arguments, uint64_t *id)
{
    LOCK(jobs);
    struct job *job = NULL;
    TRY(start(jobs, arguments, &job));
    *id = job->id;
    return NULL;
}

struct error *jobs_run(struct jobs *jobs, const string_list *arguments, struct buffer *reply)
{
    LOCK(jobs);
    struct job *job = NULL;
    TRY(start(jobs, arguments, &job));
    job->is_private = true;
    while (job->pid)
        pthread_cond_wait(&jobs->has_pumped, &jobs->lock);
    buffer_append(reply, buffer_bytes(&job->reply));
    struct error *error = job->error ? error_new("%s", job->error) : NULL;
    for (size_t i = jobs->all.count; i--;)
        if (jobs->all.items[i] == job)
            drop(jobs, i);
    return error;
}

json_t *jobs_list(struct jobs *jobs)
{
    LOCK(jobs);
    json_t *list = json_array();
    FOR_EACH (job, &jobs->all)
        if (!(*job)->is_private)
            json_array_append_new(list, job_describe(*job));
    return list;
}

static struct error *find(const struct jobs *jobs, uint64_t id, struct job **out)
{
    FOR_EACH (job, &jobs->all) {
        if ((*job)->id == id && !(*job)->is_private) {
            *out = *job;
            return NULL;
        }
    }
    return error_new("there is no job %" PRIu64, id);
}

struct error *jobs_describe(struct jobs *jobs, uint64_t id, uint64_t output_from, json_t **out)
{
    LOCK(jobs);
    struct job *job = NULL;
    TRY(find(jobs, id, &job));
    *out = job_describe(job);
    job_history_describe(&job->history, output_from, !job->pid, *out);
    json_t *reply = job->pid ? NULL : json_loads(buffer_text(&job->reply), 0, NULL);
    json_object_set_new(*out, "reply", reply ? reply : json_null());
    return NULL;
}

/* Gives the result to send the command to, or NULL if an interrupt has done all that can be done.
 */
static struct error *begin_command(struct jobs *jobs, uint64_t id, enum control_command command,
                                   char **result)
{
    LOCK(jobs);
    struct job *job = NULL;
    TRY(find(jobs, id, &job));
    bool is_cancel = command == CONTROL_CANCEL;
    bool is_stop = command == CONTROL_STOP || command == CONTROL_DETACH;
    bool has_begun = job_is_in_phase(job, "sampling") || job_is_in_phase(job, "fetching");
    bool is_over = !job->pid || job_is_in_phase(job, "finalizing");
    if (!is_cancel && !job_collects(job))
        return error_usage("only a collection takes '%s'", control_commands[command].name);
    if (!is_cancel && !is_stop && !has_begun)
        return error_new(is_over ? "the run has ended" : "the run has not begun yet");
    if (!job->pid || (is_stop && is_over))
        return NULL;
    job->is_cancelled |= is_cancel;
    job->is_stopping |= is_stop || is_cancel;
    if (has_begun && job->result)
        *result = xstrdup(job->result);
    else
        job_interrupt(job);
    return NULL;
}

static void note_mark(struct jobs *jobs, uint64_t id, const json_t *status)
{
    LOCK(jobs);
    struct job *job = NULL;
    if (succeeded(find(jobs, id, &job)) && job)
        vector_push(&job->history.marks,
                    json_number_value(json_object_get(status, "elapsed_time")));
}

struct error *jobs_command(struct jobs *jobs, uint64_t id, enum control_command command,
                           const char *text)
{
    SCOPED(heap) char *result = NULL;
    TRY(begin_command(jobs, id, command, &result));
    if (!result)
        return NULL;
    SCOPED(json) json_t *status = NULL;
    SCOPED(error) struct error *error = control_send(result, command, text, &status);
    if (!error && command == CONTROL_MARK)
        note_mark(jobs, id, status);
    /* A run that has ended meanwhile tells how through its job. */
    bool is_ending =
        command == CONTROL_STOP || command == CONTROL_CANCEL || command == CONTROL_DETACH;
    SCOPED(heap) char *capture = path_join(result, CAPTURE_NAME);
    return is_ending && !path_is_locked(capture) ? NULL : TAKE(error);
}

struct error *jobs_answer(struct jobs *jobs, uint64_t id, uint64_t prompt_id, const char *answer)
{
    LOCK(jobs);
    struct job *job = NULL;
    TRY(find(jobs, id, &job));
    return job_answer(job, prompt_id, answer);
}
