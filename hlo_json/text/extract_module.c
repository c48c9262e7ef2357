#include "hlo_json/text/extract_module.h"

#include <string.h>

#define NAME "%?[\\w.\\x80-\\xFF-]++"
#define SHAPED NAME "\\s*+=[\\s(]*+\\w++\\["
#define COMPUTATION_HEAD "\\s*+(ENTRY\\s|FileNames$|" NAME "\\s*+(\\(.*\\)\\s*->.*)?\\{)"

typedef enum pattern { FENCE, LOG, HEADER, COUNTS, LEAF, HEAD, ENTRY, HLO, CLOSES, PATTERNS } pattern;

static const char *const patterns[PATTERNS] = {
    [FENCE] = "^\\s*+(```|~~~)",
    /* Of glog, of Python's logging, of NCCL, or of anything else that begins with the date and time. */
    [LOG] =
        "^([IWEF]\\d{4} \\d\\d:\\d\\d:|\\[?\\d{4}-\\d\\d-\\d\\d[ T]\\d\\d:\\d\\d|(DEBUG|INFO|WARNING|ERROR):|"
        "[\\w.-]++:\\d++:\\d++ \\[\\d++\\] (\\S++ )?NCCL (INFO|WARN|TRACE) )",
    [HEADER] = "^(?!\\s*+/[/*]).*?\\b\\KHloModule +" NAME "\\s*+(,|$|ENTRY\\s)",
    [COUNTS] = "\\b(replica_count|num_partitions|is_scheduled|input_output_alias)=",
    /* Every program has an instruction with no operands. */
    [LEAF] = "[\\]})] ++(parameter\\(|constant\\(|[a-z-]++\\(\\))|\"instructions\"\\s*+:",
    [HEAD] = "^" COMPUTATION_HEAD,
    [ENTRY] = "(^|[\\s}])ENTRY\\s++" NAME "\\s*+[({]",
    /* A log may print a shape too, but not with an opcode after it, nor indented or named as HLO is. */
    [HLO] = "^(\\s*+(ENTRY\\s|ROOT\\s|HloModule\\s|FileNames$|" NAME "\\s*+(\\(.*\\)\\s*->|\\{\\s*+(ROOT\\s++)?" SHAPED
            "))|"
            "(\\s++|(?=%))" SHAPED "|" SHAPED ".*[\\]})]\\s++[\\w-]++\\()",
    [CLOSES] = "^\\s*+\\}|\\}\\s*+$",
};

/* Whole lines, each of which ends with a newline or with the text. */
typedef struct lines {
  char *start, *end;
} lines;

typedef struct paste {
  const char *text, *file;
  GRegex *regexes[PATTERNS];
  bool changed;
} paste;

static char *next_line(char *line) {
  char *end = strchrnul(line, '\n');
  return end + (*end == '\n');
}

/* Where the pattern matches in this line, or NULL. */
static char *match_in(const paste *paste, pattern which, char *line) {
  const gssize length = strchrnul(line, '\n') - line;
  if (!length || !g_regex_match_full(paste->regexes[which], line, length, 0, 0, NULL, NULL)) return NULL;
  g_autoptr(GMatchInfo) match = NULL;
  int offset = 0;
  g_regex_match_full(paste->regexes[which], line, length, 0, 0, &match, NULL);
  g_match_info_fetch_pos(match, 0, &offset, NULL);
  return line + offset;
}

/* The first line that matches, or the end. */
static char *find(const paste *paste, pattern which, lines within) {
  while (within.start < within.end && !match_in(paste, which, within.start)) within.start = next_line(within.start);
  return within.start;
}

static bool has(const paste *paste, pattern which, lines within) { return find(paste, which, within) < within.end; }

static void blank(paste *paste, char *start, const char *end) {
  for (; start < end; start++) {
    paste->changed |= !g_ascii_isspace(*start);
    if (*start != '\n') *start = ' ';
  }
}

static int line_number(const paste *paste, const char *at) {
  int line = 1;
  while (at-- > paste->text) line += *at == '\n';
  return line;
}

static tutti_error *refuse_second(const paste *paste, const char *first, const char *second) {
  return tutti_invalid("%s:%d: expected one program, found a second after that of line %d; keep one", paste->file,
                       line_number(paste, second), line_number(paste, first));
}

/* Fences cut the text into parts that are inside and outside by turns. *found gets the one that has a program. */
static tutti_error *find_part(const paste *paste, lines all, bool inside, lines *found) {
  bool is_inside = false;
  for (lines part = all; part.start < all.end; part.start = next_line(part.end), is_inside = !is_inside) {
    part.end = find(paste, FENCE, (lines){part.start, all.end});
    if (is_inside != inside || !has(paste, LEAF, part)) continue;
    if (found->start) return refuse_second(paste, found->start, part.start);
    *found = part;
  }
  return NULL;
}

/* A log may mention a module in passing, so a header counts only if instructions follow it. */
static tutti_error *find_header(const paste *paste, lines part, char **out_line) {
  *out_line = NULL;
  for (char *line = find(paste, HEADER, part), *next; line < part.end; line = next) {
    next = find(paste, HEADER, (lines){next_line(line), part.end});
    if (!has(paste, LEAF, (lines){line, next})) continue;
    if (*out_line) return refuse_second(paste, *out_line, line);
    *out_line = line;
  }
  return NULL;
}

