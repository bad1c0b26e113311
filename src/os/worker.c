#include "os/worker.h"

#include "os/process.h"
#include "os/thread.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/socket.h>

struct worker {
    pthread_t thread;
    void (*work)(struct worker *worker, void *context);
    void *context;
    int loop_end, thread_end; /* a byte on this socket only wakes the other side */
    void *_Atomic question;
    bool is_asking, is_done; /* as the loop knows it */
};

static void *run(void *argument)
{
    struct worker *worker = argument;
    worker->work(worker, worker->context);
    shutdown(worker->thread_end, SHUT_WR);
    return NULL;
}

struct error *worker_start(void (*work)(struct worker *worker, void *context), void *context,
                           struct worker **out)
{
    SCOPED(fd) int loop_end = -1, thread_end = -1;
    TRY(socket_pair_make(&loop_end, &thread_end));
    SCOPED(heap) struct worker *worker = xmalloc(sizeof *worker);
    *worker = (struct worker){
        .work = work, .context = context, .loop_end = loop_end, .thread_end = thread_end};
    errno = thread_start(&worker->thread, run, worker);
    if (errno)
        return error_errno("cannot start a thread");
    loop_end = thread_end = -1;
    *out = TAKE(worker);
    return NULL;
}

bool worker_ask(struct worker *worker, void *question)
{
    char byte = 0;
    worker->question = question;
    return send(worker->thread_end, &byte, 1, MSG_NOSIGNAL) == 1 &&
           recv(worker->thread_end, &byte, 1, 0) == 1 && !worker->question;
}

int worker_fd(const struct worker *worker)
{
    return worker->is_done ? -1 : worker->loop_end;
}

void *worker_question(struct worker *worker)
{
    if (!worker->is_asking) {
        char byte;
        ssize_t size = recv(worker->loop_end, &byte, 1, MSG_DONTWAIT);
        worker->is_asking = size == 1;
        worker->is_done = size == 0;
    }
    return worker->is_asking ? worker->question : NULL;
}

void worker_answer(struct worker *worker)
{
    worker->is_asking = false;
    worker->question = NULL;
    send(worker->loop_end, "", 1, MSG_NOSIGNAL);
}

bool worker_is_done(const struct worker *worker)
{
    return worker->is_done;
}

void worker_dismiss(struct worker *worker)
{
    shutdown(worker->loop_end, SHUT_RDWR);
    pthread_join(worker->thread, NULL);
    fd_cleanup(&worker->loop_end);
    fd_cleanup(&worker->thread_end);
    free(worker);
}
