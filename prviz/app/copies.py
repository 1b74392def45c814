"""Copies of the notebooks, for a student to work in or a lecturer to hand out."""

from pathlib import Path

import nbformat

from prviz.base.lessons import DASHBOARD, NOTEBOOKS, NUMBERED, lessons, topic

_NEW_LESSONS = "new-lessons"


def copy_notebooks(folder: Path, solutions: bool = True) -> None:
    """Copy the notebooks and their diagrams into `folder`. No file in it is changed or moved.

    If its lessons are numbered differently, they stay a whole course with working links, and the
    present one goes into a subfolder.
    """
    if not solutions and any(folder.glob(NUMBERED)):
        raise FileExistsError(f"{folder} has lessons, maybe with solutions. Name a new folder.")
    while _is_numbered_differently(folder):
        print(f"Your lessons in {folder.resolve()} are from an earlier course, and stay there.")
        folder /= _NEW_LESSONS
    for diagram in NOTEBOOKS.glob("figures/*"):
        if not (folder / "figures" / diagram.name).exists():
            write_whole(folder / "figures" / diagram.name, diagram.read_bytes())
    sources = [NOTEBOOKS / DASHBOARD, *lessons()]
    missing = [source for source in sources if not (folder / source.name).exists()]
    for source in missing:
        notebook = nbformat.read(source, as_version=4)
        notebook.cells = [
            cell
            for cell in notebook.cells
            if solutions or "solution" not in cell.metadata.get("tags", ())
        ]
        write_whole(folder / source.name, f"{nbformat.writes(notebook)}\n".encode())
    kept = f"; kept your {len(sources) - len(missing)}" if missing != sources else ""
    print(f"Copied {len(missing)} notebooks to {folder.resolve()}{kept}.")


def write_whole(path: Path, content: bytes) -> None:
    """Write a file whole or, if the disk fills or the program is stopped, not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)


def open_lab(folder: Path, options: list[str]) -> None:
    """Copy the notebooks and run JupyterLab there, at the first lesson."""
    copy_notebooks(folder)
    from jupyterlab.labapp import main

    first = min(folder.glob(NUMBERED), key=lambda file: file.stem).name
    main(
        [
            f"--ServerApp.root_dir={folder.resolve()}",
            "--ServerApp.kernel_spec_manager_class=prviz.app.launching.OwnPython",
            f"--LabApp.default_url=/lab/tree/{first}",
            # These settings turn off the offer of news, which would cover an explorer's buttons,
            # and the kernel that the `site` extra installs, which only works in JupyterLite.
            f"--LabApp.app_settings_dir={Path(__file__).with_name('lab')}",
            *options,
        ]
    )


def _is_numbered_differently(folder: Path) -> bool:
    """Whether some lesson is in `folder` only under another number than its present one."""
    return any(
        any(folder.glob(f"[0-9][0-9]-{topic(file)}.ipynb")) and not (folder / file.name).exists()
        for file in lessons()
    )
