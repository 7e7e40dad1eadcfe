import random
import signal

import pytest

from benchmarks.killed_commands import SERIES


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("series", SERIES, ids=lambda series: series.name)
def test_a_killed_command_is_all_or_nothing(series, tmp_path):
    for seed in range(3):
        (folder := tmp_path / str(seed)).mkdir()
        assert "command" in series(folder, random.Random(seed), signal.SIGKILL)
