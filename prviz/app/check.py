"""`prviz check`: measure the papers' claims afresh, and compare with their documented ranges."""

import math
import textwrap

from joblib import cpu_count, parallel_config

from prviz.claims.claim import Claim
from prviz.claims.finite_ratio import claims as finite_ratio_claims
from prviz.claims.pls import claims as pls_claims
from prviz.claims.retrieval import claims as paper_claims
from prviz.sweeps import one_blas_thread

_TOPICS = {
    "Phase retrieval": paper_claims,
    "Finite m/n, checked but not proved": finite_ratio_claims,
    "Online PLS": pls_claims,
}
_WIDTH = 62
_MOST_WORKERS = 8  # each may take 0.4 GB


def check(seed: int) -> bool:
    """Print each claim as it is measured, and return whether all hold."""
    verdicts = []
    # The problems are small, so cores are better spent on whole trials than on threads of BLAS.
    workers = min(cpu_count(), _MOST_WORKERS)
    with one_blas_thread, parallel_config("loky", n_jobs=workers, inner_max_num_threads=1):
        for topic, claims in _TOPICS.items():
            print(f"\n{topic + ': claim':{_WIDTH}} {'expected':>20} {'measured':>9}  verdict")
            for claim in claims(seed):
                print(_row(claim))
                verdicts.append(claim.holds)
    print(f"\n{sum(verdicts)} of {len(verdicts)} claims hold, with seed {seed}.")
    return all(verdicts)


def _row(claim: Claim) -> str:
    least, most = _number(claim.least), _number(claim.most)
    expected = least if least == most else f"{least} to {most}"
    if math.isinf(claim.most):
        expected = f"at least {least}"
    first, *rest = textwrap.wrap(claim.statement, _WIDTH, subsequent_indent="  ")
    verdict = "holds" if claim.holds else "DEPARTS"
    caveat = textwrap.wrap(
        claim.caveat, _WIDTH, initial_indent="  Note: ", subsequent_indent=" " * 8
    )
    row = f"{first:{_WIDTH}} {expected:>20} {_number(claim.measured):>9}  {verdict}"
    return "\n".join([row, *rest, *caveat])


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
