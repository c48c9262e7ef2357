#include "runtime/drivers/library.h"

#include <dlfcn.h>
#include <string.h>

/* A library that is there but will not load says more than those that are not there. */
static void *try_to_open(const char *path, char **complaint) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  const char *reason = library ? NULL : dlerror();
  if (reason && !*complaint && !(g_str_has_prefix(reason, path) && strstr(reason, "cannot open shared object file")))
    *complaint = g_strdup(reason);
  return library;
}

static tutti_error *open_first(const char *title, const char *const *sonames, const char *folder, void **out_library) {
  g_autofree char *complaint = NULL;
  for (const char *const *soname = sonames; *soname && !*out_library; soname++)
    *out_library = try_to_open(*soname, &complaint);
  for (const char *const *soname = sonames; folder && *soname && !*out_library; soname++) {
    g_autofree char *path = g_build_filename(folder, *soname, NULL);
    *out_library = try_to_open(path, &complaint);
  }
  if (*out_library) return NULL;
  if (complaint) return tutti_surely(tutti_fail(TUTTI_ERROR_UNSUPPORTED, "%s cannot be loaded: %s", title, complaint));
  g_autofree char *tried = g_strjoinv(" or ", (char **)sonames);
  return tutti_surely(tutti_fail(TUTTI_ERROR_UNSUPPORTED, "%s is not installed: there is no %s on the library path%s%s",
                                 title, tried, folder ? " or in " : "", folder ? folder : ""));
}

tutti_error *tutti_library_load(const char *title, const char *const *sonames, const char *folder,
                                const char *const *names, void *out_functions) {
  void *library = NULL;
  TUTTI_TRY(open_first(title, sonames, folder, &library));
  const char *missing = NULL;
  for (size_t i = 0; names[i] && !missing; i++) {
    void *function = dlsym(library, names[i]);
    memcpy((char *)out_functions + i * sizeof function, &function, sizeof function);
    if (!function) missing = names[i];
  }
  dlclose(library);
  return missing ? tutti_fail(TUTTI_ERROR_UNSUPPORTED, "%s is of a release that lacks %s", title, missing) : NULL;
}
