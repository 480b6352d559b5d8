"""`scorpion play`."""

import contextlib
import threading
import webbrowser
from pathlib import Path

import click

from .._support.imports import require


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8752,
    show_default=True,
    help="The port on 127.0.0.1; 0 takes any free one.",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default=lambda: click.get_app_dir("scorpion-env"),
    show_default="your configuration folder",
    help="Where games, statistics and settings are kept.",
)
def play(port: int, no_browser: bool, data_dir: Path) -> None:
    """Play Scorpion in a browser, with hints from the solver and agents to watch."""
    for module in ("flask", "waitress", "filelock", "pydantic"):
        require(module, "play")
    from .._play.hints import Adviser
    from .._play.save_file import SaveFile
    from .._play.server import HOST, open_server

    file = SaveFile(data_dir)
    with open_server(port, file, Adviser()) as server, contextlib.suppress(KeyboardInterrupt):
        address = f"http://{HOST}:{server.effective_port}/"
        click.echo(f"Scorpion is at {address} (Ctrl-C stops the server)")
        if not no_browser:  # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run()
    click.echo(f"Stopped. {file.warning or f'Games and statistics are in {file.path}.'}", err=True)
