"""The experiments behind `claims`, each with the outcome of a larger reference sample.

A reference sample is the study's trial on the seeds 1000, 1001, and so on.
"""

from functools import partial
from math import inf

from prviz.claims import trials
from prviz.claims.expectations import Median, Share, Study

# The reference quantiles of Stage 1's length, by (n, m/n). The theory must predict them too.
T_GAMMA = {
    (100, 10): (19, 24, 32, 56, 175),
    (1000, 10): (30, 39, 51, 82, inf),
    (4000, 10): (42, 49, 74, 153, inf),
    (100, 20): (16, 20, 25, 36, 60),
    (1000, 20): (26, 29, 35, 48, 89),
    (4000, 20): (30, 33, 41, 55, 70),
}

# fmt: off
STUDIES = (
    Study("n = 100, m = 10n", partial(trials.full_run, n=100), 201, 1000, (
        Median("t_gamma", "T_γ", T_GAMMA[100, 10]),
        Share("stalled", "still in Stage 1 at step 200", 16),
        Median("error", "error at step 200", (2.3e-07, 6.8e-07, 2e-06, 1.1e-05, 0.024),
               "Five digits hold for the median run, not for every run."),
        Median("contraction", "Stage 2 contraction per step",
               (0.9283, 0.9335, 0.9379, 0.9421, 0.9479),
               "The population gives 0.8; Theorem 2 promises 0.95."),
        Median("growth", "growth of |α|/β per step in Stage 1", (1.018, 1.08, 1.127, 1.152, 1.181)),
        Share("bounded", "within Theorem 2's bound after T_γ", 984),
        Share("good_start", "whose start meets condition (14)", 644,
              "It nears 1 only like 1/√log n, and is not necessary."),
    )),
    Study("n = 1000, m = 10n", partial(trials.full_run, n=1000), 43, 200, (
        Median("t_gamma", "T_γ", T_GAMMA[1000, 10],
               "Faster growth than log n: m = 10n is too few. At m = 20n the law holds."),
        Share("stalled", "still in Stage 1 at step 200", 12),
        Median("error", "error at step 200", (1.6e-06, 2.5e-06, 6e-06, 3.9e-05, 1.1),
               "Five digits hold for the median run, not for every run."),
        Median("contraction", "Stage 2 contraction per step",
               (0.9322, 0.9363, 0.9383, 0.9399, 0.9979)),
    )),
    Study("n = 4000, m = 10n", partial(trials.first_stage, n=4000, ratio=10), 11, 100, (
        Median("t_gamma", "T_γ", T_GAMMA[4000, 10],
               "Faster growth than log n: m = 10n is too few. At m = 20n the law holds."),
        Share("stalled", "still in Stage 1 at step 200", 9,
              "More runs stall as n grows at m = 10n."),
    )),
    Study("n = 100, m = 20n", partial(trials.first_stage, n=100, ratio=20), 201, 1000, (
        Median("t_gamma", "T_γ", T_GAMMA[100, 20]),
        Median("incoherence", "peak incoherence over √log m", (1.29, 1.4, 1.52, 1.69, 1.92)),
    )),
    Study("n = 1000, m = 20n", partial(trials.first_stage, n=1000, ratio=20), 41, 300, (
        Median("t_gamma", "T_γ", T_GAMMA[1000, 20]),
    )),
    Study("n = 4000, m = 20n", partial(trials.first_stage, n=4000, ratio=20), 11, 100, (
        Median("t_gamma", "T_γ", T_GAMMA[4000, 20]),
        Median("incoherence", "peak incoherence over √log m", (1.48, 1.56, 1.65, 1.8, 2.06)),
    )),
    Study("n = 1000, m = 10n fresh samples per step",
          partial(trials.fresh_run, n=1000, ratio=10), 41, 300, (
        Median("t_gamma", "T_γ", (21, 24, 28, 34, 45)),
    )),
    Study("n = 100, Theorem 3's start", partial(trials.full_run, n=100, init="sphere"), 61, 500, (
        Median("error", "error at step 200", (2.1e-07, 6.2e-07, 1.9e-06, 1e-05, 0.06)),
    )),
    Study("n = 100, Rademacher design",
          partial(trials.full_run, n=100, design="rademacher"), 61, 500, (
        Median("error", "error at step 200", (1.8e-07, 5.7e-07, 1.9e-06, 8.2e-06, 0.0058),
               "It fails for x♮ = e₁, which these samples cannot identify."),
    )),
    Study("n = 100, m = 10n", partial(trials.independence, n=100, ratio=10), 101, 500, (
        Median("inside", "share of Stage 1 in Figure 5's region", (0, 0.068, 0.2, 0.49, 0.96),
               "Near-independence holds only for larger m."),
        Median("zeta", "|ζₜ| in Stage 1", (0.11, 0.21, 0.3, 0.47, 0.7),
               "Lemma 1's small perturbations need larger m."),
    )),
    Study("n = 100, m = 100n", partial(trials.independence, n=100, ratio=100), 41, 300, (
        Median("inside", "share of Stage 1 in Figure 5's region", (0.39, 0.59, 0.88, 1, 1)),
        Median("zeta", "|ζₜ| in Stage 1", (0.019, 0.038, 0.076, 0.16, 0.35)),
    )),
    Study("n = 100, m = 1000n", partial(trials.independence, n=100, ratio=1000), 13, 80, (
        Median("inside", "share of Stage 1 in Figure 5's region", (0.59, 0.84, 1, 1, 1)),
    )),
    Study("n = 2, m = 20", trials.region_area, 501, 3000, (
        Median("area", "share of [−1.5, 1.5]² in Figure 5's region",
               (0.02, 0.047, 0.076, 0.14, 0.27)),
    )),
    Study("n = 200, m = 10n", partial(trials.auxiliary, n=200, ratio=10), 61, 300, (
        Median("gap", "peak leave-one-out gap of one sample",
               (4.1e-05, 0.00049, 0.004, 0.021, 0.093)),
        Share("opposite", "whose random-sign twin takes the other sign", 50,
              "Figure 7(b)'s gap then tends to 2, not 0."),
    )),
    Study("n = 200, m = 100n", partial(trials.auxiliary, n=200, ratio=100), 11, 80, (
        Share("opposite", "whose random-sign twin takes the other sign", 4),
    )),
    Study("n = 100, m = 100n", partial(trials.saddle_curvature, n=100, ratio=100), 21, 150, (
        Median("descent", "negative curvature at a saddle", (1.9, 1.98, 2.06, 2.16, 2.27)),
        Median("overlap", "overlap of that direction with x♮",
               (0.9806, 0.9828, 0.9849, 0.9873, 0.9893)),
    )),
    Study("n = 100, m = 10n, η = 0.2", partial(trials.success, ratio=10, step_size=0.2), 61, 300, (
        Share("solved", "that reach 1e-5", 298),
    )),
    Study("n = 100, m = 10n, η = 0.25",
          partial(trials.success, ratio=10, step_size=0.25), 61, 300, (
        Share("solved", "that reach 1e-5", 221),
    )),
    Study("n = 100, m = 10n, η = 0.3", partial(trials.success, ratio=10, step_size=0.3), 61, 300, (
        Share("solved", "that reach 1e-5", 33, "The population is stable up to η = 1/3."),
    )),
    Study("n = 100, m = 10n, η = 0.35",
          partial(trials.success, ratio=10, step_size=0.35), 61, 300, (
        Share("solved", "that reach 1e-5", 0),
    )),
    Study("n = 100, m = 3n, spectral start",
          partial(trials.success, ratio=3, step_size=0.1, init="spectral"), 61, 300, (
        Share("diverged", "that blow up", 206),
    )),
)

