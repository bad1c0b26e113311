#include "formats/import.h"

#include "capture/reader.h"
#include "capture/unpack.h"
#include "events/analysis.h"
#include "formats/archive.h"
#include "formats/foreign.h"
#include "formats/perf_data.h"
#include "formats/pprof.h"
#include "formats/standalone.h"
#include "formats/text_formats.h"
#include "os/random.h"
#include "os/user.h"
#include "result/files.h"
#include "target/download.h"

#include <inttypes.h>
#include <unistd.h>

enum { READ_SIZE = 1 << 20 };

/* The files wait here until the analysis, and so the result's name, is known. */
struct staging {
    char *directory;
};

static void staging_cleanup(struct staging *staging)
{
    if (staging->directory)
        tree_remove(staging->directory);
    free(staging->directory);
}

static struct error *staging_open(struct staging *staging)
{
    SCOPED(heap) char *parent = NULL;
    TRY(user_cache_directory("imports", &parent));
    staging->directory = xasprintf("%s/%016" PRIx64, parent, random_u64());
    return user_cache_advise(directory_make_all(staging->directory));
}

static const struct importer {
    const char *name;
    bool (*recognize)(struct bytes bytes);
    /* Writes a result's files, of which a capture alone is enough. */
    struct error *(*unpack)(struct bytes bytes, const char *directory);
    /* If set, it is preferred for a file that is not compressed. */
    struct error *(*unpack_file)(const struct file_view *file, const char *directory);
} importers[] = {
    {"an archive from 'sonde archive'", archive_recognize, .unpack = archive_unpack},
    {"a file from 'sonde-collector record', a " CAPTURE_NAME, capture_recognize, standalone_unpack,
     standalone_unpack_file},
    {"perf.data from perf or simpleperf", perf_data_recognize, .unpack = perf_data_unpack},
    {"a pprof profile", pprof_recognize, .unpack = pprof_unpack},
};

/* The laxest comes last. */
static const struct text_format *const text_formats[] = {&pmcstat_format,       &vtune_csv_format,
                                                         &visual_studio_format, &dtrace_format,
                                                         &perf_script_format,   &folded_format};

void import_format_descriptions(string_list *descriptions)
{
    FOR_EACH_IN_ARRAY (importer, importers)
        string_list_add(descriptions, importer->name);
    FOR_EACH_IN_ARRAY (format, text_formats)
        string_list_add(descriptions, (*format)->description);
}

static struct error *unknown_format(const char *what)
{
    SCOPED(string_list) string_list descriptions = {0};
    import_format_descriptions(&descriptions);
    SCOPED(heap) char *known = string_list_join(&descriptions, "; ");
    return error_new("it is %s; Sonde imports %s; or a result directory", what, known);
}

static struct error *refuse_unit(const struct import_options *options, const char *description)
{
    return options->unit
               ? error_usage("it is %s, which states its own units; leave out --unit", description)
               : NULL;
}

static struct error *stage_text(struct bytes bytes, const struct import_options *options,
                                const char *directory)
{
    SCOPED(text_file)
    struct text_file file = {.unit = options->unit, .decimal_mark = options->decimal_mark};
    bool is_text = text_file_open(&file, bytes);
    FOR_EACH_IN_ARRAY (row, text_formats) {
        const struct text_format *format = *row;
        if (!is_text || !format->recognize(&file))
            continue;
        if (!format->takes_unit)
            TRY(refuse_unit(options, format->description));
        SCOPED(made_profile) struct made_profile made;
        made_profile_open(&made, format->name);
        TRY_WHILE(format->read(&file, &made), "as %s", format->description);
        return made_profile_save(&made, directory);
    }
    TRY(foreign_file_error(options->source, bytes));
    return unknown_format(bytes.size ? "of no known format" : "empty");
}

/* `file` is where the bytes lie, or NULL. */
static struct error *stage_bytes(struct bytes given, const struct file_view *file,
                                 const struct import_options *options, const char *directory)
{
    SCOPED(buffer) struct buffer unpacked = {0};
    const struct compression *compression = compression_of(given);
    if (compression)
        TRY(unpack_or_explain(compression, given, &unpacked));
    struct bytes bytes = compression ? buffer_bytes(&unpacked) : given;
    FOR_EACH_IN_ARRAY (importer, importers) {
        if (importer->recognize(bytes)) {
            TRY(refuse_unit(options, importer->name));
            return file && !compression && importer->unpack_file
                       ? importer->unpack_file(file, directory)
                       : importer->unpack(bytes, directory);
        }
    }
    return stage_text(bytes, options, directory);
}

static struct error *stage_file(const char *path, const struct import_options *options,
                                const char *directory)
{
    SCOPED(file_view) struct file_view file = {0};
    TRY(file_view_open(path, &file));
    return stage_bytes(file.bytes, &file, options, directory);
}

