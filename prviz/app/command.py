"""The command line. Each subcommand imports what it needs, so that the others start fast."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

_LESSONS_FOLDER = Path("prviz-lessons")


def main(argv: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace", line_buffering=True)  # not every console has α
    parser = _parser()
    arguments, extra = parser.parse_known_args(argv)
    if extra and arguments.command != "lab":
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    try:
        sys.exit(_run(arguments, extra))
    except (OSError, ValueError) as error:
        sys.exit(f"prviz: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _run(arguments: argparse.Namespace, extra: list[str]) -> int:
    match arguments.command:
        case "lab":
            from prviz.app.copies import open_lab

            options = ["--no-browser"] * arguments.no_browser
            options += [f"--port={arguments.port}"] * (arguments.port is not None)
            open_lab(arguments.folder, options + extra)
        case "handout":
            from prviz.app.copies import copy_notebooks

            copy_notebooks(arguments.folder, solutions=False)
        case "export":
            from prviz.app.export import export_course

            export_course(arguments.folder, arguments.lessons)
        case "site":
            from prviz.app.site.build import build_site

            build_site(arguments.folder, arguments.lessons)
        case "check":
            from prviz.app.check import check

            return 0 if check(arguments.seed) else 1
        case _:
            from prviz.app.server import serve

            serve(
                arguments.host,
                arguments.port,
                token="" if arguments.no_token else arguments.token,
                max_pages=arguments.max_pages,
                browser=not arguments.no_browser,
                public_url=arguments.public_url,
            )
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="prviz", description="With no command, serve the lecture dashboard."
    )
    parser.add_argument("--version", action="version", version=f"prviz {version('prviz')}")
    parser.add_argument("--port", type=int, help="default: the first free one from 8866")
    parser.add_argument("--no-browser", action="store_true", help="only print the link")
    parser.add_argument(
        "--host",
        nargs="?",
        default="127.0.0.1",
        const="0.0.0.0",
        help="serve a class, on this address or on all; the link then needs a token",
    )
    access = parser.add_mutually_exclusive_group()
    access.add_argument("--token", help="the token that viewers need; default: a random one")
    access.add_argument("--no-token", action="store_true", help="let in anyone who can connect")
    parser.add_argument("--max-pages", type=int, default=40, help="open pages at once; default 40")
    parser.add_argument(
        "--public-url",
        metavar="URL",
        help="the address at which a proxy shows this server; the link then needs a token",
    )

    commands = parser.add_subparsers(dest="command")
    lab = commands.add_parser("lab", help="open JupyterLab on a copy of the lessons")
    lab.add_argument("folder", nargs="?", type=Path, default=_LESSONS_FOLDER, metavar="DIR")
    lab.add_argument("--port", type=int, default=argparse.SUPPRESS)
    lab.add_argument("--no-browser", action="store_true", default=argparse.SUPPRESS)
    handout = commands.add_parser("handout", help="copy the lessons without their solutions")
    handout.add_argument("folder", type=Path, metavar="DIR")
    export = commands.add_parser("export", help="write the course as HTML that needs no Python")
    site = commands.add_parser("site", help="write the course as a web site that needs no server")
    for publish in (export, site):
        publish.add_argument("folder", type=Path, metavar="DIR")
        publish.add_argument(
            "--lessons",
            type=Path,
            metavar="FOLDER",
            help="publish the notebooks in this folder; default: prviz's own lessons",
        )
    check = commands.add_parser("check", help="re-measure the papers' claims")
    check.add_argument("--seed", type=int, default=0)
    return parser
