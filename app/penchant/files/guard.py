"""The apostrophe that keeps a spreadsheet from running text as a formula."""

import re

RUNNABLE = r"^'*[=+@-]"  # text that gets one
_GUARDED = re.compile(r"'+[=+@-]")


def unguard(text: str) -> str:
    return text[1:] if _GUARDED.match(text) else text
