"""Time ours beside a yardstick, and print the ratio."""

import gc
import resource
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median
from time import perf_counter

Work = Callable[[], object]


def seconds(work: Work) -> float:
    gc.collect()
    started = perf_counter()
    work()
    return perf_counter() - started


def repeated(work: Work, times: int) -> Work:
    return lambda: [work() for _ in range(times)]


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def readable(duration: float) -> str:
    return f"{duration:.2f} s" if duration >= 1 else f"{1000 * duration:.3g} ms"


@dataclass
class Bench:
    """`large` asks for the sizes that the targets are stated for; otherwise take a small course."""

    large: bool
    missed: list[str] = field(default_factory=list)

    def size(self, small: int, large: int) -> int:
        return large if self.large else small

    def compare(
        self,
        what: str,
        ours: Work,
        yardstick: str,
        theirs: Work,
        *,
        at_most: float | None = None,
        rounds: int = 5,
        calls: int = 1,
    ) -> None:
        """Alternate the two and take medians. A round calls each `calls` times."""
        ours, theirs = repeated(ours, calls), repeated(theirs, calls)
        mine, other = zip(*[(seconds(ours), seconds(theirs)) for _ in range(rounds)], strict=True)
        self.ratio(what, median(mine) / calls, yardstick, median(other) / calls, at_most=at_most)

    def ratio(
        self, what: str, ours: float, yardstick: str, theirs: float, *, at_most: float | None = None
    ) -> None:
        """For times taken some other way. To be 20 times faster is `at_most=1 / 20`."""
        ratio = ours / theirs
        self._line(
            what,
            f"{readable(ours)} against {readable(theirs)} for {yardstick}: {_times(ratio)}",
            _times(at_most) if at_most and self.large else None,
            at_most is None or ratio <= at_most,
        )

    def figure(self, what: str, value: float, unit: str = "", *, at_most: float | None = None) -> None:
        """For what is not a time: queries, memory, an error."""
        target = None if at_most is None or not self.large else f"at most {at_most:g}"
        self._line(what, f"{value:.4g} {unit}".strip(), target, at_most is None or value <= at_most)

    def _line(self, what: str, result: str, target: str | None, is_met: bool) -> None:
        verdict = f" [{'met' if is_met else 'MISSED'}: {target}]" if target else ""
        print(f"  {what}: {result}{verdict}", flush=True)
        if target and not is_met:
            self.missed.append(what)


def _times(ratio: float) -> str:
    return f"{ratio:.3g} times the cost" if ratio >= 1 else f"{1 / ratio:.3g} times faster"
