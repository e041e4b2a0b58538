"""Places large enough to hold others, so that "in Bergen" and "in Norway" are not taken for rivals."""

_LEVELS = (
    """africa, antarctica, asia, europe, north america, south america, latin america, oceania, scandinavia,
    middle east, caribbean, balkans""",
    """afghanistan, albania, algeria, angola, argentina, armenia, australia, austria, azerbaijan, bangladesh,
    belarus, belgium, belize, bolivia, bosnia, botswana, brazil, bulgaria, cambodia, cameroon, canada, chile, china,
    colombia, congo, costa rica, croatia, cuba, cyprus, czech republic, denmark, ecuador, egypt, estonia, ethiopia,
    fiji, finland, france, georgia, germany, ghana, greece, guatemala, haiti, honduras, hungary, iceland, india,
    indonesia, iran, iraq, ireland, israel, italy, jamaica, japan, jordan, kazakhstan, kenya, kuwait, laos, latvia,
    lebanon, libya, lithuania, luxembourg, madagascar, malaysia, mali, malta, mexico, moldova, mongolia, montenegro,
    morocco, mozambique, myanmar, namibia, nepal, netherlands, new zealand, nicaragua, nigeria, north korea, norway,
    oman, pakistan, panama, paraguay, peru, philippines, poland, portugal, qatar, romania, russia, rwanda,
    saudi arabia, senegal, serbia, slovakia, slovenia, somalia, south africa, south korea, spain, sri lanka, sudan,
    sweden, switzerland, syria, taiwan, tanzania, thailand, tunisia, turkey, uganda, ukraine, united arab emirates,
    united kingdom, united states, uruguay, uzbekistan, venezuela, vietnam, yemen, zambia, zimbabwe""",
    "england, scotland, wales, northern ireland, new england",
    """alabama, alaska, arizona, arkansas, california, colorado, connecticut, delaware, florida, hawaii, idaho,
    illinois, indiana, iowa, kansas, kentucky, louisiana, maine, maryland, massachusetts, michigan, minnesota,
    mississippi, missouri, montana, nebraska, nevada, new hampshire, new jersey, new mexico, north carolina,
    north dakota, ohio, oklahoma, oregon, pennsylvania, rhode island, south carolina, south dakota, tennessee,
    texas, utah, vermont, virginia, west virginia, wisconsin, wyoming, ontario, quebec, british columbia, alberta,
    bavaria, saxony, catalonia, andalusia, tuscany, lombardy, sicily, normandy, brittany, provence, flanders,
    queensland, new south wales, tasmania, cornwall, devon, kent, essex, surrey, sussex, norfolk, siberia,
    silicon valley, bay area""",
    "",
    "manhattan, brooklyn, queens, bronx, hollywood, westminster, shoreditch, camden, canary wharf, shibuya, kowloon",
)
_LEVEL_OF = {" ".join(name.split()): level for level, names in enumerate(_LEVELS) for name in names.split(",")}
_TOWN = _LEVELS.index("")
_REGION_ENDINGS = ("shire", " county", " province", " region", " state", " prefecture", " valley", " district")

STREETS = frozenset("street road lane avenue square boulevard drive way quay".split())
SPELLINGS = {
    **dict.fromkeys(("us", "u s", "usa", "u s a", "america", "united states of america"), "united states"),
    **dict.fromkeys(("uk", "u k", "britain", "great britain"), "united kingdom"),
    **{"holland": "netherlands", "czechia": "czech republic", "uae": "united arab emirates"},
}


def level(key: str) -> int:
    """0 for a continent, and more for each smaller kind of place. Any name that is not listed is taken for a town."""
    if key.rpartition(" ")[2] in STREETS:
        return len(_LEVELS)
    return _LEVEL_OF.get(key, _TOWN - key.endswith(_REGION_ENDINGS))
