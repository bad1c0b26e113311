/* Names as the programmer wrote them. */
#pragma once

#include "base/memory.h"

/* C++ and Rust names come out whole, with their parameters; any other is copied. */
NEVER_NULL char *demangle(const char *name);
bool is_mangled(const char *name);
/* "ns::f<int>(char) const" gives "ns::f<int>", and a leading return type goes too. */
NEVER_NULL char *name_without_parameters(const char *name);
/* For display: drops parameters, then template arguments, then outer scopes, until it fits. */
NEVER_NULL char *name_shorten(const char *name, size_t width);
