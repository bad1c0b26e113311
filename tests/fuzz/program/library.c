/* More seeds of ELF files: with stubs, slots, mangled names and a function in two parts. */
extern unsigned total;
void report(unsigned value) __asm__("_ZN3app6reportIjEEvT_");
__attribute__((cold)) void complain(void);
unsigned work(unsigned count) __asm__("_ZN3app4workEj");

static inline unsigned mix(unsigned value)
{
    if (value == total)
        complain();
    return value * 31 + total;
}

unsigned work(unsigned count)
{
    while (count--)
        report(mix(count));
    return mix(total);
}
