"""Copies of the notebooks, for a student to work in or a lecturer to hand out."""

from pathlib import Path

import nbformat

from prviz.base.lessons import NOTEBOOKS, lessons


def copy_notebooks(folder: Path, solutions: bool = True) -> None:
    """Copy the notebooks into `folder`, leaving alone any that are there already."""
    folder.mkdir(parents=True, exist_ok=True)
    sources = [NOTEBOOKS / "dashboard.ipynb", *lessons()]
    missing = [source for source in sources if not (folder / source.name).exists()]
    if not solutions and missing != sources:
        raise FileExistsError(f"{folder} has lessons, maybe with solutions. Name a new folder.")
    for source in missing:
        notebook = nbformat.read(source, as_version=4)
        notebook.cells = [
            cell
            for cell in notebook.cells
            if solutions or "solution" not in cell.metadata.get("tags", ())
        ]
        nbformat.write(notebook, folder / source.name)
    kept = f"; kept your {len(sources) - len(missing)}" if missing != sources else ""
    print(f"Copied {len(missing)} notebooks to {folder.resolve()}{kept}.")


def open_lab(folder: Path, options: list[str]) -> None:
    """Copy the notebooks and run JupyterLab there, at the first lesson."""
    copy_notebooks(folder)
    from jupyterlab.labapp import main

    first = next(iter(lessons())).name
    main(
        [
            f"--ServerApp.root_dir={folder.resolve()}",
            f"--LabApp.default_url=/lab/tree/{first}",
            # JupyterLab's offer of news would cover an explorer's buttons, and needs a network.
            f"--LabApp.app_settings_dir={Path(__file__).with_name('lab')}",
            *options,
        ]
    )
