/* Grows each fusion from its results: a value of a wanted shape is a random op on values that are made in turn. */
#include "tests/runtime/random_fusion.h"

#include <stdbool.h>
#include <string.h>

enum { MAX_RANK = 4, MAX_ELEMENTS = 12000, PRED = 0, S32 = 1, FIRST_FLOAT = 4 };
static const char *const types[] = {"pred", "s32", "s8", "u64", "f32", "bf16", "f16", "f64"};
static const char *const reducers[] = {"add", "maximum", "minimum", "subtract", "and", "or"};

typedef struct array {
  int type, rank, dims[MAX_RANK];
} array;

typedef struct value {
  array shape;
  const char *name;
} value;

typedef struct maker {
  GRand *random;
  GStringChunk *texts;
  GString *module, *body, *entry, *arguments;
  GArray *values;
  int parameters;
} maker;

static int pick(maker *m, int count) { return g_rand_int_range(m->random, 0, count); }

G_GNUC_PRINTF(2, 3) static const char *text(maker *m, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *made = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return g_string_chunk_insert(m->texts, made);
}

static const char *list(maker *m, const int *numbers, int count) {
  const char *all = "";
  for (int i = 0; i < count; i++) all = text(m, "%s%s%d", all, i ? "," : "", numbers[i]);
  return all;
}

static int elements(array shape) {
  int count = 1;
  for (int i = 0; i < shape.rank; i++) count *= shape.dims[i];
  return count;
}

static void shuffle(maker *m, int *order, int count) {
  for (int i = 0; i < count; i++) {
    const int other = pick(m, i + 1);
    order[i] = order[other], order[other] = i;
  }
}

static const char *shape_text(maker *m, array shape, bool has_layout) {
  int order[MAX_RANK] = {0};
  shuffle(m, order, shape.rank);
  return text(m, "%s[%s]%s", types[shape.type], list(m, shape.dims, shape.rank),
              has_layout && shape.rank ? text(m, "{%s}", list(m, order, shape.rank)) : "");
}

static const char *define(maker *m, array shape, const char *printed, const char *op) {
  const value made = {shape, text(m, "v%u", m->values->len)};
  g_string_append_printf(m->body, "  %s = %s %s\n", made.name, printed, op);
  g_array_append_val(m->values, made);
  return made.name;
}

static const char *add(maker *m, array shape, const char *op) {
  return define(m, shape, shape_text(m, shape, false), op);
}

static const char *parameter(maker *m, array shape) {
  const char *printed = shape_text(m, shape, !pick(m, 5)), *op = text(m, "parameter(%d)", m->parameters);
  g_string_append_printf(m->entry, "  p%d = %s %s\n", m->parameters, printed, op);
  g_string_append_printf(m->arguments, "%sp%d", m->parameters ? ", " : "", m->parameters);
  m->parameters++;
  return define(m, shape, printed, op);
}

static int random_size(maker *m) { return (int[]){1, 2, 3, 4, 5, 8, 17, 40, 64, 300, 1100}[pick(m, 11)]; }

static array retyped(array shape, int type) {
  shape.type = type;
  return shape;
}

static const char *make(maker *m, array shape, int depth);
/* A rule returns the op's text, or NULL if it cannot give that shape. */
typedef const char *rule(maker *m, array shape, int depth);

static const char *elementwise(maker *m, array shape, int depth) {
  static const char *const on_pred[] = {"and", "or", "xor"}, *const on_all[] = {"add",      "subtract", "multiply",
                                                                                "maximum",  "minimum",  "divide",
                                                                                "remainder"};
  const int choice = pick(m, 8), other = pick(m, G_N_ELEMENTS(types));
  if (choice == 0) return text(m, "convert(%s)", make(m, retyped(shape, other), depth));
  const array operand = shape.type == PRED && choice > 4 ? retyped(shape, other) : shape;
  const char *a = make(m, operand, depth), *b = make(m, operand, depth);
  if (shape.type == PRED && choice > 4)
    return text(m, "compare(%s, %s), direction=%.2s", a, b, &"EQNELTLEGTGE"[2L * pick(m, 6)]);
  if (choice == 1) return text(m, "select(%s, %s, %s)", make(m, retyped(shape, PRED), depth), a, b);
  if (choice == 2 && shape.type != PRED)
    return text(m, "clamp(%s, %s, %s)", make(m, (array){.type = shape.type}, 0), a, b);
  return text(m, "%s(%s, %s)", shape.type == PRED ? on_pred[pick(m, 3)] : on_all[pick(m, 7)], a, b);
}

