/* thread_exec PROGRAM [ARGUMENTS]: starts the program from a thread other than the main one. */
#include <pthread.h>
#include <unistd.h>

static void *start(void *words)
{
    execv(*(char **)words, words);
    return NULL;
}

int main(int count, char **arguments)
{
    pthread_t thread;
    if (count > 1 && pthread_create(&thread, NULL, start, arguments + 1) == 0)
        pthread_join(thread, NULL);
    return 1;
}
