/* Prints groups as a list, or in iota form if the list is too long. */
#include "base/hlo/groups.h"

enum { MAX_AXES = 32 };

typedef struct axis {
  int size, stride;
} axis;

/* Decomposes `ids` into axes, minor first. Returns their number, or 0 if `ids` is not a transposed iota. */
static int find_axes(const int *ids, int total, axis *axes) {
  int count = 0;
  if (ids[0] != 0) return 0;
  for (int block = 1; block < total; block *= axes[count++].size) {
    const int stride = ids[block];
    int size = 2;
    while (size * block < total && ids[(size_t)size * block] == (gint64)size * stride) size++;
    if (total % (size * block) != 0) return 0;
    for (int i = block; i < size * block; i++)
      if (ids[i] != ids[i - block] + stride) return 0;
    axes[count] = (axis){size, stride};
  }
  return count;
}

static bool append_iota(GString *text, const tutti_groups *groups) {
  axis axes[MAX_AXES];
  const int count = tutti_groups_are_even(groups) ? find_axes(groups->ids, tutti_groups_total(groups), axes) : 0;
  int dimension_of[MAX_AXES] = {0}, dims[MAX_AXES] = {0};
  for (int dimension = count - 1, stride = 1; dimension >= 0; stride *= dims[dimension--]) {
    int i = 0;
    while (i < count && axes[i].stride != stride) i++;
    if (i == count) return false;
    dimension_of[i] = dimension;
    dims[dimension] = axes[i].size;
  }
  if (count == 0) return false;
  g_string_printf(text, "[%d,%d]<=[", groups->count, tutti_group_size(groups, 0));
  for (int i = 0; i < count; i++) g_string_append_printf(text, "%d%c", dims[i], i + 1 < count ? ',' : ']');
  if (count > 1) g_string_append(text, "T(");
  for (int i = count - 1; count > 1 && i >= 0; i--)
    g_string_append_printf(text, "%d%c", dimension_of[i], i ? ',' : ')');
  return true;
}

static bool append_list(GString *text, const tutti_groups *groups, size_t width) {
  g_string_append_c(text, '{');
  for (int group = 0; group < groups->count; group++) {
    g_string_append(text, group ? ",{" : "{");
    for (int rank = 0; rank < tutti_group_size(groups, group); rank++) {
      if (text->len + 2 >= width) return false;
      g_string_append_printf(text, "%s%d", rank ? "," : "", tutti_group(groups, group)[rank]);
    }
    g_string_append_c(text, '}');
  }
  g_string_append_c(text, '}');
  return true;
}

char *tutti_groups_to_text(const tutti_groups *groups, size_t width) {
  GString *text = g_string_new(NULL);
  if (!append_list(text, groups, width) && !append_iota(text, groups)) g_string_append(text, "...");
  return g_string_free(text, FALSE);
}

char *tutti_pairs_to_text(const tutti_groups *pairs, size_t width) {
  GString *text = g_string_new(pairs->count ? NULL : "no pairs");
  int pair = 0;
  for (; pair < pairs->count && text->len < width - 8; pair++)
    g_string_append_printf(text, "%s%d->%d", pair ? " " : "", tutti_group(pairs, pair)[0], tutti_group(pairs, pair)[1]);
  if (pair < pairs->count) g_string_append(text, " ...");
  return g_string_free(text, FALSE);
}
