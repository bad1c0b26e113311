/*
 * Speaks version 1 of the annotation protocol from docs/annotations.md alone, as a program that was
 * built long ago does. Never bring it up to date. An argument makes it misbehave.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { CAPACITY = 1, HEAD = 16, TAIL = 32, RECORDS = 64, RECORD_WORDS = 32 };
enum { TASK_END = 4, FRAME_END = 5, TASK_BEGIN = 6, FRAME_BEGIN = 7 };

static volatile uint32_t *ring;

static void put(uint32_t kind, uint32_t tid, const char *name, uint64_t time_ns)
{
    uint32_t position = __sync_fetch_and_add(&ring[HEAD], 1);
    uint32_t *record = (uint32_t *)ring + RECORDS + position % ring[CAPACITY] * RECORD_WORDS;
    record[1] = kind;
    record[2] = tid;
    memcpy(record + 4, &time_ns, 8);
    memset(record + 6, 0, 8);
    memcpy(record + 8, name, strnlen(name, 95) + 1);
    __atomic_store_n(record, position + 1, __ATOMIC_RELEASE);
}

static void await_reader(void)
{
    while (ring[TAIL] != ring[HEAD])
        usleep(1000);
}

int main(int argc, char **argv)
{
    char path[200], endless[100];
    snprintf(path, sizeof path, "%s0", getenv("SONDE_ANNOTATIONS"));
    int fd = open(path, O_RDWR);
    uint32_t start[2], self = (uint32_t)getpid();
    if (read(fd, start, 8) != 8 || start[0] != 0x31444e53)
        return 1;
    ring = mmap(NULL, 256 + 128 * start[1], PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (argc > 1) {
        if (ftruncate(fd, 0) == 0)
            return 2;
        put(TASK_BEGIN, self, "lost", 1);
        ring[HEAD] += strcmp(argv[1], "unfinished") == 0 ? 1 : 1U << 30;
        await_reader();
    }
    usleep(5000);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t now_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    put(TASK_END, self, "", now_ns);
    put(999, self, "of a later version", now_ns);
    put(TASK_BEGIN, self, "old", now_ns - 3000);
    put(TASK_END, self, "", now_ns - 1000);
    put(FRAME_BEGIN, self, "old", now_ns - 500);
    put(FRAME_END, self, "old", now_ns);
    if (argc > 1) {
        put(TASK_BEGIN, 1, "another's", now_ns);
        put(TASK_BEGIN, self, memset(endless, 'x', sizeof endless), UINT64_MAX);
        put(TASK_END, self, "", 0);
    }
    return 0;
}
