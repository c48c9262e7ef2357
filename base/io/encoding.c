/* Decodes input files to UTF-8, and normalizes pasted text. */
#include "base/io/encoding.h"

#include <string.h>

#include "base/io/gzip.h"
#include "base/limits.h"

static bool starts_with(const tutti_decoded *decoded, const char *start, size_t length) {
  return decoded->size >= length && memcmp(decoded->text, start, length) == 0;
}

static void replace(tutti_decoded *decoded, char *text, size_t size) {
  g_free(decoded->owned);
  *decoded = (tutti_decoded){text, size, text};
}

static tutti_error *unzip(tutti_decoded *decoded) {
  char *text;
  size_t size;
  TUTTI_TRY(tutti_gunzip(decoded->text, decoded->size, TUTTI_MAX_PROGRAM_BYTES, &text, &size));
  replace(decoded, text, size);
  return NULL;
}

static tutti_error *convert_from(tutti_decoded *decoded, const char *encoding) {
  gsize read = 0, written;
  char *text = g_convert(decoded->text, (gssize)decoded->size, "UTF-8", encoding, &read, &written, NULL);
  if (text && read == decoded->size) return replace(decoded, text, written), NULL;
  g_free(text);
  return tutti_invalid("it begins as %s, but is damaged or cut off at offset %zu", encoding, read);
}

static tutti_error *apply_byte_order_mark(tutti_decoded *decoded) {
  if (starts_with(decoded, "\xFF\xFE\0\0", 4) || starts_with(decoded, "\0\0\xFE\xFF", 4))
    TUTTI_TRY(convert_from(decoded, "UTF-32"));
  else if (starts_with(decoded, "\xFF\xFE", 2) || starts_with(decoded, "\xFE\xFF", 2))
    TUTTI_TRY(convert_from(decoded, "UTF-16"));
  for (; starts_with(decoded, "\xEF\xBB\xBF", 3); decoded->size -= 3) decoded->text += 3;
  return NULL;
}

/* Removes a Markdown code fence around the whole text. Its first line is blanked, so that line numbers do not change.
 */
static void strip_code_fence(tutti_decoded *decoded) {
  const char *opener = decoded->text, *end = decoded->text + decoded->size;
  while (opener < end && g_ascii_isspace(*opener)) opener++;
  if (end - opener < 3 || (memcmp(opener, "```", 3) != 0 && memcmp(opener, "~~~", 3) != 0)) return;
  const char *body = memchr(opener, '\n', (size_t)(end - opener));
  const char *closer = body ? memmem(body, (size_t)(end - body), opener, 3) : NULL;
  if (!closer) return;
  for (const char *at = closer; at < end; at++)
    if (*at != *opener && !g_ascii_isspace(*at)) return;
  const size_t size = (size_t)(closer - decoded->text);
  char *text = g_memdup2(decoded->text, size);
  memset(text + (opener - decoded->text), ' ', (size_t)(body - opener));
  replace(decoded, text, size);
}

tutti_error *tutti_decode(const char *bytes, size_t size, const char *file, tutti_decoded *out_decoded) {
  *out_decoded = (tutti_decoded){size ? bytes : "", size, NULL};
  if (tutti_is_gzip(bytes, size)) TUTTI_TRY(tutti_within(unzip(out_decoded), file));
  TUTTI_TRY(tutti_within(apply_byte_order_mark(out_decoded), file));
  strip_code_fence(out_decoded);
  return NULL;
}

/* Returns how many bytes at `at` to replace. *out_replacement is NUL if they are to be deleted. */
static size_t length_to_replace(const char *at, char *out_replacement) {
  static const struct {
    const char *bytes;
    char replacement;
  } forms[] = {{"\r\r\n", '\n'},      {"\r\n", '\n'},         {"\r", '\n'},          {"\xC2\xA0", ' '},
               {"\xE2\x80\xAF", ' '}, {"\xE2\x80\x8B", '\0'}, {"\xEF\xBB\xBF", '\0'}};
  for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
    if (strncmp(at, forms[i].bytes, strlen(forms[i].bytes)) == 0)
      return *out_replacement = forms[i].replacement, strlen(forms[i].bytes);
  *out_replacement = '\0';
  if (at[0] != '\x1B' || at[1] != '[') return 0;
  const size_t length = 2 + strspn(at + 2, G_CSET_DIGITS ";");
  return g_ascii_isalpha(at[length]) ? length + 1 : 0;
}

void tutti_normalize_text(char *text) {
  char *to = text;
  for (const char *from = text; *from;) {
    char replacement;
    const size_t replaced = length_to_replace(from, &replacement);
    const size_t length = replaced ? replaced : 1 + strcspn(from + 1, "\r\x1B\xC2\xE2\xEF");
    if (replacement) *to++ = replacement;
    if (!replaced && to != from) memmove(to, from, length);
    if (!replaced) to += length;
    from += length;
  }
  *to = '\0';
}
