from pathlib import Path

import click
from click.core import ParameterSource

from adjudicate.cli.common import open_project
from adjudicate.cli.review import blind_option, import_for_review, open_app
from adjudicate.model.sample import Request

_PACKAGE = Path(__file__).parent.parent


@click.command("demo")
@blind_option
@click.pass_context
def command(ctx: click.Context, blind: bool) -> None:
    """Try the app on a scripted run.

    It is a promptfoo run of a support bot, with false hits, missed failures and grader outages.
    Unless you name a store it goes into adjudicate-demo.db, apart from your real work.

    \b
    Examples:
      adjudicate demo
      adjudicate --db adjudicate-demo.db summary
    """
    root = ctx.find_root()
    if root.get_parameter_source("db") is ParameterSource.DEFAULT:
        root.params["db"] = "adjudicate-demo.db"
    # A wheel carries the sample runs inside the package, and a checkout beside it.
    folder = _PACKAGE if (_PACKAGE / "sample_runs").is_dir() else _PACKAGE.parent
    project = open_project()
    run = import_for_review(project, folder / "sample_runs" / "support-bot.json", keep_stored=True)
    open_app(project, run, request=Request(), blind=blind)
