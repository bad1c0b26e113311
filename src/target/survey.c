#include "target/survey.h"

/* One line each: the machine, the first kernel address, and the start of the shell's own file. */
static const char questions[] =
    "( LC_ALL=C machine= address= header=\n"
    "  machine=$(uname -m) || read -r machine </proc/sys/kernel/arch\n"
    "  read -r address rest </proc/kallsyms\n"
    "  IFS= read -r header </proc/$$/exe\n"
    "  printf '%s\\n%s\\n%.16s\\n' \"$machine\" \"$address\" \"$header\" )";

/*
 * `read` drops the zeros of an ELF header. What remains is the magic, the class, the byte order, a
 * version, perhaps an ABI, the type, the machine, and then a second version, which is 1.
 */
static const struct arch *arch_of_header(const char *header)
{
    enum { CLASS_AT = 4, TYPE_AT = 7, CLASS_64 = 2 };
    if (!text_starts_with(header, "\177ELF") || strlen(header) <= TYPE_AT)
        return NULL;
    const char *version = strchr(header + TYPE_AT, 1);
    return version ? arch_by_elf((uint8_t)version[-1], header[CLASS_AT] == CLASS_64 ? 8 : 4) : NULL;
}

static const char *next_line(char **rest)
{
    return *rest ? strsep(rest, "\n") : "";
}

struct error *survey_take(struct shell *shell, struct survey *survey)
{
    SCOPED(heap) char *answers = NULL;
    TRY(shell_run(shell, questions, &answers));
    char *rest = answers;
    const char *machine = next_line(&rest);
    /* An address that is hidden from this user is all zeros, but keeps its width. */
    survey->has_64_bit_kernel = strlen(next_line(&rest)) == 16;
    survey->shell_arch = arch_of_header(next_line(&rest));
    if (!*machine && !survey->shell_arch)
        return error_new("cannot tell the architecture of %s; check that it runs Linux and has "
                         "/proc mounted",
                         shell->target->name);
    survey->machine = target_quote(bytes_of_text(*machine ? machine : survey->shell_arch->name));
    return NULL;
}

void survey_cleanup(struct survey *survey)
{
    free(survey->machine);
}
