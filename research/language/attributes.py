"""What nouns and adjectives mean: the attributes that have one value, and whether that value can change."""

from dataclasses import dataclass
from typing import Literal

from research.language.vocabulary import word_set

Nature = Literal["office", "changing", "fixed"]

# Each entry is a list of synonyms in the singular, parted by "=". A final * allows a value in plain words.
_ATTRIBUTES: dict[Nature, str] = {
    "office": """
        chief executive=ceo=chief executive officer, chief financial officer=cfo=finance chief=finance director,
        chief technology officer=cto=chief technical officer, chief operating officer=coo,
        chief information officer=cio, chief marketing officer=cmo, chair=chairman=chairwoman=chairperson,
        coach=head coach, editor=editor-in-chief=editor in chief=chief editor, leader=head=boss=chief,
        prime minister=pm=premier, secretary-general=secretary general=general secretary, manager, president, mayor,
        director, director-general=director general, governor, chancellor, vice-chancellor=vice chancellor, rector,
        dean, provost, principal, headteacher=head teacher=headmaster=headmistress, captain=skipper, king, queen,
        monarch, emperor, ruler, bishop, archbishop, abbot, speaker, minister, secretary, treasurer, commissioner,
        ambassador, conductor, curator, commander, superintendent, sheriff, warden, librarian, maintainer, lead,
        spokesperson=spokesman=spokeswoman, host=presenter, chief of staff, head of state, chief justice,
        attorney general, general counsel, chief economist, chief scientist, chief engineer, head chef, coordinator,
        administrator, registrar, officer, champion, holder, lead singer, chief medical officer, organist,
        poet laureate, whip, envoy, consul, ombudsman, chaplain, pastor, vicar, pope, sultan, emir, steward,
        trainer, anchor, mp=member of parliament""",
    "changing": """
        seat=headquarter=headquarters=head office=hq=main office=home base=residence, capital=capital city, address,
        owner=parent company=parent=proprietor, operator, employer, club, spouse=wife=husband, auditor, publisher,
        main sponsor=title sponsor=shirt sponsor, home ground=home stadium=home venue, venue, name*, currency*,
        license=licence*, status*, default*, implementation language, rating*, rank=ranking, slogan=motto,
        version=release=edition, price=cost=price tag, fee=charge, fare, rent, toll, tuition, salary=pay, wage,
        premium, subscription, tax, duty, tariff, dividend, budget, valuation=value=worth, debt, asset, endowment,
        fine, market capitalization=market cap=market value, market share, stake, revenue=turnover=sale,
        profit=earning, income, loss, gdp=gross domestic product, inflation=inflation rate,
        unemployment=unemployment rate=jobless rate, interest rate, policy rate, base rate, key rate,
        benchmark rate, exchange rate, tax rate, vat rate=vat, deposit rate, mortgage rate, hourly rate,
        population=inhabitant=resident=people=citizen, membership=member, capacity=seating capacity,
        headcount=team size=staff size=employee count=employee=staff=workforce=worker=staff member=personnel=head count,
        enrollment=enrolment=student=pupil, user=user base, subscriber, customer=client, circulation, fleet, branch,
        store=shop=outlet, office, site, limit, cap, quota, allowance, threshold, deadline=due date=closing date,
        target, record, timeout, retirement age, voting age, minimum age, age, backlog, output, production,
        attendance, context window, phone number, website=url, port, warranty, term, life expectancy, death toll,
        bed, route, destination, star, download""",
    "fixed": """
        height=elevation=altitude, depth, length, width=breadth, weight=mass, area=surface area, volume, diameter,
        radius, thickness, span, wingspan, distance, density, boiling point, melting point, freezing point,
        half-life, atomic number, magnitude, orbital period, duration=running time=runtime, location, father,
        mother, winner, cause of death*, namesake, cause*, nationality*, blood type, source, mouth, epicenter,
        formula, symbol, isbn""",
}


@dataclass(frozen=True, slots=True)
class Attribute:
    name: str
    nature: Nature
    worded: bool = False
    """Its value may be plain words, not only a name, a quantity or a date."""


def _attributes() -> dict[str, Attribute]:
    table: dict[str, Attribute] = {}
    for nature, entries in _ATTRIBUTES.items():
        for entry in (" ".join(entry.split()) for entry in entries.split(",")):
            synonyms = entry.rstrip("*").split("=")
            table |= dict.fromkeys(synonyms, Attribute(synonyms[0], nature, entry.endswith("*")))
    return table


