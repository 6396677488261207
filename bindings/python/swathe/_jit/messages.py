"""One line for what Numba says in a page."""

import linecache
import re

_DRAWS = (
    "random(), uniform(low, high), integers(low, high), chance(probability), normal(mean, deviation), lognormal(mean, "
    "sigma), exponential(scale), gamma(shape, scale), beta(a, b), poisson(mean), binomial(trials, probability), "
    "choice(among, weights) and shuffled(found)"
)
_REASONS = [
    (r"«(.*?)»", "{0}"),
    (
        r">>> (?:static_)?setitem\(readonly array|Cannot modify readonly array",
        "only a shuffled rule can write to an array, and only to one that the world holds: set "
        '`world.layers["name"] = array`, and take the parameter `name: swathe.Layer`',
    ),
    (r"Unknown attribute '\w+' of type Random|>>> \w+\(Random", f"an rng has {_DRAWS}"),
    (r"Unknown attribute 'has'", "a rule has no `has`; give it `ill=Group(Ill)`, and ask `other.id in ill`"),
    (
        r"Cannot cast (?:read-only )?[A-Z]\w* to int64",
        "expected a number or an id, and was given a component; its id is `.id`",
    ),
    (r"Unknown attribute '(\w+)' of type (?:read-only |new )?([^\n]*)", "{1} has no attribute {0!r} in a rule"),
    (r"Cannot resolve setattr: \((?:read-only |new )?(.*?)\)\.(\w+)", "{0} has no field {1!r} that can be set"),
    (r"NameError: name '(\w+)' is not defined", "a rule cannot use {0}, since Numba has no version of it"),
    (r"Untyped global name '(\w+)'.*?<class '(.*?)'>", "a rule cannot use {0}, which is a {1}"),
    (r"Cannot unify (.*?) and (.*?) for '(\w+)", "the variable {2} is given both a {0} and a {1}"),
    (
        r"Cannot capture the non-constant value associated with variable '(\w+)'",
        "only the key of `max` or `min` can be a lambda that uses {0}",
    ),
    (r"Cannot cast (.*?) to ([^:\n]*)", "expected a {1}, and was given a {0}"),
    (r"No implementation of function .*?>>> ([^\n]*)", "a rule cannot do {0}"),
    (
        r"Invalid use of BoundFunction\(\(<class '.*?'>, '(\w+)'\) for .*? with parameters (\([^\n]*\))",
        "{0} does not take {1}",
    ),
    (r"Use of unsupported opcode \((\w+)\)", "Numba cannot compile this statement ({0})"),
]


def reason(error: BaseException) -> str:
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    for pattern, words in _REASONS:
        if found := re.search(pattern, text, re.DOTALL):
            plain = re.sub(r"Literal\[(\w+)\]\(.*?\)|<iv=.*?>", r"\1", words.format(*found.groups()))
            return plain.replace("unicode_type", "str")
    lines = [line.strip() for line in text.splitlines() if line.strip() and not line.startswith("Failed in ")]
    return f"Numba says: {lines[0] if lines else type(error).__name__}"


def mistake(rule: str, file: str, line: int, why: str) -> TypeError:
    source = linecache.getline(file, line).strip()
    return TypeError(f"the rule {rule}: {why} ({file}:{line}{f', at `{source}`' if source else ''})")
