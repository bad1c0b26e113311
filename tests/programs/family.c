/* Spends equal time in two named threads, a forked child, and a child that runs this file anew. */
#include "spin.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECONDS_EACH 0.25

FRAME void *first_thread(void *unused)
{
    prctl(PR_SET_NAME, "first");
    SPIN_SECONDS(SECONDS_EACH);
    return unused;
}

FRAME void *second_thread(void *unused)
{
    prctl(PR_SET_NAME, "second");
    SPIN_SECONDS(SECONDS_EACH);
    return unused;
}

FRAME void forked_child(void)
{
    SPIN_SECONDS(SECONDS_EACH);
}

FRAME void executed_child(void)
{
    SPIN_SECONDS(SECONDS_EACH);
}

int main(int count, char **arguments)
{
    if (count > 1) {
        executed_child();
        return 0;
    }
    if (fork() == 0) {
        forked_child();
        return 0;
    }
    if (fork() == 0) {
        execl(arguments[0], arguments[0], "child", (char *)NULL);
        return 1;
    }
    pthread_t first, second;
    pthread_create(&first, NULL, first_thread, NULL);
    pthread_create(&second, NULL, second_thread, NULL);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    while (wait(NULL) > 0)
        continue;
    return 0;
}
