"""The kernels compiled for older x86-64 processors: whether they stay right and vectorised, and how much slower.

`haswell` has AVX2 but no AVX-512, and `generic` only SSE2. Everything is compiled anew for each, which takes half a
minute. It fails if a model's RMSE moves, or if a kernel that is written in vectors has no packed arithmetic.
"""

import gc
import os
import re
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

from numba.core.registry import CPUDispatcher

from benchmarks.measure import Measured, print_table
from penchant_cli import precompile
from penchant_trainer.fitting import fit_model
from penchant_trainer.metrics import rmse
from penchant_trainer.models import MODELS, configure
from penchant_trainer.run import Run
from penchant_trainer.splits import hold_out
from penchant_trainer.synthetic import plant

# Unless its features are emptied, a named processor keeps those of the host.
PROCESSORS = {"host": {}} | {
    name: {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": ""} for name in ("haswell", "generic")
}
BITS = {"x": 128, "y": 256, "z": 512}
EXPECTED_BITS = {"haswell": 256, "generic": 128}
PACKED = re.compile(r"^\s+v?(?:add|sub|mul|fn?m(?:add|sub)\d+)p[sd]\s.*%([xyz])mm\d+", re.MULTILINE)
ARITHMETIC = {"axpy", "multiply", "multiply_add", "add_tile"}
TOLERANCE = 1e-4  # of RMSE
FITS = {name: (name, {}) for name in MODELS} | {"als-bias, rank 50": ("als-bias", {"rank": 50})}  # conjugate gradients


class Results(NamedTuple):
    fits: dict[str, Measured]
    bits: dict[str, int]  # the widest packed arithmetic in each kernel that is written in vectors


def measure() -> Results:
    precompile.main()  # for the kernels that rank and serve
    tiny, (train, test) = plant(30, 20, 200).dataset(), hold_out(plant(2000, 1000, 100_000).dataset())
    fits = {}
    for label, (name, parameters) in FITS.items():
        model = configure(name, parameters)
        fit_model(model, tiny, Run())
        start = time.process_time()
        scorer = fit_model(model, train, Run())
        fits[label] = Measured(time.process_time() - start, rmse(scorer, test, train.scale))
    return Results(fits, _vector_kernels())


def _vector_kernels() -> dict[str, int]:
    bits = {}
    for each in gc.get_objects():
        if type(each) is CPUDispatcher and each.signatures and ARITHMETIC & set(each.py_func.__code__.co_names):
            name = f"{each.py_func.__module__.rpartition('.')[2]}.{each.py_func.__name__}"
            widest = (max(map(BITS.get, PACKED.findall(text)), default=0) for text in each.inspect_asm().values())
            bits[name] = min(widest)
    return bits


def compiled_for(processor: str) -> Results:
    with (
        TemporaryDirectory() as cache,  # numba cannot show the assembly of a kernel that it loaded
        patch.dict(os.environ, PROCESSORS[processor], NUMBA_CACHE_DIR=cache),
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
    ):
        return pool.submit(measure).result()


def main() -> None:
    host, others = compiled_for("host"), {name: compiled_for(name) for name in EXPECTED_BITS}
    rows, faults = [], []
    for label, usual in host.fits.items():
        rows.append([label, f"{usual.accuracy:.5f}", f"{usual.seconds:.2f}"])
        for name, results in others.items():
            gap = results.fits[label].accuracy - usual.accuracy
            rows[-1] += [f"{gap:+.1e}", f"{results.fits[label].seconds / usual.seconds:.2f}"]
            if not abs(gap) < TOLERANCE:
                faults.append(f"{label} on {name}")
    headers = [f"{name}: {what}" for name in others for what in ("RMSE moves", "times slower")]
    print_table(["model", "RMSE", "CPU s", *headers], rows)

    kernels = sorted(host.bits)
    widths = [[kernel, *(each.bits[kernel] for each in (host, *others.values()))] for kernel in kernels]
    print_table(["bits of packed arithmetic", *PROCESSORS], widths)
    for name, bits in EXPECTED_BITS.items():
        faults += [f"{kernel} on {name}" for kernel in kernels if others[name].bits[kernel] != bits]
    if faults or not kernels:
        raise SystemExit(f"wrong or not vectorised: {', '.join(faults) or 'no kernel was found'}")


if __name__ == "__main__":
    main()
