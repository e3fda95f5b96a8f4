"""What the demo teaches. Each topic makes a question, with its answer and three usual mistakes."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from math import gcd
from random import Random

COURSE, COURSE_TITLE = "fractions", "Fractions and percentages"
QUESTIONS_PER_TOPIC = 24

Drawn = tuple[str, object, list[object]]


def _fraction(random: Random) -> Fraction:
    below = random.randint(3, 9)
    return Fraction(random.randint(1, below - 1), below)


def _times_tables(random: Random) -> Drawn:
    a, b = random.randint(3, 9), random.randint(3, 9)
    return f"What is {a} × {b}?", a * b, [a * b + a, a * b - b, a + b]


def _common_factors(random: Random) -> Drawn:
    factor, (a, b) = random.randint(3, 9), random.sample(range(2, 8), 2)
    answer = factor * gcd(a, b)
    text = f"What is the greatest common factor of {a * factor} and {b * factor}?"
    return text, answer, [answer * 2, answer - 1, answer + 1]


def _equivalent(random: Random) -> Drawn:
    (top, below), k = _fraction(random).as_integer_ratio(), random.randint(2, 6)
    return f"Complete it: {top}/{below} = ?/{below * k}", top * k, [top, top + below * (k - 1), top * k + 1]


def _simplifying(random: Random) -> Drawn:
    (top, below), k = (answer := _fraction(random)).as_integer_ratio(), random.randint(2, 6)
    mistakes: list[object] = [Fraction(top, below * k), Fraction(top, below + 1), 1 / answer]
    return f"Write {top * k}/{below * k} in its lowest terms.", answer, mistakes


def _adding(random: Random) -> Drawn:
    a, b = _fraction(random), _fraction(random)
    tops = a.numerator + b.numerator
    mistakes = [Fraction(tops, a.denominator + b.denominator), Fraction(tops, a.denominator * b.denominator)]
    return f"What is {a} + {b}?", a + b, [*mistakes, a * b]


def _multiplying(random: Random) -> Drawn:
    a, b = _fraction(random), _fraction(random)
    return f"What is {a} × {b}?", a * b, [a + b, a / b, a * b.numerator]


def _decimals(random: Random) -> Drawn:
    below = random.choice([4, 5, 8, 10, 20, 25])
    top = random.randint(1, below - 1)
    mistakes: list[object] = [
        f"{value:g}" for value in (float(f"{top}.{below}"), top / below / 10, top / 100)
    ]
    return f"Write {top}/{below} as a decimal.", f"{top / below:g}", mistakes


def _percentages(random: Random) -> Drawn:
    rate, whole = random.choice([5, 10, 15, 20, 25, 30, 40, 75]), 20 * random.randint(2, 12)
    answer = rate * whole // 100
    return f"What is {rate}% of {whole}?", answer, [whole - answer, answer * 2, answer + rate]


@dataclass(frozen=True)
class Plan:
    slug: str
    title: str
    lesson: str
    draw: Callable[[Random], Drawn]
    requires: tuple[str, ...] = ()

    def questions(self) -> list[tuple[str, str, list[str]]]:
        """Each has its text, its answer and four different choices."""
        random, found = Random(self.slug), dict[str, tuple[str, str, list[str]]]()
        while len(found) < QUESTIONS_PER_TOPIC:
            text, answer, mistakes = self.draw(random)
            choices = [str(choice) for choice in (answer, *mistakes)]
            if len(set(choices)) == len(choices):
                found[text] = text, str(answer), random.sample(choices, len(choices))
        return list(found.values())


TOPICS = [
    Plan(
        "times-tables",
        "Times tables",
        "Unsure of one? Start from a neighbour: 7 × 6 is 7 × 5 and one more 7.",
        _times_tables,
    ),
    Plan(
        "common-factors",
        "Common factors",
        "Find the largest number that divides both: for 12 and 18 it is 6.",
        _common_factors,
        ("times-tables",),
    ),
    Plan(
        "equivalent-fractions",
        "Equivalent fractions",
        "Multiply the top and the bottom by the same number: 2/3 = 8/12.",
        _equivalent,
        ("times-tables",),
    ),
    Plan(
        "simplifying",
        "Simplifying fractions",
        "Divide the top and the bottom by their greatest common factor: 12/18 = 2/3.",
        _simplifying,
        ("common-factors", "equivalent-fractions"),
    ),
    Plan(
        "adding",
        "Adding fractions",
        "Give both the same denominator, then add the tops: 1/2 + 1/3 = 3/6 + 2/6 = 5/6.",
        _adding,
        ("common-factors", "equivalent-fractions"),
    ),
    Plan(
        "decimals",
        "Fractions as decimals",
        "Turn the denominator into 10, 100 or 1000: 3/20 = 15/100 = 0.15.",
        _decimals,
        ("equivalent-fractions",),
    ),
    Plan(
        "multiplying",
        "Multiplying fractions",
        "Multiply the tops, multiply the bottoms, then simplify: 2/3 × 3/4 = 6/12 = 1/2.",
        _multiplying,
        ("simplifying",),
    ),
    Plan(
        "percentages",
        "Percentages",
        "A percentage is so many hundredths: 15% of 60 is 15/100 × 60 = 9.",
        _percentages,
        ("decimals", "multiplying"),
    ),
]