ATTRIBUTES = _attributes()
MEASURED_BY = {"deep": "depth", "high": "height", "tall": "height", "long": "length", "wide": "width"}
MEASURED_BY |= {"thick": "thickness", "old": "age", "across": "diameter", "sea level": "height"}

PRESENT_MODIFIERS = word_set("current present new incumbent sitting")
IDLE_MODIFIERS = word_set("official total overall own corporate")
ORIGINAL_MODIFIERS = word_set("first second third founding original inaugural initial final last")
SHARED_MODIFIERS = word_set(
    "former previous past late ex honorary emeritus vice deputy assistant associate senior non-executive joint guest"
)
"""Several people can bear a title with one of these."""
SHARED = word_set(
    """son daughter child brother sister sibling cousin uncle aunt nephew niece grandson granddaughter friend
    partner colleague co-founder cofounder co-author co-chair student member home subject target site star recipient
    supplier client customer ally rival neighbor"""
)
"""Several can be "the" one of these."""
RANKED = word_set(
    """shareholder investor owner employer customer supplier company bank city town building skyscraper airline market
    exporter producer export partner rival competitor supercomputer person product party sponsor"""
)
"""The largest of these is overtaken in time, as the highest mountain is not."""
GROWING = word_set(
    """company brand product model channel pilot lawyer agent fan patient passenger tenant gym restaurant hotel cafe
    location warehouse factory plant clinic hospital campus dealership showroom franchise aircraft vehicle truck bus
    ship train satellite server follower listener reader viewer player visitor volunteer teacher doctor nurse
    engineer developer contributor driver donor partner maintainer account listing title book item package plugin
    extension article entry project patent course program team club household home citation seat installation
    language country integration charger turbine kiosk school subsidiary researcher officer case"""
)
"""What an organisation or a service counts, and has more or fewer of from year to year."""
SETTING_MODIFIERS = word_set(
    "latest newest default maximum minimum max recommended standard supported required legal next stable reigning"
)
"""Whatever these describe is set by someone, who can set it anew."""
CLASSIFIERS = word_set("model plan tier company app library package framework project software system brand")
VAGUE_SUBJECTS = word_set(
    """result experiment evaluation analysis study finding evidence data datum research work method approach model
    system code example user people thing performance participant patient test value number other accuracy table
    figure experimental extensive empirical none something nothing everything dataset research researcher author"""
)

SYNONYMS = {
    word: group.split("=")[0]
    for group in word_set(
        """child=kid doctor=physician car=automobile film=movie risk=likelihood=chance=odds aircraft=plane=airplane
        floor=storey=story illness=disease=sickness older=elderly higher=greater=increased=elevated latest=newest
        lower=reduced=decreased maximum=max=top minimum=min annual=yearly largest=biggest people=person=individual
        mortality=death closed=shut effective=efficacious employee=worker=staff"""
    )
    for word in group.split("=")
}

# Words that exclude each other, and whether a thing can pass from one to another.
_EXCLUSIVE = {
    True: """open/closed public/private active/inactive/discontinued/deprecated/archived/retired/defunct/dormant
        experimental/stable/deprecated legal/illegal/banned free/paid mandatory/optional/voluntary enabled/disabled
        draft/accepted/rejected/withdrawn/superseded/deferred/final available/unavailable profitable/unprofitable
        online/offline supported/unsupported/deprecated allowed/banned/prohibited operational/closed/suspended
        vulnerable/endangered/extinct open-source/proprietary/closed-source listed/delisted required/optional""",
    False: """higher/lower more/less more/fewer better/worse faster/slower larger/smaller bigger/smaller
        longer/shorter stronger/weaker older/younger positive/negative positively/negatively/inversely
        safe/dangerous safe/harmful toxic/harmless beneficial/harmful true/false guilty/innocent genuine/fake
        authentic/forged benign/malignant dominant/recessive nocturnal/diurnal high/low common/rare
        resistant/susceptible heavier/lighter""",
}
EXCLUSIVE = {
    frozenset((a, b)): changeable
    for changeable, groups in _EXCLUSIVE.items()
    for group in groups.split()
    for a in group.split("/")
    for b in group.split("/")
    if a != b and {a, b} not in ({"banned", "illegal"}, {"banned", "prohibited"}, {"negatively", "inversely"})
}
EXCLUSIVE_WORDS = frozenset(word for pair in EXCLUSIVE for word in pair)
PASSING_STATES = frozenset(word for pair, changeable in EXCLUSIVE.items() if changeable for word in pair) | word_set(
    "member partner maintained production sale service use beta stock"
)
