"""The lecture plans of docs/teaching.md."""

import re
from pathlib import Path
from typing import NamedTuple

_ROW = r"^\| (\d+)–(\d+) \| \[(.*?)\]\(http://127.0.0.1:8866/\?(.*?)\) \|.*\| (.*) \|$"
_TEXT = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text("utf-8")


class Slide(NamedTuple):
    begins: str
    ends: str
    title: str
    query: str
    says: str


PLANS = [
    [Slide(*row) for row in re.findall(_ROW, plan, re.M)] for plan in _TEXT.split("## Lecture ")[1:]
]
SLIDES = [slide for plan in PLANS for slide in plan]
