"""update_page.py FIGURES PAGE: puts what bench/run printed into the manual.

Each section of the page with a third-level heading is replaced by the printed one of that heading.
"""

import re
import sys
from pathlib import Path

SECTION = re.compile(r"^### (.*)\n(?:(?!#).*\n)*", re.M)


def main() -> None:
    figures, page = map(Path, sys.argv[1:])
    printed = {match[1]: match[0].rstrip("\n") + "\n\n" for match in SECTION.finditer(figures.read_text())}
    text = page.read_text()
    page.write_text(SECTION.sub(lambda match: printed.get(match[1], match[0]), text))
    for heading in SECTION.findall(text):
        if heading not in printed:
            print(f"{page}: this run did not measure '{heading}', so its figures stay.", file=sys.stderr)


if __name__ == "__main__":
    main()
