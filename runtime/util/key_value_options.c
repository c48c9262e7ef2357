/* Parses KEY=VALUE texts against a table of options. */
#include "runtime/util/key_value_options.h"

#include <string.h>

#include "base/names.h"

static tutti_error *read_value(const tutti_setting *setting, const char *text) {
  if (setting->choices) return tutti_find_name("value", setting->choices, text, setting->value);
  gint64 value;
  if (g_ascii_string_to_signed(text, 10, setting->least, setting->most, &value, NULL) &&
      (setting->step ? value % setting->step : value & (value - 1)) == 0) {
    *setting->value = (int)value;
    return NULL;
  }
  g_autofree char *kind = setting->step > 1 ? g_strdup_printf("a multiple of %d", setting->step)
                                            : g_strdup(setting->step ? "an integer" : "a power of two");
  return tutti_invalid("expected %s in %d..%d, found \"%s\"", kind, setting->least, setting->most, text);
}

tutti_error *tutti_settings_read(const char *const *texts, const tutti_setting *settings, size_t count) {
  g_autofree const char **keys = g_new0(const char *, count + 1);
  for (size_t i = 0; i < count; i++) keys[i] = settings[i].key;
  for (; texts && *texts; texts++) {
    const char *equals = strchr(*texts, '=');
    if (!equals) return tutti_invalid("expected an option as KEY=VALUE, found \"%s\"", *texts);
    g_autofree char *key = g_strndup(*texts, (gsize)(equals - *texts));
    int index;
    TUTTI_TRY(tutti_find_name("option", keys, key, &index));
    TUTTI_TRY(tutti_within(read_value(&settings[index], equals + 1), key));
  }
  return NULL;
}
