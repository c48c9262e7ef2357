/* Classifies lines with regular expressions, and blanks those outside the program. */
#include "hlo_json/text/extract_module.h"

#include <string.h>

#define NAME "%?[\\w.\\x80-\\xFF-]++"
#define SHAPED NAME "\\s*+=[\\s(]*+\\w++\\["
#define COMPUTATION_HEAD "\\s*+(ENTRY\\s|FileNames$|" NAME "\\s*+(\\(.*\\)\\s*->.*)?\\{)"

typedef enum pattern { FENCE, LOG, HEADER, COUNTS, LEAF, HEAD, ENTRY, HLO, CLOSES, PATTERNS } pattern;

static const char *const patterns[PATTERNS] = {
    [FENCE] = "^\\s*+(```|~~~)",
    /* A line of glog, Python's logging or NCCL, or any line that begins with the date and time. */
    [LOG] =
        "^([IWEF]\\d{4} \\d\\d:\\d\\d:|\\[?\\d{4}-\\d\\d-\\d\\d[ T]\\d\\d:\\d\\d|(DEBUG|INFO|WARNING|ERROR):|"
        "[\\w.-]++:\\d++:\\d++ \\[\\d++\\] (\\S++ )?NCCL (INFO|WARN|TRACE) )",
    [HEADER] = "^(?!\\s*+/[/*]).*?\\b\\KHloModule +" NAME "\\s*+(,|$|ENTRY\\s)",
    [COUNTS] = "\\b(replica_count|num_partitions|is_scheduled|input_output_alias)=",
    /* Every program has an instruction with no operands. */
    [LEAF] = "[\\]})] ++(parameter\\(|constant\\(|[a-z-]++\\(\\))|\"instructions\"\\s*+:",
    [HEAD] = "^" COMPUTATION_HEAD,
    [ENTRY] = "(^|[\\s}])ENTRY\\s++" NAME "\\s*+[({]",
    /* A log may print a shape too, but without HLO's opcode, indentation or % names. */
    [HLO] = "^(\\s*+(ENTRY\\s|ROOT\\s|HloModule\\s|FileNames$|" NAME "\\s*+(\\(.*\\)\\s*->|\\{\\s*+(ROOT\\s++)?" SHAPED
            "))|"
            "(\\s++|(?=%))" SHAPED "|" SHAPED ".*[\\]})]\\s++[\\w-]++\\()",
    [CLOSES] = "^\\s*+\\}|\\}\\s*+$",
};

/* Whole lines, each of which ends with a newline or with the text. */
typedef struct lines {
  char *start, *end;
} lines;

typedef struct extractor {
  const char *text, *file;
  GRegex *regexes[PATTERNS];
  bool changed;
} extractor;

static char *next_line(char *line) {
  char *end = strchrnul(line, '\n');
  return end + (*end == '\n');
}

/* Where the pattern matches in this line, or NULL. */
static char *match_in(const extractor *extractor, pattern which, char *line) {
  const gssize length = strchrnul(line, '\n') - line;
  if (!length || !g_regex_match_full(extractor->regexes[which], line, length, 0, 0, NULL, NULL)) return NULL;
  g_autoptr(GMatchInfo) match = NULL;
  int offset = 0;
  g_regex_match_full(extractor->regexes[which], line, length, 0, 0, &match, NULL);
  g_match_info_fetch_pos(match, 0, &offset, NULL);
  return line + offset;
}

/* The first line that matches, or the end. */
static char *find(const extractor *extractor, pattern which, lines within) {
  while (within.start < within.end && !match_in(extractor, which, within.start)) within.start = next_line(within.start);
  return within.start;
}

static bool has(const extractor *extractor, pattern which, lines within) {
  return find(extractor, which, within) < within.end;
}

static void blank(extractor *extractor, char *start, const char *end) {
  for (; start < end; start++) {
    extractor->changed |= !g_ascii_isspace(*start);
    if (*start != '\n') *start = ' ';
  }
}

static int line_number(const extractor *extractor, const char *at) {
  int line = 1;
  while (at-- > extractor->text) line += *at == '\n';
  return line;
}

static tutti_error *refuse_second(const extractor *extractor, const char *first, const char *second) {
  return tutti_invalid("%s:%d: expected one program, found a second after that of line %d; keep one", extractor->file,
                       line_number(extractor, second), line_number(extractor, first));
}

/* Code fences split the text into parts, alternately outside and inside. Sets *found to the part that has a program. */
static tutti_error *find_part(const extractor *extractor, lines all, bool inside, lines *found) {
  bool is_inside = false;
  for (lines part = all; part.start < all.end; part.start = next_line(part.end), is_inside = !is_inside) {
    part.end = find(extractor, FENCE, (lines){part.start, all.end});
    if (is_inside != inside || !has(extractor, LEAF, part)) continue;
    if (found->start) return refuse_second(extractor, found->start, part.start);
    *found = part;
  }
  return NULL;
}

/* A log may just mention a module, so a header counts only if instructions follow it. */
static tutti_error *find_header(const extractor *extractor, lines part, char **out_line) {
  *out_line = NULL;
  for (char *line = find(extractor, HEADER, part), *next; line < part.end; line = next) {
    next = find(extractor, HEADER, (lines){next_line(line), part.end});
    if (!has(extractor, LEAF, (lines){line, next})) continue;
    if (*out_line) return refuse_second(extractor, *out_line, line);
    *out_line = line;
  }
  return NULL;
}

