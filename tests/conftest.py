import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

import adjudicate

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"


@pytest.fixture(scope="session")
def shared():
    """Finds a file among other people's result files, which are kept outside the project."""

    def find(relative):
        path = SHARED / relative
        if not path.exists():
            why = f"../shared/{relative}, which is not part of the project, is absent"
            (pytest.fail if os.environ.get("CI") else pytest.skip)(why)
        return path

    return find


@pytest.fixture
def store_path(tmp_path):
    return tmp_path / "store.db"


@pytest.fixture
def store(store_path):
    from adjudicate.store import Store

    with Store.open(store_path, create=True) as opened:
        yield opened


@pytest.fixture
def project(store_path):
    with adjudicate.open(store_path, reviewer="first") as opened:
        yield opened


class Command:
    """Runs the command line on the test's own store, and checks the exit status."""

    def __init__(self, store_path):
        self.env = {
            "ADJUDICATE_DB": str(store_path),
            "ADJUDICATE_REVIEWER": "first",
            "XDG_CONFIG_HOME": str(store_path.parent / "config"),
        }

    def __call__(self, *args, status=0, input=None):
        from adjudicate.cli import cli

        result = CliRunner().invoke(
            cli, [str(arg) for arg in args], env=self.env, input=input, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)


@pytest.fixture
def cli(store_path):
    return Command(store_path)
