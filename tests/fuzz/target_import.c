/* Other programs' files. */
#include "fuzz.h"

#include "capture/unpack.h"
#include "formats/perf_data.h"
#include "formats/pprof.h"
#include "formats/text_formats.h"
#include "os/file.h"

/* Storing a profile takes far longer than parsing a few lines. */
static bool run_text(const struct text_format *format, struct bytes input)
{
    uint64_t choice = hash_u64(hash_bytes(input));
    SCOPED(text_file) struct text_file file = {.decimal_mark = choice % 16 ? 0 : ','};
    file.unit = format->takes_unit && choice % 7 == 0 ? &units[1] : NULL;
    if (!text_file_open(&file, input))
        return false;
    /* Each line on its own, so that ASan sees a read past either of its ends. */
    SCOPED(string_list) string_list copies = {0};
    FOR_EACH (line, &file.lines)
        string_list_take(&copies, line->text = xstrdup(line->text));
    if (!format->recognize(&file))
        return false;
    SCOPED(made_profile) struct made_profile made;
    made_profile_open(&made, format->name);
    bool is_read = succeeded(format->read(&file, &made));
    return is_one_in(input, 32) ? use_file(input, input) : is_read;
}

#define TEXT_TARGET(format)                                                                        \
    static bool run_##format(struct bytes input)                                                   \
    {                                                                                              \
        return run_text(&format##_format, input);                                                  \
    }

TEXT_TARGET(folded)
TEXT_TARGET(perf_script)
TEXT_TARGET(pmcstat)
TEXT_TARGET(dtrace)
TEXT_TARGET(vtune_csv)
TEXT_TARGET(visual_studio)

static bool run_pprof(struct bytes input)
{
    return pprof_recognize(input) && succeeded(pprof_unpack(input, ".")) && use_result(".", input);
}

static void seed_pprof(input_list *seeds)
{
    specimen_result("specimen", "hotspots");
    SCOPED(buffer) struct buffer packed = {0};
    require(sonde_main(7, (char *[]){"sonde", "export", "--format=pprof", "-r", "specimen", "-o",
                                     "exported", NULL}) == 0,
            "the specimen is exported");
    require_success(file_read("exported", &packed));
    require(unpack_gzip(buffer_bytes(&packed), input_add(seeds, (struct bytes){0})),
            "the export is compressed");
}

/* A second piece follows as compressed records, which mutations of the bytes would not survive. */
static bool run_perf_data(struct bytes input)
{
    enum { RECORD_COMPRESSED = 81, HEADER_SIZE = 8 };
    SCOPED(buffer) struct buffer file = {0}, frame = {0};
    struct reader rest = reader_of(input), first = {0};
    piece_next(&rest, &first);
    buffer_append(&file, reader_bytes(&first, first.left));
    if (rest.left) {
        frame_stored(&frame, reader_bytes(&rest, rest.left));
        buffer_u32(&file, RECORD_COMPRESSED);
        buffer_u32(&file, (uint32_t)(HEADER_SIZE + frame.size) << 16);
        buffer_append(&file, buffer_bytes(&frame));
    }
    SCOPED(heap) uint8_t *exact = xmemcopy(file.data, file.size);
    struct bytes bytes = {exact, file.size};
    if (is_one_in(input, 16))
        return use_file(bytes, input);
    return perf_data_recognize(bytes) && succeeded(perf_data_unpack(bytes, "."));
}

const struct fuzz_target import_targets[] = {
    {"folded", run_folded, NULL, 150},
    {"perf-script", run_perf_script, NULL, 150},
    {"pmcstat", run_pmcstat, NULL, 150},
    {"dtrace", run_dtrace, NULL, 150},
    {"vtune-csv", run_vtune_csv, NULL, 150},
    {"visual-studio-csv", run_visual_studio, NULL, 150},
    {"pprof", run_pprof, seed_pprof, 60},
    {"perf-data", run_perf_data, NULL, 150},
    {0},
};
