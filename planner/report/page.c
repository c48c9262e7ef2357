/* HTML escaping, and the report's style sheet. */
#include "planner/report/page.h"

void tutti_put(const tutti_page *page, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
  va_end(arguments);
  g_autofree char *valid = g_utf8_make_valid(markup, -1);
  for (const char *at = valid; *at; at = g_utf8_next_char(at)) { /* The page may be printed to a terminal. */
    const gunichar character = g_utf8_get_char(at);
    g_string_append_unichar(page->html, character != '\n' && tutti_is_terminal_control(character) ? '?' : character);
  }
}

tutti_label tutti_decimal(double value) {
  tutti_label label;
  g_ascii_formatd(label.text, sizeof label.text, "%.1f", value);
  return label;
}

void tutti_put_share(const tutti_page *page, const char *colour, double part_us, double whole_us) {
  const tutti_label share = tutti_decimal(tutti_percent(part_us, whole_us));
  tutti_put(page, "<td>%s · %s%%<div class=\"bar %s\"><i style=\"width:%s%%\"></i></div></td>",
            tutti_time_label(part_us).text, share.text, colour, share.text);
}

const char tutti_page_style[] =
    ":root{color-scheme:light dark;--page:#f6f7f9;--card:#fff;--ink:#1b2330;--dim:#5d6878;--line:#dfe3ea;"
    "--matmul:#2f6fdb;--attention:#8a5cd6;--other:#9dbcec;--comm:#14957f;--wait:#e8743b;--loop:#cfd6e1;--note:#fff6df}"
    "@media(prefers-color-scheme:dark){:root{--page:#11151c;--card:#1a202a;--ink:#e6eaf0;--dim:#9aa5b5;--line:#2d3644;"
    "--matmul:#5590f0;--attention:#a985e8;--other:#3a5580;--comm:#2bb8a0;--wait:#f08a55;--loop:#3a4556;--note:#332c18}}"
    "\n"
    "*{box-sizing:border-box}body{margin:0 auto;max-width:1240px;padding:24px;background:var(--page);color:var(--ink);"
    "font:14px/1.45 system-ui,sans-serif}h1{margin:0;font-size:26px;overflow-wrap:anywhere}h2{margin:0;font-size:17px}"
    "h3{margin:14px 0 2px;font-size:13px;overflow-wrap:anywhere}p{margin:2px 0 10px;color:var(--dim)}\n"
    "section,.cards>div{background:var(--card);border:1px solid var(--line);border-radius:10px;padding:14px 18px;"
    "min-width:0}section{margin-top:14px;overflow-x:auto}"
    ".cards{display:flex;flex-wrap:wrap;gap:12px;margin-top:14px}"
    ".cards b{display:block;white-space:nowrap;font-size:20px;color:var(--ink)}.cards>div{flex:1 1 "
    "150px;min-width:min-content;color:var(--dim);font-size:12.5px}"
    ".pair{display:grid;gap:0 14px;grid-template-columns:repeat(auto-fit,minmax(min(440px,100%),1fr))}"
    ".notes{background:var(--note);border-radius:10px;margin:12px 0 0;padding:10px 18px 10px 34px;font-size:13px;"
    "overflow-wrap:anywhere}\n"
    "table{width:100%;border-collapse:collapse;font-size:12.5px;font-variant-numeric:tabular-nums}"
    "th{color:var(--dim);font-weight:500}td{border-top:1px solid var(--line)}"
    "td,th{padding:5px 6px;text-align:right;white-space:nowrap;vertical-align:top}.l{text-align:left}"
    ".name{text-align:left;white-space:normal;overflow-wrap:anywhere;min-width:150px}"
    "td "
    "small{max-width:180px;overflow:hidden;white-space:nowrap;text-overflow:ellipsis}small{display:block;color:var(--"
    "dim);font-size:11.5px}"
    ".bar{height:5px;margin-top:4px;min-width:70px;max-width:240px;margin-left:auto;background:var(--line)}"
    ".bar i{display:block;height:5px;background:var(--c)}\n"
    ".pairbar{min-width:240px}.pairbar div{display:flex;height:7px;margin-top:3px}.pairbar i{background:var(--c)}"
    "summary{cursor:pointer;color:var(--dim);font-size:12.5px;margin-top:6px}\n"
    "svg{display:block;width:100%}text{fill:var(--dim);font-size:11px}.end{text-anchor:end}.mid{text-anchor:middle}"
    ".ink{fill:var(--ink);pointer-events:none}.grid{stroke:var(--line);fill:none}.lane{fill:var(--page)}"
    ".on{fill:#fff;pointer-events:none}.fill{fill:var(--c)}.curve{fill:none;stroke:var(--c);stroke-width:2}.dashed{"
    "stroke-dasharray:4 3}"
    ".tip{fill:transparent;stroke:var(--card);stroke-width:.6}.tip:hover{stroke:var(--ink);stroke-width:1.5}"
    ".matmul{--c:var(--matmul)}.attention{--c:var(--attention)}.other{--c:var(--other)}.comm{--c:var(--comm)}"
    ".wait{--c:var(--wait)}.loop{--c:var(--loop)}.key{margin-right:14px;font-size:12.5px;white-space:nowrap}"
    ".key:before{content:'';display:inline-block;width:10px;height:10px;margin-right:5px;border-radius:2px;"
    "background:var(--c)}footer{margin-top:14px;color:var(--dim);font-size:12px}";
