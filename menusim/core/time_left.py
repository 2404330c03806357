"""How much longer work will take, judged from its reports of progress."""

from collections import deque

# Ends the words of a stage whose fraction is only a guess.
NOT_YET_KNOWN = "(time left not yet known)"
# The pace is measured over at least the first of these, and at most the second.
FEWEST_SECONDS, MOST_SECONDS = 2.0, 120.0


class TimeLeft:
    """Goes by the pace within the current stage, since work may share out the rest of its bar anew at each stage."""

    def __init__(self) -> None:
        self._reports: deque[tuple[float, float, str]] = deque()

    def seconds(self, now: float, fraction: float, stage: str) -> float | None:
        """Takes in a report made at `now` seconds on any clock. None while the time is not known."""
        reports = self._reports
        if fraction <= 0 or stage.endswith(NOT_YET_KNOWN):
            reports.clear()
            return None
        reports.append((now, fraction, stage))
        while len(reports) > 1 and now - reports[1][0] >= (MOST_SECONDS if reports[0][2] == stage else FEWEST_SECONDS):
            reports.popleft()
        start, first, _ = reports[0]
        if now - start < FEWEST_SECONDS or fraction <= first:
            return None
        return (1 - fraction) * (now - start) / (fraction - first)
