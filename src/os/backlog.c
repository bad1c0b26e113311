#include "os/backlog.h"

#include "base/vector.h"
#include "os/lock.h"
#include "os/parallel.h"
#include "os/thread.h"

struct queue {
    VECTOR(struct chore *) chores;
    size_t next;
};

struct backlog {
    struct lock lock;
    pthread_cond_t changed;
    struct queue queues[CHORE_CERTAIN + 1];
    VECTOR(pthread_t) threads;
    size_t thread_limit;
    bool is_closing;
};

struct backlog *backlog_new(void)
{
    struct backlog *backlog = xcalloc(1, sizeof *backlog);
    pthread_cond_init(&backlog->changed, NULL);
    backlog->thread_limit = parallel_width() - 1;
    return backlog;
}

static struct chore *next_waiting(struct backlog *backlog, enum chore_need last)
{
    for (struct queue *queue = backlog->queues; queue <= &backlog->queues[last]; queue++)
        for (; queue->next < queue->chores.count; queue->next++)
            if (queue->chores.items[queue->next]->state == CHORE_WAITING)
                return queue->chores.items[queue->next];
    return NULL;
}

/* With the lock held. Without a chore, it sleeps until something has changed. */
static void do_or_sleep(struct backlog *backlog, struct chore *chore)
{
    if (!chore) {
        pthread_cond_wait(&backlog->changed, &backlog->lock.mutex);
        return;
    }
    chore->state = CHORE_RUNNING;
    lock_release(&backlog->lock);
    chore->work(chore->context);
    lock_take(&backlog->lock);
    chore->state = CHORE_DONE;
    pthread_cond_broadcast(&backlog->changed);
}

static void *serve(void *argument)
{
    struct backlog *backlog = argument;
    HOLD(&backlog->lock);
    while (!backlog->is_closing)
        do_or_sleep(backlog, next_waiting(backlog, CHORE_CERTAIN));
    return NULL;
}

void backlog_add(struct backlog *backlog, struct chore *chore, enum chore_need need)
{
    HOLD(&backlog->lock);
    chore->need = need;
    vector_push(&backlog->queues[need].chores, chore);
    pthread_t thread;
    if (backlog->threads.count < backlog->thread_limit && !thread_start(&thread, serve, backlog))
        vector_push(&backlog->threads, thread);
    pthread_cond_broadcast(&backlog->changed);
}

void backlog_await(struct backlog *backlog, struct chore *chore)
{
    HOLD(&backlog->lock);
    while (chore->state != CHORE_DONE)
        do_or_sleep(backlog,
                    chore->state == CHORE_WAITING ? chore : next_waiting(backlog, chore->need));
}

void backlog_drop_likely(struct backlog *backlog)
{
    HOLD(&backlog->lock);
    backlog->queues[CHORE_LIKELY].next = backlog->queues[CHORE_LIKELY].chores.count;
}

void backlog_close(struct backlog *backlog)
{
    lock_take(&backlog->lock);
    backlog->is_closing = true;
    pthread_cond_broadcast(&backlog->changed);
    lock_release(&backlog->lock);
    FOR_EACH (thread, &backlog->threads)
        pthread_join(*thread, NULL);
    FOR_EACH_IN_ARRAY (queue, backlog->queues)
        vector_free(&queue->chores);
    vector_free(&backlog->threads);
    pthread_cond_destroy(&backlog->changed);
    free(backlog);
}
