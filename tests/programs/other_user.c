/* If it is setuid, becomes its owner for good, as sudo does. Prints its pid and waits for input. */
#define _GNU_SOURCE 1
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    if (setresuid(geteuid(), geteuid(), geteuid()) != 0)
        return 1;
    printf("%d\n", (int)getpid());
    fflush(stdout);
    getchar();
    return 0;
}
