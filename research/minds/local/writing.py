from kg.trail import *


def write(dossier, models):
    return Draft(
        sections=tuple(
            Section(
                heading=q,
                questions=(q,),
                blocks=(
                    Block(
                        kind="list", rows=tuple((Sentence(text=dossier.facts[i].text, facts=(i,)),) for i in ids[:15])
                    ),
                ),
            )
            for q, ids in dossier.findings.items()
            if ids
        )
    )
