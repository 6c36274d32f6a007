import pytest

from penchant.domain.report import Report
from penchant_trainer.gate import reason_to_reject


def report(rmse, baseline=1.0, error=0.001, held_out=10_000):
    return Report.model_construct(rmse=rmse, baseline_rmse=baseline, lead_error=error, held_out=held_out)


@pytest.mark.parametrize(
    ("new", "active", "passes"),
    [
        pytest.param(report(0.91), report(0.90), True, id="about as good"),
        pytest.param(report(1.35, baseline=1.5), report(0.90), True, id="harder data, same lead"),
        pytest.param(report(0.99), report(0.90), False, id="lead lost"),
        pytest.param(report(0.99, error=0.03), report(0.90), True, id="lost within noise"),
        pytest.param(report(1.20), report(0.98, error=0.1), False, id="behind the baseline, after a tiny first one"),
        pytest.param(report(1.05), None, False, id="first, and behind the baseline"),
        pytest.param(report(1.00), None, True, id="first, and level with it"),
        pytest.param(report(1.05), report(1.05), True, id="as weak as what the operator chose"),
        pytest.param(report(2.00, held_out=5), report(0.90), True, id="too few to judge"),
        pytest.param(report(0.0, baseline=0.0, error=0.0), report(0.90), True, id="all ratings equal"),
    ],
)
def test_the_gate_compares_leads_over_the_baseline(new, active, passes):
    assert (reason_to_reject(new, active) is None) == passes