/* Returns the end of `prefix` in the line, or NULL. It ignores digits, since times and thread ids vary. */
static const char *after_prefix(const char *line, const char *prefix) {
  for (;; line++, prefix++) {
    prefix += strspn(prefix, G_CSET_DIGITS " \t");
    if (!*prefix) return line;
    line += strspn(line, G_CSET_DIGITS " \t");
    if (*line != *prefix) return NULL;
  }
}

/* XLA's logger and MPI launchers repeat the header's prefix on each line. */
static void blank_prefixes(extractor *extractor, lines module) {
  const char *header = match_in(extractor, HEADER, module.start);
  g_autofree char *prefix = g_strstrip(g_strndup(module.start, (gsize)(header - module.start)));
  char *bracket = strchr(prefix, ']'); /* A logger's prefix ends here. The rest may be only on this line. */
  if (bracket && !after_prefix(next_line(module.start), prefix)) bracket[1] = '\0';
  const bool ends_in_number = *prefix && g_ascii_isdigit(prefix[strlen(prefix) - 1]);
  blank(extractor, module.start, header);
  for (char *line = next_line(module.start); *prefix && line < module.end; line = next_line(line)) {
    const char *end = after_prefix(line, prefix);
    if (end && ends_in_number) end += strspn(end, " \t"), end += strspn(end, G_CSET_DIGITS);
    if (end) blank(extractor, line, end);
  }
}

/* Without a header, blanks the text before the first computation, unless it contains parts of a module. */
static void blank_leading_text(extractor *extractor, lines part) {
  const lines lead = {part.start, find(extractor, HEAD, part)};
  if (lead.end < part.end && !has(extractor, LEAF, lead) && !has(extractor, COUNTS, lead))
    blank(extractor, lead.start, lead.end);
}

/* How many more braces the rest of the line opens than it closes, outside strings and comments. */
static int braces_opened(const char *at) {
  int count = 0;
  for (bool is_quoted = false; *at && *at != '\n' && (is_quoted || strncmp(at, "//", 2) != 0); at++) {
    is_quoted ^= *at == '"';
    if (!is_quoted) count += (*at == '{') - (*at == '}');
    if (is_quoted && *at == '\\' && (at[1] == '"' || at[1] == '\\')) at++;
  }
  return count;
}

/* Whether the text after a module may be a damaged part of it: a truncated computation, or an unmatched closing brace
 * after a possible instruction. */
static bool may_be_module_fragment(const extractor *extractor, lines tail) {
  bool has_assignment = false, is_in_computation = false;
  for (int depth = 0; tail.start < tail.end; tail.start = next_line(tail.start)) {
    has_assignment |= tail.start[strcspn(tail.start, "=\n")] == '=';
    is_in_computation |= match_in(extractor, HEAD, tail.start) != NULL;
    depth += braces_opened(tail.start);
    if (depth < 0 && has_assignment) return true;
    depth = MAX(depth, 0);
    is_in_computation &= depth > 0;
  }
  return is_in_computation;
}

/* The module ends where the braces close after the last line that is surely HLO. Without ENTRY nothing is blanked,
 * since the trailing text might be a truncated entry. */
static void blank_trailing_text(extractor *extractor, lines part) {
  char *line = find(extractor, ENTRY, part), *last = line;
  if (line == part.end) return;
  for (char *next = line; (next = find(extractor, HLO, (lines){next_line(next), part.end})) < part.end;) last = next;
  int depth = braces_opened(strstr(match_in(extractor, ENTRY, line), "ENTRY"));
  while (line < last || depth > 0 || !match_in(extractor, CLOSES, line)) {
    line = next_line(line);
    if (line >= part.end) return;
    depth += braces_opened(line);
  }
  const lines tail = {next_line(line), part.end};
  if (!may_be_module_fragment(extractor, tail)) blank(extractor, tail.start, tail.end);
}

static tutti_error *blank_all_but_program(extractor *extractor, lines all) {
  lines part = {0};
  char *header;
  TUTTI_TRY(find_part(extractor, all, true, &part));
  if (!part.start) TUTTI_TRY(find_part(extractor, all, false, &part));
  if (!part.start) return NULL;
  blank(extractor, all.start, part.start);
  blank(extractor, part.end, all.end);
  TUTTI_TRY(find_header(extractor, part, &header));
  if (header) {
    blank(extractor, part.start, header);
    blank_prefixes(extractor, (lines){header, part.end});
  }
  for (char *line = part.start; (line = find(extractor, LOG, (lines){line, part.end})) < part.end;)
    blank(extractor, line, next_line(line));
  if (!header) blank_leading_text(extractor, part);
  blank_trailing_text(extractor, part);
  extractor->changed &= has(extractor, LEAF, part); /* If no program is left, the first error is more useful. */
  return NULL;
}

tutti_error *tutti_extract_module(char *text, const char *file, bool *out_changed) {
  *out_changed = false;
  if (!strstr(text, "parameter(") && !strstr(text, "constant(") && !strstr(text, "()") && !strstr(text, "instructions"))
    return NULL; /* LEAF cannot match, so a large file need not be searched line by line. */
  extractor extractor = {.text = text, .file = file};
  for (pattern each = 0; each < PATTERNS; each++)
    extractor.regexes[each] = g_regex_new(patterns[each], G_REGEX_RAW, 0, NULL);
  tutti_error *error = blank_all_but_program(&extractor, (lines){text, text + strlen(text)});
  for (pattern each = 0; each < PATTERNS; each++) g_regex_unref(extractor.regexes[each]);
  *out_changed = extractor.changed;
  return error;
}
