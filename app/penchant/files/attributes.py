"""What the text of an attribute's cell means: a number, a list or a category."""

import json
import re
from collections.abc import Sequence
from math import isfinite
from typing import Any

from penchant.domain.errors import InputError
from penchant.domain.records import AttributeValue
from penchant.files.numbers import NO_VALUE, is_number, read_numbers
from penchant.files.options import ReadOptions
from penchant.files.summary import quoted
from penchant.files.typed import spell

DATABASE_NULL = "\\N"
TRUTHS = ("true", "false")  # as the API stores them
_CODE = re.compile(r"[-+]?0\d|\+|\d{16,}$")  # digits that a number would not keep, as in a postcode or a phone number


def read_column(texts: Sequence[str], options: ReadOptions) -> tuple[str, dict[str, AttributeValue]]:
    """Return the type of a column with these distinct texts, and the value of each that has one."""
    texts = [text for text in texts if text not in ("", DATABASE_NULL, options.missing)]
    filled = [text for text in texts if text.lower() not in NO_VALUE]
    if filled and all(map(reads_as_number, filled)):
        numbers = read_numbers(filled, options.decimal)
        if all(map(isfinite, numbers)):
            return "number", dict(zip(filled, numbers, strict=True))
    if texts and all(text.lower() in TRUTHS for text in texts):
        return "true or false", {text: text.lower() for text in texts}
    if any(map(reads_as_list, texts)):
        return "list", {text: read_list(text) for text in texts}
    others = [text for text in filled if not reads_as_number(text)]
    cause = f", because of {quoted(others[0])}" if 0 < 2 * len(others) < len(filled) else ""
    return "text" + cause, {text: text for text in texts}


def reads_as_number(text: str) -> bool:
    return is_number(text) and not _CODE.match(text)


def reads_as_list(text: str) -> bool:
    return "|" in text or _json_list(text) is not None


def read_list(text: str) -> list[str]:
    members = _json_list(text)
    return [member for each in text.split("|") if (member := each.strip())] if members is None else members


def _json_list(text: str) -> list[str] | None:
    members = _loads(text) if text.startswith("[") else None
    return None if members is None else [spell(member) for member in members if member is not None]


def read_object(text: str) -> dict[str, AttributeValue | None]:
    """Read attributes in the form that the API takes, where each value has its own type."""
    attributes = _loads(text)
    if not isinstance(attributes, dict):
        raise InputError(f"the attributes {quoted(text)} are not a JSON object")
    return {name: _typed(name, value) for name, value in attributes.items()}


def _typed(name: str, value: object) -> AttributeValue | None:
    if isinstance(value, list):
        return [spell(member) for member in value if member is not None]
    if isinstance(value, str | bool):
        return spell(value)
    if isinstance(value, int | float) and isfinite(number := float(str(value))):
        return number
    if value is not None:
        raise InputError(f"the attribute {quoted(name)} is not text, a list or a finite number")
    return None


def _loads(text: str) -> Any:
    try:
        value = json.loads(text)
        if "\\u" in text and b"\\u0000" in json.dumps(value, ensure_ascii=False).encode():
            return None  # no database takes a NUL, nor the half of a surrogate pair on which encoding fails
    except (ValueError, RecursionError):
        return None
    return value