static const char *broadcast(maker *m, array shape, int depth) {
  array operand = {.type = shape.type};
  int kept[MAX_RANK] = {0};
  for (int i = 0; i < shape.rank; i++)
    if (pick(m, 3)) kept[operand.rank] = i, operand.dims[operand.rank++] = shape.dims[i];
  return text(m, "broadcast(%s), dimensions={%s}", make(m, operand, depth), list(m, kept, operand.rank));
}

static const char *transpose(maker *m, array shape, int depth) {
  array operand = shape;
  int order[MAX_RANK] = {0};
  shuffle(m, order, shape.rank);
  for (int i = 0; i < shape.rank; i++) operand.dims[order[i]] = shape.dims[i];
  return text(m, "transpose(%s), dimensions={%s}", make(m, operand, depth), list(m, order, shape.rank));
}

static const char *reshape(maker *m, array shape, int depth) {
  array operand = {shape.type, 1 + pick(m, 3), {1, 1, 1, 1}};
  for (int left = elements(shape), factor = 2; left > 1; factor++)
    for (; left % factor == 0; left /= factor) operand.dims[pick(m, operand.rank)] *= factor;
  if (pick(m, 2)) return text(m, "reshape(%s)", make(m, operand, depth));
  const char *copy = text(m, "copy(%s)", make(m, operand, depth));
  return text(m, "bitcast(%s)", define(m, operand, shape_text(m, operand, true), copy));
}

static const char *reverse_or_iota(maker *m, array shape, int depth) {
  if (!shape.rank) return NULL;
  const int along = pick(m, shape.rank);
  return pick(m, 2) || shape.type == PRED ? text(m, "reverse(%s), dimensions={%d}", make(m, shape, depth), along)
                                          : text(m, "iota(), iota_dimension=%d", along);
}

static const char *slice(maker *m, array shape, int depth) {
  array operand = shape;
  const char *ranges = "";
  for (int i = 0; i < shape.rank; i++) {
    const int start = pick(m, 3), stride = 1 + !pick(m, 3), limit = start + (shape.dims[i] - 1) * stride + 1;
    operand.dims[i] = limit + pick(m, 2);
    ranges = text(m, "%s%s[%d:%d:%d]", ranges, i ? "," : "", start, limit, stride);
  }
  return shape.rank && elements(operand) <= MAX_ELEMENTS
             ? text(m, "slice(%s), slice={%s}", make(m, operand, depth), ranges)
             : NULL;
}

static const char *starts(maker *m, int rank) {
  const char *first = rank ? make(m, (array){.type = S32}, 1) : NULL;
  return first ? text(m, ", %s%s", first, starts(m, rank - 1)) : "";
}

static const char *dynamic_slice(maker *m, array shape, int depth) {
  array operand = shape;
  for (int i = 0; i < shape.rank; i++) operand.dims[i] += pick(m, 3);
  if (!shape.rank || elements(operand) > MAX_ELEMENTS) return NULL;
  const char *whole = make(m, operand, depth);
  return text(m, "dynamic-slice(%s%s), dynamic_slice_sizes={%s}", whole, starts(m, shape.rank),
              list(m, shape.dims, shape.rank));
}

/* Half of the updates read the array that they update, at the same place or at another. */
static const char *dynamic_update_slice(maker *m, array shape, int depth) {
  array part = shape;
  for (int i = 0; i < shape.rank; i++) part.dims[i] = pick(m, 2) ? shape.dims[i] : 1 + pick(m, shape.dims[i]);
  if (!shape.rank) return NULL;
  const char *whole = make(m, shape, depth * pick(m, 2)), *at = starts(m, shape.rank), *update = make(m, part, depth);
  if (pick(m, 2)) {
    const char *old = add(m, part,
                          text(m, "dynamic-slice(%s%s), dynamic_slice_sizes={%s}", whole,
                               pick(m, 2) ? at : starts(m, shape.rank), list(m, part.dims, part.rank)));
    update = add(m, part, text(m, "maximum(%s, %s)", old, update));
  }
  return text(m, "dynamic-update-slice(%s, %s%s)", whole, update, at);
}

