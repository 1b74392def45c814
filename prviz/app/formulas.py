"""LaTeX as MathML, which browsers set with no script."""

import re

from math_core import LatexToMathML

_CONVERTER = LatexToMathML(allow_unreliable_rendering=True, fancy_error=False)
_TAG = re.compile(r"\\tag(\*?)\{((?:[^{}]|\{[^{}]*\})*)\}")
_TAGS_EACH_LINE = re.compile(r"\\begin\{(align|gather|multline)\*?\}")
_NUMBERED = re.compile(r"\\(begin|end)\{(align|equation|gather|multline)\}")
_TEXT = re.compile(r"\\text\{((?:[^{}]|\{[^{}]*\})*)\}")


def formula(latex: str, display: bool) -> str:
    """The HTML of a formula, as JupyterLab would show it. Bad LaTeX raises `LatexError`."""
    if not display:
        return _mathml(latex, display=False)
    # A tag stands beside the part that scrolls, so that a phone always shows it.
    tag = None if _TAGS_EACH_LINE.search(latex) else _TAG.search(latex)
    label = ""
    if tag:
        latex = latex.replace(tag[0], "")
        text = tag[2] if tag[1] else f"({tag[2]})"
        label = _mathml(rf"\text{{{text}}}", display=False)
    return f'<span class="formula"><span>{_mathml(latex, display=True)}</span>{label}</span>'


def _mathml(latex: str, display: bool) -> str:
    latex = _NUMBERED.sub(r"\\\1{\2*}", latex)  # Jupyter numbers only what has a tag
    # The converter knows neither `split` nor formulas inside text.
    latex = latex.replace("{split}", "{aligned}")
    latex = _TEXT.sub(lambda text: re.sub(r"(?<!\\)\$(.+?)\$", r"}\1\\text{", text[0]), latex)
    return _CONVERTER.convert_with_local_state(latex, displaystyle=display)
