/* Prints its pid, waits for input, and then maps code far more often than a buffer can tell. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void)
{
    printf("%d\n", (int)getpid());
    fflush(stdout);
    getchar();
    for (int count = 0; count < 20000; count++)
        munmap(mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
    return 0;
}