static const char *concatenate(maker *m, array shape, int depth) {
  if (!shape.rank) return NULL;
  const int along = pick(m, shape.rank);
  const char *parts = NULL;
  for (int left = shape.dims[along], count = 1; left; left -= shape.dims[along], count++) {
    shape.dims[along] = count == 3 ? left : 1 + pick(m, left);
    const char *part = make(m, shape, depth);
    parts = parts ? text(m, "%s, %s", parts, part) : part;
  }
  return text(m, "concatenate(%s), dimensions={%d}", parts, along);
}

static const char *pad(maker *m, array shape, int depth) {
  array operand = shape;
  const char *padding = "";
  for (int i = 0; i < shape.rank; i++) {
    const int pads = pick(m, 2), low = pads * (pick(m, 5) - 2), interior = pads * pick(m, 3);
    operand.dims[i] = MAX(shape.dims[i] / (interior + 1) - pads * pick(m, 3), 2 * pads);
    const int high = shape.dims[i] - low - operand.dims[i] - (operand.dims[i] - 1) * interior;
    padding = text(m, "%s%s%d_%d_%d", padding, i ? "x" : "", low, high, interior);
  }
  if (!shape.rank || elements(operand) > MAX_ELEMENTS) return NULL;
  const char *padded = make(m, operand, depth);
  return text(m, "pad(%s, %s), padding=%s", padded, make(m, (array){.type = shape.type}, 1), padding);
}

static const char *gather(maker *m, array shape, int depth) {
  if (shape.rank != 2) return NULL;
  const int offset = pick(m, 2), picked = pick(m, 2), length = 1 + pick(m, 2);
  array operand = {shape.type, 2, {0}};
  operand.dims[picked] = 1 + pick(m, 6), operand.dims[!picked] = shape.dims[offset] + pick(m, 3);
  const char *from = make(m, operand, depth),
             *indices = make(m, (array){S32 + pick(m, 3), 2, {shape.dims[!offset], length}}, depth);
  return text(m,
              "gather(%s, %s), offset_dims={%d}, collapsed_slice_dims={%d}, start_index_map={%s}, index_vector_dim=1, "
              "slice_sizes={%d,%d}",
              from, indices, offset, picked, list(m, (int[]){picked, !picked}, length), picked ? shape.dims[offset] : 1,
              picked ? 1 : shape.dims[offset]);
}

static const char *reducer(maker *m, int type) {
  const char *op = reducers[type == PRED ? 4 + pick(m, 2) : pick(m, type < FIRST_FLOAT ? 6 : 4)];
  const char *name = text(m, "r%zu", m->module->len), *t = types[type];
  g_string_append_printf(m->module, "%s { a = %s[] parameter(0)  b = %s[] parameter(1)  c = %s[] %s(a, b) }\n", name, t,
                         t, t, op);
  return name;
}

static const char *reduce(maker *m, array shape, int depth) {
  array operand = {.type = shape.type};
  int reduced[MAX_RANK] = {0}, count = 0;
  for (int kept = 0; kept < shape.rank || (!count && operand.rank < MAX_RANK);) {
    const bool reduces = kept == shape.rank || (shape.rank + count < MAX_RANK && !pick(m, 3));
    if (reduces) reduced[count++] = operand.rank;
    operand.dims[operand.rank++] = reduces ? (count == 1 ? random_size(m) : 1 + pick(m, 4)) : shape.dims[kept++];
  }
  if (elements(operand) > 4 * MAX_ELEMENTS) return NULL;
  const char *values = make(m, operand, depth), *initial = make(m, (array){.type = shape.type}, 0);
  return text(m, "reduce(%s, %s), dimensions={%s}, to_apply=%s", values, initial, list(m, reduced, count),
              reducer(m, shape.type));
}

/* The interpreter rounds a sum after each step of a window, so floats take an exact reducer here. */
static const char *reduce_window(maker *m, array shape, int depth) {
  array operand = shape;
  const char *sizes = "", *strides = "", *pads = "";
  for (int i = 0; i < shape.rank; i++) {
    const int size = (int[]){1, 1, 2, 3, 9}[pick(m, 5)], stride = 1 + pick(m, 2), low = pick(m, MIN(size, 2));
    operand.dims[i] = (shape.dims[i] - 1) * stride + size - low;
    sizes = text(m, "%s%s%d", sizes, i ? "x" : "", size), strides = text(m, "%s%s%d", strides, i ? "x" : "", stride);
    pads = text(m, "%s%s%d_0", pads, i ? "x" : "", low);
  }
  if (!shape.rank || shape.rank > 2 || elements(operand) > MAX_ELEMENTS) return NULL;
  const char *values = make(m, operand, depth), *initial = make(m, (array){.type = shape.type}, 0), *name;
  do name = reducer(m, shape.type);
  while (shape.type >= FIRST_FLOAT && g_str_has_suffix(m->module->str, "add(a, b) }\n"));
  return text(m, "reduce-window(%s, %s), window={size=%s stride=%s pad=%s}, to_apply=%s", values, initial, sizes,
              strides, pads, name);
}

