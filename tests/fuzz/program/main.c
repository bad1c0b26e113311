/* The seed of the target "binary": small, but with inlined calls, a loop and a frame. */
static volatile unsigned total;

static inline unsigned mix(unsigned value)
{
    return value * 31 + total;
}

__attribute__((noinline)) static void work(unsigned count)
{
    while (count--)
        total = mix(count);
}

void _start(void)
{
    for (;;)
        work(total);
}
