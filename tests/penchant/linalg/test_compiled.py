import subprocess
import sys

KERNEL = "from penchant.linalg.compiled import kernel\n{imports}\n@kernel\ndef {name}():\n    return {result}\n"


def test_a_cached_kernel_follows_a_change_in_what_it_calls(tmp_path):
    (tmp_path / "outer.py").write_text(KERNEL.format(imports="from inner import inner", name="outer", result="inner()"))
    for result in ("1", "22"):
        (tmp_path / "inner.py").write_text(KERNEL.format(imports="", name="inner", result=result))
        line = [sys.executable, "-c", "from outer import outer; print(outer())"]
        assert subprocess.check_output(line, cwd=tmp_path, text=True).strip() == result
