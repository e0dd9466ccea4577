"""The ``coincide`` command. Heavy imports wait until a command runs, so ``--help`` is instant."""

import argparse
import io
import itertools
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

import coincide_widgets as cw

from .core.errors import InputError

_WELCOME = """\
Run the cell above with **Shift+Enter**. Then drag the line in *Similarity*, and draw round part \
of the *Map*.

What you see is also data: try `app.subtypes`, `app.selection` and `app.enrichment`. Keep your \
work with `app.save("work.coincide")`, and share it with `app.to_html("report.html")`.

If the explorer is gone after a reload of the page, run the cell below, which brings it back as \
you left it. Running the cell above would start afresh."""

_LOADING = """\
try:
    studies = cw.load({folder!r}{only})
except cw.InputError as problem:
    print(problem)
    studies = {folder!r}  # opens a screen that asks; its explorer is then app.app"""
_JUPYTER_OPTION_WITH_VALUE = re.compile(
    r"--(port|port-retries|ip|sock|sock-mode|browser|config|log-level|certfile|keyfile|client-ca"
    r"|(notebook|app|preferred)-dir|\w+\.[\w.]+)"
)


def _path(text: str) -> Path:
    return Path(text).expanduser()  # no shell expands the ~ of --out=~/results


def _with_values_attached(arguments: Sequence[str]) -> list[str]:
    """``--port 8890`` as ``--port=8890``, so that the value is not taken for the folder."""
    attached: list[str] = []
    for argument in arguments:
        if attached and _JUPYTER_OPTION_WITH_VALUE.fullmatch(attached[-1]):
            attached[-1] += f"={argument}"
        else:
            attached.append(argument)
    return attached


