#include "target/chmod.h"

#include "target/shell.h"

#include <gelf.h>

/* The machine code of exit(fchmod(3, 0700)), in little-endian units. */
static const struct constructor {
    uint32_t elf_flags, relative_relocation;
    struct instruction {
        uint64_t code;
        size_t size;
    } instructions[7];
} constructors[ARCH_COUNT] = {
    /* clang-format off */
    [ARCH_X86_64] = {0, R_X86_64_RELATIVE, {
        {0x03bf, 5},     /* mov $3, %edi */
        {0x01c0be, 5},   /* mov $0700, %esi */
        {0x5bb8, 5},     /* mov $SYS_fchmod, %eax */
        {0x050f, 2},     /* syscall */
        {0xc789, 2},     /* mov %eax, %edi */
        {0x3cb8, 5},     /* mov $SYS_exit, %eax */
        {0x050f, 2}}},   /* syscall */
    [ARCH_I686] = {0, R_386_RELATIVE, {
        {0x03bb, 5},     /* mov $3, %ebx */
        {0x01c0b9, 5},   /* mov $0700, %ecx */
        {0x5eb8, 5},     /* mov $SYS_fchmod, %eax */
        {0x80cd, 2},     /* int $0x80 */
        {0xc389, 2},     /* mov %eax, %ebx */
        {0x01b8, 5},     /* mov $SYS_exit, %eax */
        {0x80cd, 2}}},   /* int $0x80 */
    [ARCH_AARCH64] = {0, R_AARCH64_RELATIVE, {
        {0xd2800060, 4},   /* mov x0, #3 */
        {0xd2803801, 4},   /* mov x1, #0700 */
        {0xd2800688, 4},   /* mov x8, #SYS_fchmod */
        {0xd4000001, 4},   /* svc #0 */
        {0xd2800ba8, 4},   /* mov x8, #SYS_exit */
        {0xd4000001, 4}}}, /* svc #0 */
    [ARCH_ARMV7] = {EF_ARM_EABI_VER5, R_ARM_RELATIVE, {
        {0xe3a00003, 4},   /* mov r0, #3 */
        {0xe3a01d07, 4},   /* mov r1, #0700 */
        {0xe3a0705e, 4},   /* mov r7, #SYS_fchmod */
        {0xef000000, 4},   /* svc #0 */
        {0xe3a07001, 4},   /* mov r7, #SYS_exit */
        {0xef000000, 4}}}, /* svc #0 */
    [ARCH_RISCV64] = {EF_RISCV_FLOAT_ABI_DOUBLE, R_RISCV_RELATIVE, {
        {0x00300513, 4},   /* li a0, 3 */
        {0x1c000593, 4},   /* li a1, 0700 */
        {0x03400893, 4},   /* li a7, SYS_fchmod */
        {0x00000073, 4},   /* ecall */
        {0x05d00893, 4},   /* li a7, SYS_exit */
        {0x00000073, 4}}}, /* ecall */
    /* clang-format on */
};

/* One segment holds it all. Each part has room for its 64-bit form, and the gaps are zeros. */
enum {
    SEGMENTS_AT = 64,
    DYNAMIC_AT = 240,
    HASH_AT = 432,
    EMPTY_AT = 448, /* the null symbol, and the empty string */
    RELOCATION_AT = 480,
    INIT_ARRAY_AT = 504,
    CODE_AT = 512,
    LIBRARY_SIZE = 544,
    SEGMENT_COUNT = 3,
    LARGEST_PAGE_SIZE = 64 << 10,
};

static void put(struct buffer *out, uint64_t value, size_t size)
{
    for (size_t byte = 0; byte < size; byte++)
        buffer_u8(out, (uint8_t)(value >> 8 * byte));
}

static void skip_to(struct buffer *out, size_t offset)
{
    while (out->size < offset)
        buffer_u8(out, 0);
}

