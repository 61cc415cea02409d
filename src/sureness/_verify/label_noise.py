"""A model's true accuracy, from how well it agrees with labellers and they with each other."""

import math

from sureness._core.bounds import clopper_pearson_interval

# Conventions: with fewer pairs of answers or less agreement, the labellers' errors are unknown.
FEWEST_PAIRS, LEAST_AGREEMENT = 10, 0.55


def true_accuracy_interval(
    score: float,
    interval: tuple[float, float],
    agreement: float,
    pairs: float,
    lone: float,
    risk: float,
) -> tuple[float, float] | None:
    """Correct a score for labels that err independently of the model (Rogan and Gladen, 1978).

    The share `lone` of the labels is one person's answer, and the others may all be right. Two
    wrong labels may be always alike or never, and each end takes the worse of these. It joins the
    errors of the score and of the `agreement` as squares (MOVER; Zou and Donner, 2008).
    """
    least, most = clopper_pearson_interval(agreement, pairs, risk)
    if pairs < FEWEST_PAIRS or least < LEAST_AGREEMENT:
        return None

    def corrected(score: float, agreement: float, share: float, alike: int) -> float:
        wrong = (1 - math.sqrt(2 * agreement - 1)) / 2 if alike else 1 - math.sqrt(agreement)
        return (score - alike * share * wrong) / (1 - (1 + alike) * share * wrong)

    ends = []
    for sign, end in zip((-1, 1), interval, strict=True):
        moved = []
        for share, alike in ((lone, 0), (lone, 1), (1, 0), (1, 1)):
            middle = corrected(score, agreement, share, alike)
            shifts = (
                sign * (corrected(score, each, share, alike) - middle) for each in (least, most)
            )
            error = math.hypot(corrected(end, agreement, share, alike) - middle, max(0, *shifts))
            moved.append(sign * middle + error)
        ends.append(min(max(sign * max(moved), 0), 1))
    return ends[0], ends[1]