def _parser() -> argparse.ArgumentParser:
    data = argparse.ArgumentParser(add_help=False)
    data.add_argument(
        "folder", nargs="?", type=_path, help="folder of studies (default: the simulated demo)"
    )
    data.add_argument("--only", nargs="+", metavar="STUDY", help="use only these studies")
    data.add_argument("--gene-sets", type=_path, metavar="FILE", help="a GMT or GMX file")
    data.add_argument(
        "--preset", choices=["default", "paper"], help="paper follows the published methods"
    )
    data.add_argument("--seed", type=int, default=0, metavar="N", help="random seed (default: 0)")

    parser = argparse.ArgumentParser(
        prog="coincide", description="Find patient subtypes that replicate across studies."
    )
    parser.add_argument("--version", action="version", version=cw.__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser(
        "lab",
        parents=[data],
        help="write a starter notebook here and open it in JupyterLab",
        epilog="Other options, such as --no-browser or --port 8890, go to JupyterLab.",
    )
    run = commands.add_parser("run", parents=[data], help="write tables and a report; no browser")
    run.add_argument("--out", type=_path, required=True, metavar="DIR", help="folder for results")
    run.add_argument("--subtypes", type=int, metavar="N", help="use the level with so many")
    run.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")

    classify = commands.add_parser("classify", help="give new samples a subtype")
    classify.add_argument(
        "model", type=_path, metavar="MODEL", help="a saved classifier, or a table of centroids"
    )
    classify.add_argument("samples", type=_path, metavar="FILE", help="the samples' expression")
    classify.add_argument("--out", type=_path, required=True, metavar="TSV", help="for the calls")
    classify.add_argument("--level", type=int, metavar="N", help="another level than the saved one")
    classify.add_argument(
        "--centre",
        action=argparse.BooleanOptionalAction,
        help="centre on the samples' mean, or call each alone (default: estimate their baseline)",
    )
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a redirected Windows console lacks most letters
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = _parser()
    arguments = sys.argv[1:] if arguments is None else arguments
    options, others = parser.parse_known_args(_with_values_attached(arguments))
    if others and options.command != "lab":
        parser.error(f"unrecognised arguments: {' '.join(others)}")
    if (only := vars(options).get("only")) and options.folder is None and Path(only[-1]).is_dir():
        parser.error(f"put the folder {only[-1]} before --only")
    try:
        if options.command == "classify":
            return _classify(options)
        if options.command == "lab":
            return _lab(options, others)
        return _run(options, arguments)
    except InputError as error:
        print(f"coincide: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _classify(options: argparse.Namespace) -> int:
    from .io.formats.classifiers import classify_file

    chosen = {name: vars(options)[name] for name in ("centre", "level")}
    print(*classify_file(options.model, options.samples, options.out, **chosen), sep="\n")
    return 0


def _lab(options: argparse.Namespace, jupyter_options: list[str]) -> int:
    if options.folder and not options.folder.is_dir():
        raise InputError(f"There is no folder {options.folder}. Give the one with your studies.")
    if options.gene_sets and not options.gene_sets.is_file():
        raise InputError(f"There is no gene-set file {options.gene_sets}. Check its path.")
    stem = options.folder.resolve().name if options.folder else "demo"
    notebook = starter_notebook(Path.cwd(), f"coincide-{stem}", _starter_code(options))
    print(f"Opening {notebook.name} in JupyterLab. Ctrl+C stops it.", flush=True)
    command = [sys.executable, "-m", "jupyterlab", str(notebook), *jupyter_options]
    command.append(f"--LabApp.default_url=/lab/tree/{quote(notebook.name)}")
    if os.name != "posix":
        return subprocess.call(command)
    if os.geteuid() == 0:  # as in most containers
        command.append("--allow-root")
    os.execv(sys.executable, command)


def _starter_code(options: argparse.Namespace) -> str:
    if options.folder:
        only = f", only={options.only!r}" if options.only else ""
        loading, sets = _LOADING.format(folder=str(options.folder), only=only), None
    else:
        only = f".only({options.only!r})" if options.only else ""
        loading, sets = f"studies = cw.demo(){only}  # simulated", "cw.demo_gene_sets()"
    if options.gene_sets:
        sets = f"cw.read_gene_sets({str(options.gene_sets)!r})"
    arguments = ["studies", *([f"gene_sets={sets}"] if sets else []), f"seed={options.seed}"]
    arguments += [f"preset={options.preset!r}"] if options.preset else []
    lines = ["import coincide_widgets as cw", "", loading]
    return "\n".join([*lines, f"app = cw.explore({', '.join(arguments)})", "app"])


def starter_notebook(folder: Path, stem: str, code: str) -> Path:
    """The notebook that this same command made earlier, or else a new one under a free name."""
    import nbformat
    from nbformat import v4

    cells = [v4.new_code_cell(code), v4.new_markdown_cell(_WELCOME), v4.new_code_cell("app")]
    mark = sha256(code.encode()).hexdigest()[:16]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = v4.new_notebook(cells=cells, metadata={"kernelspec": kernel, "coincide": mark})
    for number in itertools.count(1):
        path = folder / (f"{stem}.ipynb" if number == 1 else f"{stem}-{number}.ipynb")
        if not path.exists():
            break
        if mark.encode() in path.read_bytes():
            return path
    try:
        with path.open("x", encoding="utf-8") as file:
            nbformat.write(notebook, file)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Run this elsewhere.") from error
    return path


@contextmanager
def _workers(scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        yield
        return
    import joblib

    try:
        from distributed import Client

        client = Client(scheduler, timeout=10)
    except ImportError as error:
        raise InputError('--scheduler needs Dask: pip install "dask[distributed]".') from error
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}. Check the address.") from error
    with client, joblib.parallel_config(backend="dask"):
        yield


def _run(options: argparse.Namespace, arguments: Sequence[str]) -> int:
    from .io.run_folder import publishing

    if options.folder and options.folder.resolve() == options.out.resolve():
        raise InputError("The results would be mixed with the studies. Give --out another folder.")
    with publishing(options.out, arguments) as draft:
        from .analysis import analyse
        from .widgets.batch import write_results

        if options.folder:
            studies, sets = cw.load(options.folder, only=options.only), None
        else:
            studies, sets = cw.demo(), cw.demo_gene_sets()
            studies = studies.only(options.only) if options.only else studies
        if options.gene_sets:
            sets = cw.read_gene_sets(options.gene_sets)
        print(studies.headline())
        with _workers(options.scheduler):
            chosen = {name: vars(options)[name] for name in ("seed", "preset", "subtypes")}
            state = analyse(studies, sets, evidence=True, **chosen)
            written = write_results(state, draft)
    print(state.subtypes or state.why_missing("subtypes"))
    if state.atlas is None:
        print(state.why_missing("atlas"), file=sys.stderr)
    print(f"Wrote {', '.join(path.name for path in written)} to {options.out}.")
    return 0
