"""Where the notebooks are."""

import json
import os
import re
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# A wheel carries them inside the package; an editable install leaves them beside it.
_PACKED = _PACKAGE / "_notebooks"
NOTEBOOKS = _PACKED if _PACKED.is_dir() else _PACKAGE.parent / "notebooks"
DASHBOARD = "dashboard.ipynb"
NUMBERED = "[0-9][0-9]-*.ipynb"


def lessons() -> dict[Path, str]:
    """Each lesson's file and title, in order."""
    return {file: title(file) for file in sorted(NOTEBOOKS.glob(NUMBERED))}


def linked_lessons() -> dict[Path, str]:
    """The lessons that a relative link opens, from the notebook that this kernel is running.

    They are those in the notebook's folder. `voila NOTEBOOK` serves none but that notebook, and
    shows it at an address that does not name it.
    """
    under_stock_voila = "VOILA_BASE_URL" in os.environ and "PRVIZ_SERVER" not in os.environ
    if under_stock_voila and not os.environ.get("SCRIPT_NAME", "").endswith(".ipynb"):
        return {}
    return {file: name for file, name in lessons().items() if Path(file.name).exists()}


def topic(file: Path) -> str:
    """What a lesson's name keeps when it is renumbered: "stages", for 04-stages.ipynb."""
    return file.stem.partition("-")[2]


def title(file: Path) -> str:
    """A notebook's first top-level heading, or else its file's name."""
    for cell in json.loads(file.read_bytes())["cells"]:
        heading = re.search(r"^# +(.+)", "".join(cell["source"]), re.MULTILINE)
        if heading and cell["cell_type"] == "markdown":
            return heading[1].strip()
    return file.stem
