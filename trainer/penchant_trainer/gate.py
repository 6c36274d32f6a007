"""The quality gate that a retraining job's version must pass."""

from math import hypot
from typing import NamedTuple

from penchant.domain.report import Report

MIN_HELD_OUT = 30  # with fewer, even the noise cannot be measured
STANDARD_ERRORS = 3.0
TOLERANCE = 0.002  # of the baseline's RMSE


class Lead(NamedTuple):
    """How far below the baseline's a version's RMSE is, as a share of it."""

    share: float
    error: float


def reason_to_reject(report: Report, active: Report | None) -> str | None:
    """Reject a version that has clearly lost over half of the active one's lead, or clearly trails the baseline.

    The active model has trained on most of what the new one holds out, so their errors are never compared
    directly: each is measured against the baseline on its own held-out ratings.
    """
    lead = _lead(report)
    if lead is None:
        return None
    expected = (active and _lead(active)) or Lead(0.0, 0.0)
    # However uncertain the active one's lead is, it excuses trailing the baseline only if it trails too.
    if _keeps_up(lead, expected) and _keeps_up(lead, Lead(min(expected.share, 0.0), 0.0)):
        return None
    return (
        f"its held-out RMSE of {report.rmse:.4f} leads the baseline's {report.baseline_rmse:.4f} by {lead.share:.1%}, "
        f"where about {expected.share:.1%} was expected. Check the latest ratings; if they are sound, "
        "`penchant train` activates a new version regardless"
    )


def _keeps_up(lead: Lead, expected: Lead) -> bool:
    allowance = abs(expected.share) / 2 + STANDARD_ERRORS * hypot(lead.error, expected.error) + TOLERANCE
    return lead.share >= expected.share - allowance


def _lead(report: Report) -> Lead | None:
    if report.held_out < MIN_HELD_OUT or report.rmse is None or report.lead_error is None or not report.baseline_rmse:
        return None
    return Lead(1 - report.rmse / report.baseline_rmse, report.lead_error / report.baseline_rmse)
