#include "base/names.h"

#include <string.h>

enum { LONGEST_COMPARED = 63, MOST_LISTED = 16 };

int tutti_name_index(const char *const *names, const char *word) {
  for (int i = 0; names[i]; i++)
    if (*names[i] == *word && strcmp(names[i], word) == 0) return i;
  return -1;
}

static bool separates_words(char character) { return character == '-' || character == '_' || character == ' '; }

static bool spells(const char *word, const char *name) {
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
    if (spells(word, names[i])) index = i;
  return index;
}

static bool alike(char a, char b) {
  return g_ascii_tolower(a) == g_ascii_tolower(b) || (!g_ascii_isalnum(a) && !g_ascii_isalnum(b));
}

/* Levenshtein's, blind to case and to the kind of punctuation. */
static int edit_distance(const char *a, const char *b) {
  const int length = (int)strnlen(b, LONGEST_COMPARED);
  int row[LONGEST_COMPARED + 1];
  for (int j = 0; j <= length; j++) row[j] = j;
  for (int i = 0; a[i] && i < LONGEST_COMPARED; i++) {
    int diagonal = row[0]++;
    for (int j = 1; j <= length; j++) {
      const int replace = diagonal + !alike(a[i], b[j - 1]);
      diagonal = row[j];
      row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
    }
  }
  return row[length];
}

const char *tutti_nearest_name(const char *const *names, const char *word) {
  const size_t length = strlen(word);
  int least = length < 4 ? 2 : length < 12 ? 3 : 4;
  const char *nearest = NULL;
  for (; *names; names++) {
    const int distance = edit_distance(word, *names);
    if (distance >= least) continue;
    least = distance;
    nearest = *names;
  }
  return nearest;
}

tutti_error *tutti_unknown_name(const char *what, const char *const *names, const char *word) {
  const char *nearest = tutti_nearest_name(names, word);
  if (nearest) return tutti_invalid("unknown %s \"%.80s\"; did you mean \"%s\"?", what, word, nearest);
  const guint count = g_strv_length((char **)names);
  if (count == 0 || count > MOST_LISTED) return tutti_invalid("unknown %s \"%.80s\"", what, word);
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