/* A nested fusion with two results, one of which is an argmax. */
static const char *nested(maker *m, array shape, int depth) {
  if (shape.rank != 1 || shape.type != S32 || shape.dims[0] > 300) return NULL;
  const array operand = {S32, 2, {shape.dims[0], 1 + pick(m, 9)}};
  const char *values = make(m, operand, depth), *in = shape_text(m, operand, false), *out = shape_text(m, shape, false);
  const char *name = text(m, "n%zu", m->module->len);
  g_string_append_printf(
      m->module,
      "%s_max { a = s32[] parameter(0)  i = s32[] parameter(1)  b = s32[] parameter(2)  k = s32[] parameter(3)\n"
      "  c = pred[] compare(a, b), direction=GE  x = s32[] select(c, a, b)  y = s32[] select(c, i, k)\n"
      "  t = (s32[], s32[]) tuple(x, y) }\n"
      "%s { x = %s parameter(0)  i = %s iota(), iota_dimension=1  z = s32[] constant(-9)\n"
      "  r = (%s, %s) reduce(x, i, z, z), dimensions={1}, to_apply=%s_max }\n",
      name, name, in, in, out, out, name);
  g_string_append_printf(m->body, "  t%s = (%s, %s) fusion(%s), kind=kInput, calls=%s\n", name, out, out, values, name);
  return text(m, "get-tuple-element(t%s), index=%d", name, pick(m, 2));
}

static const char *make(maker *m, array shape, int depth) {
  static rule *const rules[] = {elementwise, elementwise,   elementwise,          broadcast,     transpose, reshape,
                                slice,       dynamic_slice, dynamic_update_slice, concatenate,   pad,       gather,
                                reduce,      reduce,        reverse_or_iota,      reduce_window, nested};
  for (guint i = 0; i < m->values->len; i++) {
    const value *made = &g_array_index(m->values, value, i);
    if (made->shape.type == shape.type && made->shape.rank == shape.rank &&
        !memcmp(made->shape.dims, shape.dims, (size_t)shape.rank * sizeof(int)) && !pick(m, 4))
      return made->name;
  }
  const char *op = NULL;
  while (depth > 0 && !op) op = rules[pick(m, G_N_ELEMENTS(rules))](m, shape, depth - 1);
  return op ? add(m, shape, op) : parameter(m, shape);
}

static array random_shape(maker *m) {
  array shape;
  do shape = (array){pick(m, G_N_ELEMENTS(types)), pick(m, 4), {random_size(m), random_size(m), random_size(m)}};
  while (elements(shape) > MAX_ELEMENTS);
  return shape;
}

char *random_fusion(GRand *random) {
  g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
  g_autoptr(GString) module = g_string_new("HloModule random\n"), body = g_string_new(NULL), entry = g_string_new(NULL),
                     arguments = g_string_new(NULL);
  g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(value));
  maker m = {random, texts, module, body, entry, arguments, values, 0};
  const char *shapes = "", *names = "";
  array shape = random_shape(&m);
  for (int i = 0, count = 1 + pick(&m, 3); i < count; i++) {
    if (pick(&m, 2)) shape = random_shape(&m);
    const char *copy = text(&m, "copy(%s)", make(&m, shape, pick(&m, 5))),
               *printed = shape_text(&m, shape, !pick(&m, 5));
    names = text(&m, "%s%s%s", names, i ? ", " : "", define(&m, shape, printed, copy));
    shapes = text(&m, "%s%s%s", shapes, i ? ", " : "", printed);
  }
  return g_strdup_printf(
      "%sbody {\n%s  ROOT r = (%s) tuple(%s)\n}\nENTRY main {\n%s  ROOT f = (%s) fusion(%s), "
      "kind=kLoop, calls=body\n}\n",
      module->str, body->str, shapes, names, entry->str, shapes, arguments->str);
}
