#include "tools/common/npy.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof magic - 1, HEADER_ALIGNMENT = 64 };

/* NumPy's letter for the type, or V for one that it does not have. */
static char kind_of(tutti_type type) {
  const char *name = tutti_type_name(type);
  if (type == TUTTI_PRED) return 'b';
  if (type >= TUTTI_S8 && type <= TUTTI_U64) return name[0] == 's' ? 'i' : 'u';
  if (type == TUTTI_F16 || type == TUTTI_F32 || type == TUTTI_F64 || type == TUTTI_C64 || type == TUTTI_C128)
    return name[0];
  return 'V';
}

static char *descr_of(tutti_type type) {
  const int size = tutti_type_size(type);
  return g_strdup_printf("%c%c%d", size == 1 || kind_of(type) == 'V' ? '|' : '<', kind_of(type), size);
}

/* A type that NumPy lacks may also come as unsigned integers of its bits, and ml_dtypes writes f8e5m2 as f1. */
static bool descr_fits(const char *descr, tutti_type type) {
  const int size = tutti_type_size(type);
  g_autofree char *digits = g_strdup_printf("%d", size);
  if (!descr[0] || !descr[1] || strcmp(descr + 2, digits) != 0 || !strchr("<>|=", descr[0])) return false;
  return descr[1] == kind_of(type) ||
         (kind_of(type) == 'V' && (descr[1] == 'u' || (descr[1] == 'f' && type == TUTTI_F8E5M2)));
}

/* ml_dtypes saves f8e5m2 as <f1 and its other types of one byte as <V1. NumPy's own raw items are |V1. */
static const char *other_narrow_type(const char *descr, tutti_type type) {
  if (type == TUTTI_F8E5M2) return g_str_equal(descr, "<V1") ? "its other 8-bit types" : NULL;
  return g_str_equal(descr, "<f1") ? "float8_e5m2" : NULL;
}

/* Pages that were read would otherwise stay resident, beside the devices' copy of them. */
static void release_pages(const npy_file *file) {
  madvise(g_mapped_file_get_contents(file->mapping), g_mapped_file_get_length(file->mapping), MADV_DONTNEED);
}

/* A type of fewer than 8 bits leaves the others 0, or repeats its sign in them. */
static cli_status check_spare_bits(const char *path, const npy_file *file) {
  const char *name = tutti_type_name(file->info.type);
  const int bits = (int)g_ascii_strtoll(name + 1, NULL, 10);
  for (int64_t i = 0; bits > 0 && bits < 8 && i < file->info.bytes * file->devices; i++) {
    if (i % (1 << 22) == 0) release_pages(file);
    const unsigned byte = (guint8)file->data[i];
    if (byte >> bits && !(name[0] == 's' && byte >> (bits - 1) == 0xFFU >> (bits - 1)))
      return cli_fail(CLI_BAD_INPUT,
                      "%s: expected %s, of %d bits, found 0x%02X at element %" PRId64 ", so the file has a wider type",
                      path, name, bits, byte, i);
  }
  return CLI_OK;
}

/* "(8, 4)" or "(8,)". */
static char *shape_of(tutti_array_info info, int devices) {
  GString *text = g_string_new(NULL);
  g_string_printf(text, "(%d%s", devices, info.rank ? "" : ",");
  for (int i = 0; i < info.rank; i++) g_string_append_printf(text, ", %" PRId64, info.dims[i]);
  return g_string_free(g_string_append_c(text, ')'), FALSE);
}

static bool same_numbers(const char *a, const char *b) {
  for (;;) {
    a += strcspn(a, G_CSET_DIGITS);
    b += strcspn(b, G_CSET_DIGITS);
    if (!*a || !*b) return *a == *b;
    if (g_ascii_strtoull(a, (char **)&a, 10) != g_ascii_strtoull(b, (char **)&b, 10)) return false;
  }
}