/* Where a label like this one ends in the line, or NULL. Times and thread ids differ from line to line. */
static const char *after_label(const char *line, const char *label) {
  for (;; line++, label++) {
    label += strspn(label, G_CSET_DIGITS " \t");
    if (!*label) return line;
    line += strspn(line, G_CSET_DIGITS " \t");
    if (*line != *label) return NULL;
  }
}

/* XLA's logger and MPI's launchers repeat what they put before the header on each line. */
static void blank_labels(paste *paste, lines module) {
  const char *header = match_in(paste, HEADER, module.start);
  g_autofree char *label = g_strstrip(g_strndup(module.start, (gsize)(header - module.start)));
  char *bracket = strchr(label, ']'); /* A logger's own label ends there, and the rest may be this line's alone. */
  if (bracket && !after_label(next_line(module.start), label)) bracket[1] = '\0';
  const bool ends_in_number = *label && g_ascii_isdigit(label[strlen(label) - 1]);
  blank(paste, module.start, header);
  for (char *line = next_line(module.start); *label && line < module.end; line = next_line(line)) {
    const char *end = after_label(line, label);
    if (end && ends_in_number) end += strspn(end, " \t"), end += strspn(end, G_CSET_DIGITS);
    if (end) blank(paste, line, end);
  }
}

/* With no header to go by, what comes before the first computation must hold nothing of a module. */
static void blank_lead(paste *paste, lines part) {
  const lines lead = {part.start, find(paste, HEAD, part)};
  if (lead.end < part.end && !has(paste, LEAF, lead) && !has(paste, COUNTS, lead)) blank(paste, lead.start, lead.end);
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

/* Whether what follows a module may be its remains: a computation that is cut off, or a brace that closes nothing
 * after what could be a damaged instruction. */
static bool may_be_remains(const paste *paste, lines tail) {
  bool has_assignment = false, is_in_computation = false;
  for (int depth = 0; tail.start < tail.end; tail.start = next_line(tail.start)) {
    has_assignment |= tail.start[strcspn(tail.start, "=\n")] == '=';
    is_in_computation |= match_in(paste, HEAD, tail.start) != NULL;
    depth += braces_opened(tail.start);
    if (depth < 0 && has_assignment) return true;
    depth = MAX(depth, 0);
    is_in_computation &= depth > 0;
  }
  return is_in_computation;
}

/* With no ENTRY the last computation is the entry, and what follows it might be the remains of another. Otherwise the
 * module ends where the braces close after the last line that is surely HLO. */
static void blank_tail(paste *paste, lines part) {
  char *line = find(paste, ENTRY, part), *last = line;
  if (line == part.end) return;
  for (char *next = line; (next = find(paste, HLO, (lines){next_line(next), part.end})) < part.end;) last = next;
  int depth = braces_opened(strstr(match_in(paste, ENTRY, line), "ENTRY"));
  while (line < last || depth > 0 || !match_in(paste, CLOSES, line)) {
    line = next_line(line);
    if (line >= part.end) return;
    depth += braces_opened(line);
  }
  const lines tail = {next_line(line), part.end};
  if (!may_be_remains(paste, tail)) blank(paste, tail.start, tail.end);
}

static tutti_error *blank_all_but_program(paste *paste, lines all) {
  lines part = {0};
  char *header;
  TUTTI_TRY(find_part(paste, all, true, &part));
  if (!part.start) TUTTI_TRY(find_part(paste, all, false, &part));
  if (!part.start) return NULL;
  blank(paste, all.start, part.start);
  blank(paste, part.end, all.end);
  TUTTI_TRY(find_header(paste, part, &header));
  if (header) {
    blank(paste, part.start, header);
    blank_labels(paste, (lines){header, part.end});
  }
  for (char *line = part.start; (line = find(paste, LOG, (lines){line, part.end})) < part.end;)
    blank(paste, line, next_line(line));
  if (!header) blank_lead(paste, part);
  blank_tail(paste, part);
  paste->changed &= has(paste, LEAF, part); /* If nothing is left, the first error says more. */
  return NULL;
}

tutti_error *tutti_blank_surroundings(char *text, const char *file, bool *out_changed) {
  *out_changed = false;
  if (!strstr(text, "parameter(") && !strstr(text, "constant(") && !strstr(text, "()") && !strstr(text, "instructions"))
    return NULL; /* No LEAF, and so no need to try a large file line by line. */
  paste paste = {.text = text, .file = file};
  for (pattern each = 0; each < PATTERNS; each++)
    paste.regexes[each] = g_regex_new(patterns[each], G_REGEX_RAW, 0, NULL);
  tutti_error *error = blank_all_but_program(&paste, (lines){text, text + strlen(text)});
  for (pattern each = 0; each < PATTERNS; each++) g_regex_unref(paste.regexes[each]);
  *out_changed = paste.changed;
  return error;
}
