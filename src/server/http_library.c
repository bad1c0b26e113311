#include "server/http_library.h"

#include <dlfcn.h>

struct http_library http;

static struct error *load_failure(void)
{
    return error_new("the GUI needs libmicrohttpd (%s); on Debian and Ubuntu: "
                     "sudo apt-get install libmicrohttpd12",
                     dlerror());
}

struct error *http_library_load(void)
{
    /* It stays loaded until the program ends. */
    void *library = dlopen("libmicrohttpd.so.12", RTLD_NOW);
    if (!library)
        return load_failure();
#define FIND(name)                                                                                 \
    if (!(http.name = dlsym(library, "MHD_" #name)))                                               \
    return load_failure()
    HTTP_FUNCTIONS(FIND);
    return NULL;
}
