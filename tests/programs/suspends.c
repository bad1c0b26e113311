/* Prints its pid and works. As an editor does, it answers Ctrl-Z by tidying up before it stops. */
#include "spin.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void suspend(int number)
{
    if (number == SIGTSTP && write(STDOUT_FILENO, "tidy\n", 5) > 0)
        raise(SIGSTOP);
}

int main(void)
{
    signal(SIGTSTP, suspend);
    printf("%d\n", (int)getpid());
    fflush(stdout);
    SPIN_SECONDS(300);
    return 0;
}
