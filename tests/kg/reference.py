"""A second, simpler account of the rules, for pages that each give at most one value on a known day."""

from dataclasses import dataclass
from itertools import groupby

from hypothesis import strategies as st

from tests.kg.stories import birthplace, ceo, doc

DAYS = [f"{year}-01-01" for year in range(2015, 2022)]
STRONG, WEAK = ("nature.com", "arxiv.org", "sec.gov"), ("nobody.example",)
_OPEN = "9999"


@st.composite
def histories(draw, most=8):
    """Versions as (site, day, value or None), the sites that are retracted, and whether the value can change."""
    places = st.tuples(st.sampled_from(STRONG + WEAK), st.sampled_from(DAYS))
    values = draw(st.dictionaries(places, st.sampled_from(["Ann", "Bo", "Cy", None]), min_size=2, max_size=most))
    versions = [(site, day, value) for (site, day), value in values.items()]
    retracted = draw(st.sets(st.sampled_from([site for site, _ in values]), max_size=1))
    return versions, retracted, draw(st.booleans())


def sentence(value, changes):
    return ceo(value) if changes else birthplace(value)


def documents(versions, changes):
    return [doc(site, day, site, *([sentence(value, changes)] if value else [])) for site, day, value in versions]


@dataclass
class _Tenure:
    site: str
    value: str
    start: str
    last_said: str
    end: str
    replaced: bool


def expected(versions, retracted, changes):
    """For each value: its status, and the days among `DAYS` on which it held."""
    tenures = []
    for site in {site for site, _, _ in versions} - retracted:
        own = sorted((day, value) for where, day, value in versions if where == site)
        stretches = [(value, [day for day, _ in days]) for value, days in groupby(own, lambda version: version[1])]
        for n, (value, days) in enumerate(stretches):
            later = stretches[n + 1 :]
            replaced = any(other not in (None, value) for other, _ in later)
            if value:
                tenures.append(_Tenure(site, value, days[0], days[-1], later[0][1][0] if later else _OPEN, replaced))
    for old in tenures:
        for new in tenures:
            strong_enough = new.site in STRONG or old.site in WEAK
            rival = changes and new.value != old.value and new.site != old.site
            if rival and strong_enough and old.last_said < new.start <= old.end:
                old.end, old.replaced = new.start, True
    standing = {tenure.value for tenure in tenures if tenure.end == _OPEN}
    result = {}
    for value in {value for _, _, value in versions if value}:
        own = [tenure for tenure in tenures if tenure.value == value]
        if value in standing:
            status = "disputed" if len(standing) > 1 else "current"
        elif own:
            status = "superseded" if max((tenure.end, tenure.replaced) for tenure in own)[1] else "withdrawn"
        else:
            status = "retracted"
        result[value] = status, [day for day in DAYS if any(tenure.start <= day < tenure.end for tenure in own)]
    return result