static struct error *stage_standard_input(const struct import_options *options,
                                          const char *directory)
{
    if (isatty(STDIN_FILENO))
        return error_usage("the standard input is a terminal; pipe a file into it, or name one");
    SCOPED(buffer) struct buffer input = {0};
    for (ssize_t count = 1; count;)
        if ((count = fd_read_some(STDIN_FILENO, &input, READ_SIZE)) < 0)
            return error_errno("cannot read the standard input");
    return stage_bytes(buffer_bytes(&input), NULL, options, directory);
}

static struct error *stage_directory(const char *from, const char *directory)
{
    SCOPED(string_list) string_list names = {0};
    if (!file_is_searchable(from))
        return error_errno("cannot enter it");
    result_file_names(from, &names);
    if (!names.count)
        TRY(foreign_directory_error(from));
    FOR_EACH (name, &names) {
        SCOPED(heap) char *path = path_join(from, *name);
        TRY(result_file_copy(path, directory, *name));
    }
    return NULL;
}

static struct error *stage_remote(const struct import_options *options, const char *directory)
{
    bool is_single = false;
    TRY(download(options->source, options->target, directory, &is_single));
    SCOPED(heap) char *received = path_join(directory, CAPTURE_NAME);
    SCOPED(heap) char *aside = path_join(directory, "received");
    if (is_single && !path_rename_new(received, aside))
        return error_errno("cannot rename %s", received);
    return is_single ? stage_file(aside, options, directory) : NULL;
}

static struct error *stage(const struct import_options *options, const char *directory)
{
    const char *source = options->source;
    if (text_equal(source, "-"))
        return stage_standard_input(options, directory);
    if (download_is_address(source) && !file_exists(source))
        return stage_remote(options, directory);
    if (!file_exists(source))
        return error_new("there is no such file or directory");
    if (file_is_directory(source))
        return stage_directory(source, directory);
    SCOPED(heap) char *parent = path_directory(source);
    return text_equal(path_base_name(source), MANIFEST_NAME)
               ? stage_directory(parent, directory)
               : stage_file(source, options, directory);
}

/* The staged manifest, or a new one for a bare capture. */
static struct error *describe_staged(const char *directory, struct result **out)
{
    SCOPED(heap) char *capture = path_join(directory, CAPTURE_NAME);
    SCOPED(result) struct result *staged = NULL;
    if (succeeded(result_open_any(directory, &staged))) {
        json_int_t version =
            json_integer_value(json_object_get(staged->manifest, "format_version"));
        if (version > RESULT_VERSION)
            return error_new(
                "it has result format %lld, and this version reads up to %d; upgrade Sonde",
                version, RESULT_VERSION);
        return result_open(directory, out);
    }
    if (!file_exists(capture))
        return error_new("it is no result: it has neither " MANIFEST_NAME " nor " CAPTURE_NAME);
    SCOPED(heap) char *analysis = NULL;
    TRY(capture_read_analysis(capture, &analysis));
    if (!analysis)
        return error_new("it has no readable samples: it is damaged, or cut off before the end of "
                         "its first chunk");
    *out = result_new(directory, analysis, "");
    return NULL;
}

static struct error *move_in(struct result *result, const char *directory, const char *source)
{
    SCOPED(string_list) string_list names = {0};
    result_file_names(result->directory, &names);
    FOR_EACH (name, &names) {
        SCOPED(heap) char *from = result_path(result, *name), *to = path_join(directory, *name);
        if (!text_equal(*name, MANIFEST_NAME))
            TRY(file_link_or_copy(from, to));
    }
    text_replace(&result->directory, directory);
    /* They were chosen by someone else, or for another place. */
    search_settings_cleanup(&result->search);
    json_object_set_new(result->manifest, "created_ns", json_integer((json_int_t)wall_clock_ns()));
    result_set(result, "imported_from", source);
    return result_save(result);
}

struct error *import_result(const struct import_options *options, struct new_directory *directory,
                            struct result **out)
{
    SCOPED(staging) struct staging staging = {0};
    SCOPED(result) struct result *result = NULL;
    TRY(staging_open(&staging));
    TRY_WHILE(user_cache_advise(stage(options, staging.directory)), "cannot import %s",
              options->source);
    TRY_WHILE(describe_staged(staging.directory, &result), "cannot import %s", options->source);
    const struct analysis *analysis = analysis_find(result_get(result, "analysis"));
    TRY(result_directory_create(options->result_template, analysis ? analysis->abbreviation : "im",
                                directory));
    struct error *error = move_in(result, directory->path, options->source);
    if (error)
        result_directory_discard(directory);
    else
        *out = TAKE(result);
    return error_advise_on_space(error, "make room, or name a place on another disk with -r");
}
