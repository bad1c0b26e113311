#include "formats/foreign.h"

#include "os/file.h"

#include <strings.h>

enum { SEARCHED_SIZE = 4096 };

static bool holds(struct bytes bytes, const void *wanted, size_t size)
{
    return bytes.size && memmem(bytes.data, MIN(bytes.size, SEARCHED_SIZE), wanted, size);
}

/* The first buffer names the session and its file, in UTF-16. */
static bool is_etl(struct bytes bytes)
{
    return holds(bytes, ".\0e\0t\0l\0\0", 10) || holds(bytes, "K\0e\0r\0n\0e\0l\0 \0L\0o\0g", 20);
}

/* Its first record has the type "initialize" and the magic number of all records. */
static bool is_pmc_log(struct bytes bytes)
{
    return bytes.size >= 8 && bytes.data[2] == 3 && bytes.data[3] == 0xee;
}

static const struct foreign_kind {
    const char *extensions;
    bool (*recognize)(struct bytes bytes); /* may be NULL */
    const char *message;
} kinds[] = {
    {".vtune .amplxe .vtuneproj .amplxeproj .tb5 .tb6 .tb7", NULL,
     "VTune's own format, which only VTune reads; " VTUNE_ADVICE},
    {".etl", is_etl,
     "a Windows event trace (ETL); open it in PerfView or Windows Performance Analyzer and export "
     "its CPU stacks, or run 'xperf -i FILE -symbols -a dumper', then fold them into lines of "
     "'main;callee COUNT' and import those. Or record again, and " VISUAL_STUDIO_ADVICE},
    {".diagsession .vsp .vspx .vsps", NULL, "Visual Studio's own format; " VISUAL_STUDIO_ADVICE},
    {".pmc .pmclog", is_pmc_log,
     "a binary log of FreeBSD's hwpmc; there, run 'pmcstat -R FILE -z 64 -G graph.txt', and import "
     "graph.txt"},
};

static bool has_extension(const char *path, const struct foreign_kind *kind)
{
    const char *extension = strrchr(path_base_name(path), '.');
    SCOPED(string_list) string_list known = {0};
    string_list_split(&known, kind->extensions, " ");
    FOR_EACH (item, &known)
        if (extension && strcasecmp(extension, *item) == 0)
            return true;
    return false;
}

struct error *foreign_file_error(const char *path, struct bytes bytes)
{
    FOR_EACH_IN_ARRAY (kind, kinds)
        if (has_extension(path, kind) || (kind->recognize && kind->recognize(bytes)))
            return error_new("it is %s", kind->message);
    return NULL;
}

struct error *foreign_directory_error(const char *path)
{
    SCOPED(string_list) string_list names = {0};
    directory_names(path, &names);
    FOR_EACH (name, &names)
        if (has_extension(*name, &kinds[0]) || text_has_word("data.0 sqlite-db", *name))
            return error_new("it is %s", kinds[0].message);
    return NULL;
}
