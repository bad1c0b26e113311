/*
 * Generates `caller`, which calls a frameless loop. The loop's address is `first` for a part of the
 * CPU time, and then `second` for three parts. It removes the file that named them before it exits.
 *
 * usage: generated map|dump|dump-tsc|silent [wait|fork]
 * With `wait`, `first` runs until there is a file called `go`. With `fork`, a child runs `first`.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { LOOP_OFFSET = 64, PART_NS = 100000000, FIRST_LINE = 10 };

#ifdef __aarch64__
static const uint32_t caller[] = {0xa9bf7bfd, 0x910003fd, 0x9400000e, 0xa8c17bfd, 0xd65f03c0};
static const uint32_t loop[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#else
static const uint8_t caller[] = {0x55, 0x48, 0x89, 0xe5, 0xe8, 0x37, 0, 0, 0, 0x5d, 0xc3};
static const uint8_t loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#endif

struct runtime {
    const char *mode;
    char path[64];
    FILE *file;
    char *code;
    uint64_t count;
};

static uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t timestamp(const struct runtime *runtime)
{
#ifdef __x86_64__
    if (!strcmp(runtime->mode, "dump-tsc"))
        return __builtin_ia32_rdtsc();
#endif
    return clock_ns(CLOCK_MONOTONIC);
}

static void open_file(struct runtime *runtime)
{
    int is_map = !strcmp(runtime->mode, "map");
    snprintf(runtime->path, sizeof runtime->path, is_map ? "/tmp/perf-%d.map" : "jit-%d.dump",
             getpid());
    if (!strcmp(runtime->mode, "silent"))
        return;
    if (!(runtime->file = fopen(runtime->path, "a+")))
        exit(1);
    if (is_map)
        return;
    const uint32_t header[] = {
        0x4a695444, 1, 40, 0, 0, (uint32_t)getpid(), 0, 0, !strcmp(runtime->mode, "dump-tsc"), 0};
    fwrite(header, sizeof header, 1, runtime->file);
    if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(runtime->file), 0) ==
        MAP_FAILED)
        exit(1);
}

/* A jitdump stays in its buffer to the end, so only its timestamps tell the times. */
static void generate(struct runtime *runtime, const char *name, size_t offset, const void *code,
                     size_t size)
{
    static const char source[] = "/nowhere/made.up";
    char *at = memcpy(runtime->code + offset, code, size);
    __builtin___clear_cache(at, at + size);
    if (!runtime->file)
        return;
    if (!strcmp(runtime->mode, "map")) {
        fprintf(runtime->file, "%p %zx %s\n", (void *)at, size, name);
        fflush(runtime->file);
        return;
    }
    uint64_t address = (uintptr_t)at, now = timestamp(runtime), index = runtime->count++;
    const uint64_t lines[] = {
        2 | (48 + sizeof source) << 32, now, address, 1, address, FIRST_LINE + index};
    const uint64_t load[] = {
        (56 + strlen(name) + 1 + size) << 32, now, 0, address, address, size, index};
    fwrite(lines, sizeof lines, 1, runtime->file);
    fwrite(source, sizeof source, 1, runtime->file);
    fwrite(load, sizeof load, 1, runtime->file);
    fwrite(name, strlen(name) + 1, 1, runtime->file);
    fwrite(code, size, 1, runtime->file);
}

__attribute__((noinline)) static void run(const struct runtime *runtime, uint64_t duration_ns)
{
    for (uint64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + duration_ns;
         clock_ns(CLOCK_THREAD_CPUTIME_ID) < end;)
        ((void (*)(long))runtime->code)(1000000);
}

int main(int count, char **arguments)
{
    const char *manner = count > 2 ? arguments[2] : "";
    struct runtime runtime = {.mode = arguments[1]};
    runtime.code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    open_file(&runtime);
    generate(&runtime, "caller", 0, caller, sizeof caller);
    generate(&runtime, "first", LOOP_OFFSET, loop, sizeof loop);
    printf("%d\n", getpid());
    fflush(stdout);
    pid_t child = strcmp(manner, "fork") ? -1 : fork();
    if (child <= 0)
        do
            run(&runtime, PART_NS);
        while (!strcmp(manner, "wait") && access("go", F_OK) != 0);
    if (!child)
        _exit(0);
    generate(&runtime, "second", LOOP_OFFSET, loop, sizeof loop);
    run(&runtime, 3 * PART_NS);
    wait(NULL);
    if (runtime.file)
        fclose(runtime.file);
    unlink(runtime.path);
    return 0;
}
