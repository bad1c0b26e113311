/* Other profilers' own files, which Sonde cannot read, and how to get one that it can. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#define VTUNE_ADVICE                                                                               \
    "import the file that this writes: vtune -R top-down -r RESULT -call-stack-mode all "          \
    "-column='CPU Time:Self,Module' -format csv -csv-delimiter comma -report-output top-down.csv"
#define VISUAL_STUDIO_ADVICE                                                                       \
    "in Visual Studio, choose Export Report Data, Call Tree and CSV, or run 'VSPerfReport FILE "   \
    "/summary:calltree', and import that file"

/* Each is NULL unless it knows the kind. */
MUST_USE struct error *foreign_file_error(const char *path, struct bytes bytes);
MUST_USE struct error *foreign_directory_error(const char *path);
