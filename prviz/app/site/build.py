"""Builds a site aside, and puts it in place only when it is whole."""

import importlib.util
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from prviz.app.copies import write_whole
from prviz.base.lessons import DASHBOARD, NOTEBOOKS

_RECORD = ".prviz-site.json"  # the files that we wrote, which alone a later build may replace
_EXTRA = ("jupyterlite_core", "jupyterlite_pyodide_kernel", "pip")


def build_site(folder: Path, source: Path | None = None) -> None:
    """Write the notebooks in `source`, or else our lessons, into `folder` as a static web site."""
    if not all(map(importlib.util.find_spec, _EXTRA)):
        raise ValueError('building a site needs an extra. In the checkout: pip install ".[site]"')
    from prviz.app.export import lesson_titles
    from prviz.app.site import downloads
    from prviz.app.site.lite import write_lite
    from prviz.app.site.pages import LITE, site_pages
    from prviz.app.site.runtime import write_runtime

    contents = _notebook_files(list(lesson_titles(source)), source)
    _refuse_to_replace(folder, {"index.html"})
    downloads.find_program("node")
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor() as threads:
        draft = Path(name)
        print(f"Fetching what is not yet in {downloads.cache_folder()}")
        fetching = threads.submit(downloads.fetch_npm_packages)
        wheels, npm = downloads.fetch_wheels(), fetching.result()
        print("Running the lessons, and preparing Python and JupyterLite")
        others = [
            threads.submit(write_runtime, draft / "python", npm["pyodide"], wheels),
            threads.submit(write_lite, draft / LITE, contents, wheels),
        ]
        files = site_pages(source, npm["@jupyter-widgets/html-manager"], wheels["anywidget"])
        for other in others:
            other.result()
        files |= {path: (draft / path).read_bytes() for path in _paths_in(draft)}
    _put_in_place(folder, files | {".nojekyll": b""})
    print(f"Wrote the site to {folder.resolve()}. To try it, serve that folder:")
    print("  python -m http.server --bind 127.0.0.1")


def _notebook_files(notebooks: list[Path], source: Path | None) -> dict[str, bytes]:
    """The notebooks, and the files that they use."""
    from prviz.app.site import cells
    from prviz.app.site.lite import for_lite

    folder = source or NOTEBOOKS
    used = cells.files_used("\n".join(map(cells.text_of, notebooks)), folder)
    if source and used:
        print(f"Publishing these too, since the notebooks name them: {', '.join(used)}")
    files = {path: for_lite(folder / path) for path in used}
    return files | {file.name: for_lite(file) for file in [*notebooks, NOTEBOOKS / DASHBOARD]}


def _paths_in(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def _written_before(folder: Path) -> set[str]:
    record = folder / _RECORD
    return set(json.loads(record.read_bytes())) & _paths_in(folder) if record.exists() else set()


def _refuse_to_replace(folder: Path, paths: set[str]) -> None:
    for path in sorted(paths - _written_before(folder) - {".nojekyll"}):
        if (folder / path).exists():
            raise FileExistsError(f"{folder / path} is not an earlier site's. Name another folder.")


def _put_in_place(folder: Path, files: dict[str, bytes]) -> None:
    """Files that an earlier site had and this one lacks are removed, such as a withdrawn lesson."""
    _refuse_to_replace(folder, set(files))
    earlier = _written_before(folder)
    write_whole(folder / _RECORD, json.dumps(sorted(earlier | set(files))).encode())
    # The folder may be served meanwhile, so whatever names other files comes after them.
    for path in sorted(files, key=lambda path: path.endswith((".html", ".json"))):
        write_whole(folder / path, files[path])
    for path in earlier - set(files):
        (folder / path).unlink()
        for parent in Path(path).parents[:-1]:
            if not any((folder / parent).iterdir()):
                (folder / parent).rmdir()
    write_whole(folder / _RECORD, json.dumps(sorted(files)).encode())