FINITE_RATIO_STUDIES = (
    Study("n = 100, m = 10n", partial(trials.prediction, n=100, ratio=10), 41, 300, (
        Median("gap", "largest gap in α or β from the forecast",
               (0.0085, 0.016, 0.035, 0.18, 0.87),
               "It is far off for about one run in ten, which lingers in Stage 1."),
        Median("population_gap", "largest gap from the population", (0.14, 0.19, 0.33, 0.65, 0.93)),
    )),
    Study("n = 1000, m = 10n", partial(trials.prediction, n=1000, ratio=10), 11, 100, (
        Median("gap", "largest gap from the fitted mean field", (0.013, 0.018, 0.03, 0.048, 0.45),
               "α₀ is fitted to each run."),
        Median("population_gap", "largest gap from the population", (0.28, 0.43, 0.61, 0.8, 0.96)),
    )),
    Study("n = 100, m = 10n, η near the limit",
          partial(trials.stability, n=100, ratio=10), 101, 1000, (
        Share("foretold", "whose fate the step limit foretells", 950),
    )),
    Study("n = 200, m = 10n", partial(trials.spectra, n=200, ratio=10), 21, 300, (
        Median("lowest", "lowest eigenvalue at x♮ over its limit",
               (0.933, 0.977, 1.022, 1.069, 1.119), "It nears the limit from above as n grows."),
        Median("highest", "highest eigenvalue at x♮ over its prediction from y",
               (0.962, 0.977, 0.994, 1.018, 1.043)),
        Median("overlap", "squared overlap of the optimal spectral start over its limit",
               (0.972, 0.988, 1.003, 1.018, 1.034)),
    )),
)
# fmt: on
