"""The apostrophe that keeps a spreadsheet from running text as a formula."""

import re

RUNNABLE = r"^'*[=+@-]"
_RUNNABLE, _GUARDED = re.compile(RUNNABLE), re.compile(r"'+[=+@-]")


def guard(text: str) -> str:
    return "'" + text if _RUNNABLE.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if _GUARDED.match(text) else text
