/* Opening a vendor's library at run time, so that one binary runs with it and without. */
#ifndef TUTTI_RUNTIME_UTIL_DYNAMIC_LIBRARY_H
#define TUTTI_RUNTIME_UTIL_DYNAMIC_LIBRARY_H

#include "base/error.h"

/* From one list of functions, as X(name) X(name)..., these make a struct of pointers and the names to fill it from. The
 * vendor's header gives the types, and may turn a name into a versioned one. */
#define TUTTI_FUNCTION_POINTER(name) __typeof__(name) *name;
#define TUTTI_FUNCTION_NAME(name) G_STRINGIFY(name),

/* Takes the first of the sonames that loads, from the loader's path or else from `folder` unless that is NULL, and
 * fills `out_functions` in the order of `names`. Both lists end with NULL. The library stays loaded, since it has
 * threads of its own. */
TUTTI_MUST_USE tutti_error *tutti_library_load(const char *title, const char *const *sonames, const char *folder,
                                               const char *const *names, void *out_functions);

#endif