/* The header is a Python dictionary. Gives the pattern's one group, or NULL. */
static char *field_of(const char *header, const char *key, const char *pattern) {
  g_autofree char *whole = g_strdup_printf("['\"]%s['\"]\\s*:\\s*%s", key, pattern);
  g_autoptr(GRegex) regex = g_regex_new(whole, G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  return g_regex_match(regex, header, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static cli_status check_header(const char *path, const char *header, npy_file *file) {
  g_autofree char *descr = field_of(header, "descr", "['\"]([^'\"]*)"),
                  *order = field_of(header, "fortran_order", "(True|False)");
  g_autofree char *shape = field_of(header, "shape", "(\\([0-9L, ]*\\))");
  if (!descr || !order || !shape)
    return cli_fail(CLI_BAD_INPUT, "%s: expected the .npy header of a plain array, found %.80s", path, header);
  g_autofree char *wanted_descr = descr_of(file->info.type), *wanted_shape = shape_of(file->info, file->devices);
  g_autofree char *array = cli_array_text(file->info);
  const char *other = other_narrow_type(descr, file->info.type);
  if (other)
    return cli_fail(CLI_BAD_INPUT,
                    "%s: expected %s, found the dtype %s, which ml_dtypes writes for %s; convert the "
                    "array, or save its .view(numpy.uint8) if its type is right",
                    path, array, descr, other);
  if (!descr_fits(descr, file->info.type))
    return cli_fail(CLI_BAD_INPUT, "%s: expected the dtype %s for %s, found %.20s", path, wanted_descr, array, descr);
  if (!same_numbers(shape, wanted_shape))
    return cli_fail(CLI_BAD_INPUT, "%s: expected the shape %s, which is %s for each of %d devices, found %.200s", path,
                    wanted_shape, array, file->devices, shape);
  file->is_fortran_order = order[0] == 'T';
  file->is_big_endian = descr[0] == '>';
  return CLI_OK;
}

cli_status npy_open(const char *path, tutti_array_info info, int devices, npy_file *file) {
  *file = (npy_file){.info = info, .devices = devices};
  if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
    return cli_fail(CLI_BAD_INPUT, "%s: expected a regular file, found a folder, a pipe or a device", path);
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  g_autofree char *array = cli_array_text(info);
  if (descriptor < 0)
    return cli_fail(CLI_BAD_INPUT, "%s: %s; expected %s for each of %d devices", path, cli_strerror(errno), array,
                    devices);
  file->mapping = g_mapped_file_new_from_fd(descriptor, FALSE, NULL);
  close(descriptor);
  const size_t size = file->mapping ? g_mapped_file_get_length(file->mapping) : 0;
  const guint8 *bytes = size > MAGIC_BYTES + 6 ? (guint8 *)g_mapped_file_get_contents(file->mapping) : NULL;
  if (!bytes || memcmp(bytes, magic, MAGIC_BYTES) != 0)
    return cli_fail(CLI_BAD_INPUT, "%s: expected a .npy file of version 1 to 3, as numpy.save writes, found %s", path,
                    !bytes                        ? "next to nothing"
                    : memcmp(bytes, "PK", 2) == 0 ? "an archive, as numpy.savez writes"
                                                  : "other data");
  if (bytes[MAGIC_BYTES] < 1 || bytes[MAGIC_BYTES] > 3)
    return cli_fail(CLI_BAD_INPUT, "%s: expected a .npy file of version 1 to 3, found version %d", path,
                    bytes[MAGIC_BYTES]);
  const size_t length_bytes = bytes[MAGIC_BYTES] == 1 ? 2 : 4, start = MAGIC_BYTES + 2 + length_bytes;
  guint32 length = 0;
  memcpy(&length, bytes + MAGIC_BYTES + 2, length_bytes);
  if (length > size - start) return cli_fail(CLI_BAD_INPUT, "%s: the file is cut off inside its header", path);
  g_autofree char *header = g_strndup((const char *)bytes + start, length);
  CLI_TRY(check_header(path, g_strstrip(header), file));
  file->data = (const char *)bytes + start + length;
  if (size - start - length == (size_t)info.bytes * (size_t)devices) return check_spare_bits(path, file);
  return cli_fail(CLI_BAD_INPUT, "%s: expected %zu bytes of data, found %zu", path,
                  (size_t)info.bytes * (size_t)devices, size - start - length);
}

static void gather_fortran_order(const npy_file *file, int device, int64_t first, int64_t count, char *data) {
  const tutti_array_info info = file->info;
  const int64_t size = tutti_type_size(info.type);
  for (int64_t i = 0; i < count; i++) {
    int64_t reversed = 0, rest = first + i;
    for (int axis = info.rank - 1; axis >= 0; rest /= info.dims[axis--])
      reversed = reversed * info.dims[axis] + rest % info.dims[axis];
    memcpy(data + i * size, file->data + (reversed * file->devices + device) * size, (size_t)size);
  }
}

static void swap_bytes(char *data, int64_t bytes, int64_t word_bytes) {
  for (char *word = data; word < data + bytes; word += word_bytes)
    for (char *low = word, *high = word + word_bytes - 1; low < high; low++, high--) {
      const char kept = *low;
      *low = *high;
      *high = kept;
    }
}

void npy_read(const npy_file *file, int device, int64_t first, int64_t count, char *data) {
  const int64_t size = tutti_type_size(file->info.type);
  if (file->is_fortran_order) {
    gather_fortran_order(file, device, first, count, data); /* Later pieces need the same pages. */
  } else {
    memcpy(data, file->data + device * file->info.bytes + first * size, (size_t)(count * size));
    release_pages(file);
  }
  if (file->is_big_endian) swap_bytes(data, count * size, kind_of(file->info.type) == 'c' ? size / 2 : size);
}

void npy_close(npy_file *file) { g_clear_pointer(&file->mapping, g_mapped_file_unref); }

GString *npy_header(tutti_array_info info, int devices) {
  g_autofree char *descr = descr_of(info.type), *shape = shape_of(info, devices);
  GString *header = g_string_append_len(g_string_new(magic), "\x01\x00\x00\x00", 4);
  const size_t start = header->len;
  g_string_append_printf(header, "{'descr': '%s', 'fortran_order': False, 'shape': %s, }", descr, shape);
  while ((header->len + 1) % HEADER_ALIGNMENT) g_string_append_c(header, ' ');
  g_string_append_c(header, '\n');
  const guint16 length = (guint16)(header->len - start);
  memcpy(header->str + start - sizeof length, &length, sizeof length);
  return header;
}
