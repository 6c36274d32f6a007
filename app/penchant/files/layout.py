"""Which column is which."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from penchant.domain.errors import InputError
from penchant.files.names import CIL_CELL, RATINGS, Kind, cannot_be_rating, is_unnamed, plain
from penchant.files.numbers import is_number
from penchant.files.rows import Row
from penchant.files.start import usual_width
from penchant.files.summary import quoted


@dataclass(frozen=True)
class Columns:
    roles: dict[str, int]  # a `pair` is a user and an item in one cell
    attributes: list[tuple[str, int]] = field(default_factory=list)
    assumed: bool = False  # taken from the usual order, not from names


def find_columns(names: list[str] | None, rows: list[Row], kind: Kind, given: Sequence[str] | None) -> Columns:
    width = len(names) if names else usual_width(rows)
    if given:
        return _as_given(given, names, width, kind)
    if not kind.usual_order:
        if names is None:
            raise InputError(f"the file has no header; name its columns, as in --columns {kind.required[0]},genres")
        return _with_attributes(_by_name(names, kind), names, kind)
    roles = _by_name(names or [], kind)
    if not {"user", "item"} & roles.keys() and (pair := _cil_column(rows, width)) is not None:
        usual = dict(zip((kind.usual_order[2],), range(pair + 1, width), strict=False))
        return _complete({"pair": pair} | (roles or usual), names, kind)
    if {*kind.required} <= roles.keys():
        return Columns(roles)
    return _in_usual_order(roles, names, rows, width, kind)


def _cil_column(rows: list[Row], width: int) -> int | None:
    found = Counter(n for row in rows for n, cell in enumerate(row.cells[:width]) if re.match(CIL_CELL, cell))
    return next((column for column, count in found.items() if 2 * count > len(rows)), None)


def _by_name(names: list[str], kind: Kind) -> dict[str, int]:
    roles, plain_names = {}, [plain(name) for name in names]
    for role, ranks in kind.roles.items():
        if role == "rating" and role not in kind.required:
            continue
        candidates = ([n for n, name in enumerate(plain_names) if name in rank] for rank in ranks)
        found = next(filter(None, candidates), [])
        if len(found) > 1:
            first, second = (names[column] for column in found[:2])
            raise InputError(
                f"both {quoted(first)} and {quoted(second)} could be the {role}; "
                f"choose with --columns, as in --columns {quoted(f'{role}={first}')}"
            )
        if found:
            roles[role] = found[0]
    return dict(sorted(roles.items(), key=lambda entry: entry[1]))


def _in_usual_order(named: dict[str, int], names: list[str] | None, rows: list[Row], width: int, kind: Kind) -> Columns:
    first = next((column for column in range(width) if _is_used(column, names, rows)), 0)
    usual = dict(zip(kind.usual_order, range(first, width), strict=False))
    if names is not None:
        thirds = [row.cells[first + 2] for row in rows if len(row.cells) > first + 2 and row.cells[first + 2]]
        numeric = 2 * sum(map(is_number, thirds)) > len(thirds)
        fits = width - first <= len(kind.usual_order) and named.items() <= usual.items()
        if kind is RATINGS and "rating" in usual:
            fits = fits and numeric and not cannot_be_rating(names[usual["rating"]])
        if not fits or any(plain(names[column]) in ("id", "index") for column in usual.values()):
            return _complete(named, names, kind)
    return Columns(_complete(usual, names, kind).roles, assumed=True)


def _is_used(column: int, names: list[str] | None, rows: list[Row]) -> bool:
    """Tell a real column from an empty margin, or from the row numbers that pandas and R put first."""
    if names is not None:
        return not is_unnamed(names[column])
    return any(column < len(row.cells) and row.cells[column] for row in rows)


def _as_given(given: Sequence[str], names: list[str] | None, width: int, kind: Kind) -> Columns:
    if chosen := kind.chosen_names(given):
        return _with_attributes(_as_named(chosen, names or [], kind), names or [], kind)
    if len(given) > width:
        raise InputError(f"--columns names {len(given)} columns, but the file has {width}")
    roles, attributes = {}, []
    for column, entry in enumerate(given):
        role = entry if entry == "pair" and kind.usual_order else kind.role_of(entry)
        if entry == "-":
            continue
        if not kind.usual_order and (role is None or role in roles):
            attributes.append((entry, column))
        elif role is None or role in roles:
            raise InputError(f"--columns takes each of {', '.join(kind.usual_order)} once, and -; not {quoted(entry)}")
        else:
            roles[role] = column
    return Columns(_complete(roles, list(given), kind).roles, attributes)


def _as_named(chosen: dict[str, str], names: list[str], kind: Kind) -> dict[str, int]:
    roles = {}
    for role, name in chosen.items():
        found = [n for n, each in enumerate(names) if each == name]
        found = found or [n for n, each in enumerate(names) if each.casefold() == name.casefold()]
        if len(found) != 1:
            raise InputError(f"--columns asks for {quoted(name)}, but {len(found)} columns have that name")
        roles[role] = found[0]
    left = ["" if n in roles.values() or kind.role_of(name) in roles else name for n, name in enumerate(names)]
    return _by_name(left, kind) | roles


def _with_attributes(roles: dict[str, int], names: list[str], kind: Kind) -> Columns:
    others = [(name, n) for n, name in enumerate(names) if n not in roles.values() and not is_unnamed(name)]
    return Columns(_complete(roles, names, kind).roles, [] if kind.usual_order else others)


def _complete(roles: dict[str, int], names: list[str] | None, kind: Kind) -> Columns:
    present = {*roles, *(("user", "item") if "pair" in roles else ())}
    if missing := [role for role in kind.required if role not in present]:
        among = f" among {', '.join(map(quoted, names[:12]))}" if names else ""
        example = ",".join(kind.usual_order) or f"{kind.required[0]}=NAME"
        other_kind = ", or import --kind interactions if there are no ratings" if missing == ["rating"] else ""
        other_kind = ", or --wide for a matrix" if kind is RATINGS and len(missing) > 1 else other_kind
        raise InputError(
            f"there is no {' or '.join(missing)} column{among}; "
            f"say which is which, as in --columns {example}{other_kind}"
        )
    return Columns(roles)
