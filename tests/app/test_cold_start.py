import os
import subprocess
import sys


def test_bracketing_imports_nothing_that_only_training_needs():
    program = "from npbracket.app.cli import main; main(['bracket', 'live fish tank'])"
    program += "; import os, sys; print(*sys.modules, os.environ['OMP_WAIT_POLICY'])"
    printed = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "torch" in printed
    assert not {"sklearn", "scipy", "pyarrow", "joblib", "hydra", "huggingface_hub"} & {*printed}
    assert printed[-1] == os.environ.get("OMP_WAIT_POLICY", "PASSIVE")
