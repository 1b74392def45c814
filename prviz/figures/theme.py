"""Colours, each with one meaning in every picture.

The hues are Okabe and Ito's, which stay distinct under colour blindness. Figures are written in
the light colours; a dark page swaps them by `DARK`.
"""

RUN = "#0072B2"  # what was measured on finite data
THEORY = "#D55E00"  # what the population, a limit or a theorem predicts
SIGNAL = "#009E73"  # the component along the signal, α
REST = "#CC79A7"  # the component orthogonal to it, β
SAMPLES = "#B8860B"  # the sampling vectors
INK = "#1F2328"  # landmarks, the time cursor and text
MUTED = "#6E7781"  # annotation and references
FAINT = "#C9D1D9"  # flow lines
GRID = "#EBEEF1"
PAPER = "#FFFFFF"

REGION = "rgba(86,180,233,0.38)"  # the near-independence region
RUN_BAND = "rgba(0,114,178,0.18)"  # the spread over runs
RUN_THIN = "rgba(0,114,178,0.35)"  # one run among many
STAGES = ("rgba(240,200,40,0.20)", "rgba(128,128,128,0.10)", "rgba(86,180,233,0.14)")

LOSS = "rgba(110,119,129,0.13)"  # one level of a loss; the levels add up, so valleys stand out
SIGNED = ("#B35806", "#F1A340", "#E8E8E8", "#998EC3", "#542788")  # from negative to positive
SUCCESS = ("rgba(128,128,128,0.14)", RUN)  # from no run solved to all
# How a run ends.
SOLVED = "rgba(0,114,178,0.55)"
SOLVED_OPPOSITE = "rgba(86,180,233,0.35)"  # at −x♮
ENDINGS = {
    "converged": SOLVED,
    "not unique": "rgba(0,158,115,0.55)",
    "stalled": "rgba(230,159,0,0.65)",
    "out of steps": "rgba(128,128,128,0.35)",
    "oscillating": "rgba(204,121,167,0.5)",
    "diverged": "rgba(136,34,85,0.7)",
}

# For members of a family, which a legend names: sizes, solvers, terms.
SERIES = (RUN, "#E69F00", SIGNAL, REST, "#56B4E9", "#8C6D31", "#7B61C9", MUTED, INK)
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
# Pinned runs differ in dash as well as colour.
PINS = (("#7B61C9", "solid"), ("#8C6D31", "dash"), (MUTED, "dashdot"), ("#882255", "dot"))

DARK = {
    RUN: "#56B4E9",
    THEORY: "#FF8A3D",
    SIGNAL: "#2FCF9F",
    SAMPLES: "#E6B422",
    INK: "#EEF1F4",
    MUTED: "#9AA4AF",
    FAINT: "#444C56",
    GRID: "#262B31",
    PAPER: "#111111",
    REGION: "rgba(86,180,233,0.30)",
    RUN_BAND: "rgba(86,180,233,0.22)",
    RUN_THIN: "rgba(86,180,233,0.35)",
    STAGES[0]: "rgba(240,200,40,0.13)",
    SOLVED: "rgba(40,140,210,0.8)",
    SOLVED_OPPOSITE: "rgba(150,210,245,0.8)",
    "#56B4E9": "#C4E5F7",
    "#7B61C9": "#AE98F5",
    "#8C6D31": "#C9A66B",
    "#882255": "#E8799F",
}

FONT = "'Segoe UI', 'Helvetica Neue', Helvetica, Arial, sans-serif"
FONT_SIZE = 15
PRESENTER_SCALE, CROWDED_PRESENTER_SCALE = 1.4, 1.15  # for up to two panels, and for more
