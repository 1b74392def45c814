"""Where the notebooks are."""

import json
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# A wheel carries them inside the package; an editable install leaves them beside it.
_PACKED = _PACKAGE / "_notebooks"
NOTEBOOKS = _PACKED if _PACKED.is_dir() else _PACKAGE.parent / "notebooks"


def lessons() -> dict[Path, str]:
    """Each lesson's file and title, in order."""
    files = sorted(NOTEBOOKS.glob("[0-9][0-9]-*.ipynb"))
    return {file: json.loads(file.read_bytes())["metadata"]["title"] for file in files}
