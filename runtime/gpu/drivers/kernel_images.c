/* Lists the architectures that the kernel was built for. */
#include "runtime/gpu/drivers/kernel_images.h"

#include <glib.h>

char *tutti_image_targets(const tutti_image *images) {
  GString *text = g_string_new(NULL);
  for (; images->target; images++) g_string_append_printf(text, "%s%s", text->len ? ", " : "", images->target);
  return g_string_free(text, FALSE);
}
