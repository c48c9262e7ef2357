/* Name lookup: exact, ignoring case and separators, or by edit distance. */
#include "base/names.h"

#include <string.h>

enum { MAX_COMPARED_LENGTH = 63, MAX_LISTED = 16 };

int tutti_name_index(const char *const *names, const char *word) {
  for (int i = 0; names[i]; i++)
    if (*names[i] == *word && strcmp(names[i], word) == 0) return i;
  return -1;
}

static bool separates_words(char character) { return character == '-' || character == '_' || character == ' '; }

static bool is_spelling_of(const char *word, const char *name) {
  for (;; word++, name++) {
    while (separates_words(*word)) word++;
    while (separates_words(*name)) name++;
    if (g_ascii_tolower(*word) != g_ascii_tolower(*name)) return false;
    if (!*word) return true;
  }
}

int tutti_spelling_index(const char *const *names, const char *word) {
  int index = tutti_name_index(names, word);
  for (int i = 0; index < 0 && names[i]; i++)
    if (is_spelling_of(word, names[i])) index = i;
  return index;
}

static bool is_same_character(char a, char b) {
  return g_ascii_tolower(a) == g_ascii_tolower(b) || (!g_ascii_isalnum(a) && !g_ascii_isalnum(b));
}

/* Levenshtein distance. It ignores case, and treats all punctuation as equal. */
static int edit_distance(const char *a, const char *b) {
  const int length = (int)strnlen(b, MAX_COMPARED_LENGTH);
  int row[MAX_COMPARED_LENGTH + 1];
  for (int j = 0; j <= length; j++) row[j] = j;
  for (int i = 0; a[i] && i < MAX_COMPARED_LENGTH; i++) {
    int diagonal = row[0]++;
    for (int j = 1; j <= length; j++) {
      const int replace = diagonal + !is_same_character(a[i], b[j - 1]);
      diagonal = row[j];
      row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
    }
  }
  return row[length];
}

const char *tutti_nearest_name(const char *const *names, const char *word) {
  const size_t length = strlen(word);
  int min = length < 4 ? 2 : length < 12 ? 3 : 4;
  const char *nearest = NULL;
  for (; *names; names++) {
    const int distance = edit_distance(word, *names);
    if (distance >= min) continue;
    min = distance;
    nearest = *names;
  }
  return nearest;
}

tutti_error *tutti_unknown_name(const char *what, const char *const *names, const char *word) {
  const char *nearest = tutti_nearest_name(names, word);
  if (nearest) return tutti_invalid("unknown %s \"%.80s\"; did you mean \"%s\"?", what, word, nearest);
  const guint count = g_strv_length((char **)names);
  if (count == 0 || count > MAX_LISTED) return tutti_invalid("unknown %s \"%.80s\"", what, word);
  g_autofree char *all = g_strjoinv(", ", (char **)names);
  return tutti_invalid("unknown %s \"%.80s\"; expected %s%s", what, word, count > 1 ? "one of " : "", all);
}

tutti_error *tutti_find_name(const char *what, const char *const *names, const char *word, int *out_index) {
  *out_index = tutti_name_index(names, word);
  return *out_index < 0 ? tutti_unknown_name(what, names, word) : NULL;
}

tutti_error *tutti_find_spelling(const char *what, const char *const *names, const char *word, int *out_index) {
  *out_index = tutti_spelling_index(names, word);
  return *out_index < 0 ? tutti_unknown_name(what, names, word) : NULL;
}
