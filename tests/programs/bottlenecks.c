/* One bottleneck a run, named by the argument, beside a little ordinary work. */
#include "spin.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WORKERS = 6, BLOCKS = 1000 };

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;

FRAME static void crunch(double seconds)
{
    SPIN_SECONDS(seconds); /* crunching */
}

FRAME static void *update_table(void *unused)
{
    pthread_mutex_lock(&table_lock); /* locking */
    crunch(0.04);
    pthread_mutex_unlock(&table_lock);
    return unused;
}

static void contend(void)
{
    pthread_t threads[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, update_table, NULL);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
}

FRAME static void build_nodes(void)
{
    static void *volatile blocks[BLOCKS];
    size_t turn = 0;
    FOR_SECONDS (0.25) {
        for (size_t end = turn + 10000; turn < end; turn++) {
            free(blocks[turn * 7 % BLOCKS]);
            blocks[turn * 7 % BLOCKS] = malloc(1100 + turn * 37 % 1499);
        }
    }
}

FRAME static void retry_later(void)
{
    usleep(300000); /* sleeping */
}

int main(int count, char **arguments)
{
    const char *bottleneck = count > 1 ? arguments[1] : "";
    crunch(strcmp(bottleneck, "compute") == 0 ? 0.25 : 0.02);
    if (strcmp(bottleneck, "lock") == 0)
        contend();
    if (strcmp(bottleneck, "allocation") == 0)
        build_nodes();
    if (strcmp(bottleneck, "sleep") == 0)
        retry_later();
}
