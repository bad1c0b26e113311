/* 105 threads, one contended lock */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
static pthread_mutex_t mu = PTHREAD_MUTEX_INITIALIZER;
static unsigned long table[4096];
static int reqs = 500;
__attribute__((noinline)) unsigned long parse_request(unsigned long x)
{
    for (int i = 0; i < 8000; i++)
        x = (x ^ (x >> 31)) * 6364136223846793005ul + i;
    return x;
}
__attribute__((noinline)) void update_table(unsigned long x)
{
    pthread_mutex_lock(&mu);
    for (int i = 0; i < 4000; i++)
        table[(x = x * 2862933555777941757ul + 3) >> 52]++;
    pthread_mutex_unlock(&mu);
}
static void *worker(void *a)
{
    unsigned long x = (unsigned long)a;
    for (int i = 0; i < reqs; i++) {
        x = parse_request(x);
        update_table(x);
        if (i % 16 == 0)
            usleep(100);
    }
    return (void *)x;
}
int main(int c, char **v)
{
    pthread_t t[105];
    if (c > 1)
        reqs = atoi(v[1]);
    for (long i = 0; i < 105; i++)
        pthread_create(t + i, 0, worker, (void *)i);
    for (int i = 0; i < 105; i++)
        pthread_join(t[i], 0);
    printf("%lu\n", table[1]);
}
