/* Loads a shared library and resolves its functions with dlopen() and dlsym(). */
#include "runtime/util/dynamic_library.h"

#include <dlfcn.h>
#include <string.h>

#include "base/io/open_files.h"

static void *try_to_open(const char *path, GString *reasons) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!library) g_string_append_printf(reasons, "%s%s", reasons->len ? "; " : "", dlerror());
  return library;
}

/* Only dlerror() can tell a missing library from one that fails to load, so every such message is reported. */
static tutti_error *open_first(const char *title, const char *const *sonames, const char *folder, void **out_library) {
  g_autoptr(GString) reasons = g_string_new(NULL);
  for (const char *const *soname = sonames; *soname && !*out_library; soname++)
    *out_library = try_to_open(*soname, reasons);
  bool is_in_folder = false;
  for (const char *const *soname = sonames; folder && *soname && !*out_library; soname++) {
    g_autofree char *path = g_build_filename(folder, *soname, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) continue;
    is_in_folder = true;
    *out_library = try_to_open(path, reasons);
  }
  if (*out_library) return NULL;
  tutti_error *lack = tutti_check_spare_files(1);
  if (lack) return tutti_assume_error(tutti_error_prefix(lack, "%s cannot be loaded", title));
  if (folder && !is_in_folder) g_string_append_printf(reasons, "; it is not in %s either", folder);
  return tutti_assume_error(
      tutti_fail(TUTTI_ERROR_UNSUPPORTED, "%s is not installed, or cannot be loaded: %s", title, reasons->str));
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
  return missing ? tutti_fail(TUTTI_ERROR_UNSUPPORTED, "the installed version of %s lacks %s", title, missing) : NULL;
}
