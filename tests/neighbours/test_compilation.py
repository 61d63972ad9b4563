import subprocess
import sys

USE_EVERY_KERNEL = """
import gc, numba, numpy as np, samecar
from samecar.neighbours import search

rows, ids = np.random.default_rng(0).random((300, 8)), np.arange(300) % 9
search.EXACT_UP_TO = 100
samecar.pseudo_labels(rows, ids)
samecar.score(rows[:50], rows[50:], query_ids=ids[:50], gallery_ids=ids[50:], rerank=True)
kernels = [item for item in gc.get_objects() if type(item) is numba.core.registry.CPUDispatcher]
print(*(sum(sum(kernel.stats[field].values()) for kernel in kernels) for field in (1, 2)))
"""


def test_a_second_process_compiles_nothing():
    command = [sys.executable, "-c", USE_EVERY_KERNEL]
    subprocess.run(command, check=True)
    loaded, compiled = map(int, subprocess.check_output(command).split())
    assert loaded > compiled == 0
