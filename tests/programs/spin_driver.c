/* A kernel driver for the boards: reading /proc/spin_driver burns time in four known places. */
#ifdef __KERNEL__ /* the linters have no kernel headers */
#define INCLUDE_VERMAGIC
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/vermagic.h>

#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))

/* A macro, so that every instruction belongs to the line that uses it. */
#define SPIN(value)                                                                                \
    for (unsigned long left = ROUNDS; left; left--) {                                              \
        (value) = (value)*2654435761u + left;                                                      \
        __asm__ volatile("" : "+r"(value));                                                        \
    }

#ifndef ROUNDS
#define ROUNDS 1000000
#endif

static char zeros[1 << 20];

static __always_inline unsigned long stir(unsigned long value)
{
    SPIN(value); /* stir's hot line */
    return value;
}

/* The first function, and so at address 0 of the file. */
static FRAME unsigned long churn(unsigned long value)
{
    SPIN(value); /* churn's hot line */
    return stir(value);
}

static FRAME __section(".text.unlikely") unsigned long aside(unsigned long value)
{
    SPIN(value); /* aside's hot line */
    return value;
}

static FRAME ssize_t spin_read(struct file *file, char __user *to, size_t size, loff_t *at)
{
    aside(churn(size));
    for (int round = 0; round < 4; round++)
        if (memchr_inv(zeros, 0, sizeof zeros)) /* the call into the kernel */
            return -EIO;
    return size;
}

static const struct proc_ops operations = {.proc_read = spin_read};

int __init init_module(void)
{
    return proc_create("spin_driver", 0444, NULL, &operations) ? 0 : -ENOMEM;
}

void __exit cleanup_module(void)
{
    remove_proc_entry("spin_driver", NULL);
}

/* What the kernel's build system would generate. */
MODULE_LICENSE("Dual MIT/GPL");
MODULE_INFO(name, KBUILD_MODNAME);
MODULE_INFO(vermagic, VERMAGIC_STRING);
static const struct modversion_info versions[] __used __section("__versions") = {VERSIONS};
struct module __this_module __section(".gnu.linkonce.this_module") = {
    .name = KBUILD_MODNAME, .init = init_module, .exit = cleanup_module, .arch = MODULE_ARCH_INIT};
#endif
