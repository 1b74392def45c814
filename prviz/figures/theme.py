"""Colours, each with one meaning in every picture.

The main hues are Okabe and Ito's, which stay distinct under colour blindness.
"""

from typing import Self


class Colour(str):
    """A CSS colour for white paper, which also knows its counterpart for a dark page.

    A plain string serves wherever one colour suits both.
    """

    dark: str

    def __new__(cls, light: str, dark: str = "") -> Self:
        colour = super().__new__(cls, light)
        colour.dark = dark or light
        return colour


RUN = Colour("#0072B2", "#56B4E9")  # what was measured on finite data
THEORY = Colour("#D55E00", "#FF8A3D")  # what the population, a limit or a theorem predicts
FORECAST = Colour("#1F2328", "#EEF1F4")  # what the theory at finite m/n predicts
SIGNAL = Colour("#009E73", "#2FCF9F")  # the component along the signal, α
REST = "#CC79A7"  # the component orthogonal to it, β
SAMPLES = Colour("#B8860B", "#E6B422")  # the sampling vectors
INK = Colour("#1F2328", "#EEF1F4")  # landmarks, the time cursor and text
MUTED = Colour("#6E7781", "#9AA4AF")  # annotation and references
FAINT = Colour("#C9D1D9", "#444C56")  # flow lines
GRID = Colour("#EBEEF1", "#262B31")
PAPER = Colour("#FFFFFF", "#111111")

REGION = Colour("rgba(86,180,233,0.38)", "rgba(86,180,233,0.30)")  # near-independence
RUN_BAND = Colour("rgba(0,114,178,0.18)", "rgba(86,180,233,0.22)")  # the spread over runs
RUN_THIN = Colour("rgba(0,114,178,0.35)", "rgba(86,180,233,0.35)")  # one run among many
FORECAST_BAND = Colour("rgba(31,35,40,0.11)", "rgba(238,241,244,0.15)")
STAGES = (
    Colour("rgba(240,200,40,0.20)", "rgba(240,200,40,0.13)"),
    "rgba(128,128,128,0.10)",
    "rgba(86,180,233,0.14)",
)

LOSS = "rgba(110,119,129,0.13)"  # one level of a loss; the levels add up, so valleys stand out
SIGNED = ("#B35806", "#F1A340", "#E8E8E8", "#998EC3", "#542788")  # from negative to positive
SUCCESS = ("rgba(128,128,128,0.14)", RUN)  # from no run solved to all
# How a run ends. Only the keys carry meaning; their order is that of the legend.
SOLVED = Colour("rgba(0,114,178,0.55)", "rgba(40,140,210,0.8)")
SOLVED_OPPOSITE = Colour("rgba(86,180,233,0.35)", "rgba(150,210,245,0.8)")  # at −x♮
ENDINGS = {
    "converged": SOLVED,
    "not unique": "rgba(0,158,115,0.55)",
    "stalled": "rgba(230,159,0,0.65)",
    "out of steps": "rgba(128,128,128,0.35)",
    "oscillating": "rgba(204,121,167,0.5)",
    "diverged": "rgba(136,34,85,0.7)",
}

_SKY = Colour("#56B4E9", "#C4E5F7")
_BROWN = Colour("#8C6D31", "#C9A66B")
_VIOLET = Colour("#7B61C9", "#AE98F5")
_WINE = Colour("#882255", "#E8799F")
# For members of a family, which a legend names: sizes, solvers, terms.
SERIES = (RUN, "#E69F00", SIGNAL, REST, _SKY, _BROWN, _VIOLET, MUTED, INK)
SPARE = (INK, _WINE, "#2BB5B5", "#FF5FD2")  # unlike the colour of any built-in solver
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
# Pinned runs differ in dash as well as colour.
PINS = ((_VIOLET, "solid"), (_BROWN, "dash"), (MUTED, "dashdot"), (_WINE, "dot"))

FONT = "'Segoe UI', 'Helvetica Neue', Helvetica, Arial, sans-serif"
FONT_SIZE = 15
PRESENTER_SCALE, CROWDED_PRESENTER_SCALE = 1.4, 1.15  # for up to two panels, and for more
