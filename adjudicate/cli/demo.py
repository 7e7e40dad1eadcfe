from pathlib import Path

import click
from click.core import ParameterSource

import adjudicate
from adjudicate.cli.common import open_project, store_path
from adjudicate.cli.review import blind_option, import_for_review, open_app
from adjudicate.files.options import Options
from adjudicate.review.sampling import Request
from adjudicate.store import Store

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
    named = ctx.find_root().get_parameter_source("db") is not ParameterSource.DEFAULT
    # A wheel carries the sample runs inside the package, and a checkout beside it.
    folder = _PACKAGE if (_PACKAGE / "sample_runs").is_dir() else _PACKAGE.parent
    with Store.open(store_path() if named else Path("adjudicate-demo.db"), create=True) as store:
        path = folder / "sample_runs" / "support-bot.json"
        run = import_for_review(store, path, Options(), None)
    with adjudicate.open(store.path, reviewer=open_project().reviewer) as project:
        open_app(project, run, request=Request(), blind=blind)