static void put_header(struct buffer *out, const struct arch *arch)
{
    size_t word = arch->word_size;
    buffer_print(out, ELFMAG);
    put(out, word == 8 ? ELFCLASS64 : ELFCLASS32, 1);
    put(out, ELFDATA2LSB, 1);
    put(out, EV_CURRENT, 1);
    skip_to(out, EI_NIDENT);
    put(out, ET_DYN, 2);
    put(out, arch->elf_machine, 2);
    put(out, EV_CURRENT, 4);
    put(out, 0, word); /* no entry point */
    put(out, SEGMENTS_AT, word);
    put(out, 0, word); /* no sections */
    put(out, constructors[arch->id].elf_flags, 4);
    put(out, word == 8 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr), 2);
    put(out, word == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr), 2);
    put(out, SEGMENT_COUNT, 2);
}

static void put_segment(struct buffer *out, size_t word, uint32_t type, uint32_t flags,
                        uint64_t start, uint64_t end)
{
    const uint64_t places[] = {start, start, start, end - start, end - start};
    put(out, type, 4);
    put(out, flags, word == 8 ? 4 : 0);
    FOR_EACH_IN_ARRAY (place, places)
        put(out, *place, word);
    put(out, flags, word == 8 ? 0 : 4);
    put(out, type == PT_LOAD ? LARGEST_PAGE_SIZE : word, word);
}

/* The 64-bit architectures here keep an addend in the relocation, the 32-bit ones in its place. */
static void put_dynamic(struct buffer *out, size_t word)
{
    bool has_addend = word == 8;
    size_t relocation_size = has_addend ? sizeof(Elf64_Rela) : sizeof(Elf32_Rel);
    const uint64_t entries[][2] = {
        {DT_HASH, HASH_AT},
        {DT_SYMTAB, EMPTY_AT},
        {DT_SYMENT, word == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym)},
        {DT_STRTAB, EMPTY_AT},
        {DT_STRSZ, 1},
        {has_addend ? DT_RELA : DT_REL, RELOCATION_AT},
        {has_addend ? DT_RELASZ : DT_RELSZ, relocation_size},
        {has_addend ? DT_RELAENT : DT_RELENT, relocation_size},
        {DT_INIT_ARRAY, INIT_ARRAY_AT},
        {DT_INIT_ARRAYSZ, word},
    };
    FOR_EACH_IN_ARRAY (entry, entries) {
        put(out, (*entry)[0], word);
        put(out, (*entry)[1], word);
    }
}

void chmod_library_write(struct buffer *out, const struct arch *arch)
{
    const struct constructor *constructor = &constructors[arch->id];
    size_t word = arch->word_size;
    put_header(out, arch);
    skip_to(out, SEGMENTS_AT);
    put_segment(out, word, PT_LOAD, PF_R | PF_W | PF_X, 0, LIBRARY_SIZE);
    put_segment(out, word, PT_DYNAMIC, PF_R | PF_W, DYNAMIC_AT, HASH_AT);
    put_segment(out, word, PT_GNU_STACK, PF_R | PF_W, 0, 0);
    skip_to(out, DYNAMIC_AT);
    put_dynamic(out, word);
    skip_to(out, HASH_AT);
    put(out, 1, 4); /* one bucket, which is empty */
    put(out, 1, 4); /* one symbol */
    skip_to(out, RELOCATION_AT);
    put(out, INIT_ARRAY_AT, word);
    put(out, constructor->relative_relocation, word);
    put(out, CODE_AT, word);
    skip_to(out, INIT_ARRAY_AT);
    put(out, CODE_AT, word);
    skip_to(out, CODE_AT);
    FOR_EACH_IN_ARRAY (instruction, constructor->instructions)
        put(out, instruction->code, instruction->size);
    skip_to(out, LIBRARY_SIZE);
}

void chmod_define_function(struct buffer *script, const struct arch *shell_arch)
{
    buffer_print(script, "sonde_chmod() {\nchmod 700 \"$1\" || busybox chmod 700 \"$1\"");
    if (shell_arch) {
        SCOPED(buffer) struct buffer library = {0};
        chmod_library_write(&library, shell_arch);
        buffer_print(script, " || { ");
        shell_print_bytes(script, buffer_bytes(&library));
        buffer_print(script,
                     " >\"$1\" &&\nLD_PRELOAD=/proc/self/fd/3 /proc/$$/exe -c false 3<\"$1\"; }");
    }
    buffer_print(script, "\n}\n");
}
