/*
 * The fuzz targets: each gives any bytes to one parser, and then uses what was parsed. libFuzzer
 * (libfuzzer.c) or a seeded mutator (mutator.c) drives them. docs/limits.md describes both.
 */
#pragma once

#include "base/reader.h"
#include "base/text.h"
#include "profile/profile.h"

typedef VECTOR(struct buffer) input_list;

struct fuzz_target {
    const char *name;
    /* Returns whether the parser accepted the input, as it must accept every seed. */
    bool (*run)(struct bytes input);
    /* Adds the seeds that are made, and not kept in seeds/NAME.*; may be NULL. */
    void (*make_seeds)(input_list *seeds);
    unsigned short_runs; /* for the mutator */
};

/* Each ends with a row whose name is NULL. */
extern const struct fuzz_target stream_targets[], link_targets[], import_targets[],
    profile_targets[], unwind_targets[], symbol_targets[], front_targets[], server_targets[],
    collector_targets[], shell_targets[], elf_targets[];

/*
 * Starts a function that takes the calls which other files make to `name`. The original stays, as
 * __real_NAME. cmake/fuzz.cmake looks for this at the start of a line.
 */
#define STAND_IN(type, name, parameters)                                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters

/* targets.c */

typedef VECTOR(const struct fuzz_target *) target_list;

target_list targets_all(void);
/* Exits if there is none of that name. */
const struct fuzz_target *target_named(const char *name);
void target_seeds(const struct fuzz_target *target, input_list *seeds);
/* The files FOLDER/NAME.* beside this one. */
void target_kept_inputs(const struct fuzz_target *target, const char *folder, input_list *inputs);
bool target_run(const struct fuzz_target *target, struct bytes input);

/* The new input stays in place until the next is added. */
struct buffer *input_add(input_list *inputs, struct bytes bytes);
void input_list_cleanup(input_list *inputs);
/* Aborts, for what must hold whatever the input. */
void require(bool condition, const char *what);
void require_success(struct error *error);
/* Slow steps are taken for one input in so many, and always for the same ones. */
bool is_one_in(struct bytes input, unsigned count);
/* From then on, the slow steps are taken for every input, or again for some. */
void be_thorough(bool is_thorough);
void write_file(const char *path, struct bytes bytes);
/* From one directory to another. */
void copy_file(const char *from, const char *name, const char *to);
/* A file in memory, to be read from its start. */
int descriptor_of(struct bytes bytes);
#define FIXTURE_DIRECTORY TESTS_DIRECTORY "/fixtures/version-1"
void read_fixture(const char *name, struct buffer *out);

/* confine.c: while confined, nothing outside a temporary directory exists and nothing can start. */

/* Makes and enters that directory, which is removed at exit, and silences the standard streams. */
void confinement_prepare(void);
/* Leaving empties the working directory and the cache. */
void confine(bool is_confined);
/* Beside the working directory, and never emptied. */
#define KEPT_DIRECTORY "../kept"

/* pieces.c: an input of several parts has a marker before each, which survives most mutations. */

/* False at the end. */
bool piece_next(struct reader *input, struct reader *piece);
void piece_add(struct buffer *input, struct bytes piece);
/* The next piece, up to any zero in it; empty at the end. */
NEVER_NULL char *piece_text(struct reader *input);
/* Makes each piece a chunk with the right number and checksum. Its first byte says of what kind. */
void chunks_seal(struct bytes input, struct buffer *file);
void chunks_unseal(struct bytes file, struct buffer *input);
void chunk_piece_add(struct buffer *input, enum channel channel, bool starts_epoch,
                     struct bytes records);
void message_piece_add(struct buffer *input, enum channel channel, uint64_t tag, struct bytes body);
/* A zstd frame that holds the bytes as they are, which is quick to make. */
void frame_stored(struct buffer *out, struct bytes bytes);

/* specimen.c */

/* As pieces: a short run with every kind of record. */
void specimen_capture(struct buffer *input, const char *analysis);
/* The same, finalized. */
void specimen_result(const char *directory, const char *analysis);

/* target_front.c */

/* Reads sonde's arguments, and returns whether they are sound. Only reports are carried out. */
bool try_command(char *const *arguments);

/* uses.c */

/* Makes a few of the reports and exports; the input decides which. */
void use_profile(const struct profile *profile, struct bytes input);
/* Finalizes the result and uses its profile. False if it is refused. */
bool use_result(const char *directory, struct bytes input);
/* The same for a file, which is imported first as "result". */
bool use_file(struct bytes file, struct bytes input);
/* The program's own main. */
int sonde_main(int count, char **arguments);
