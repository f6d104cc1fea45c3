"""Which conventions go with a prompt, and which stated rules they have overtaken."""

from collections.abc import Sequence
from dataclasses import dataclass

from keepsake.core import Core
from keepsake.language import opinions_of_rule
from keepsake.learning.conventions.confidence import accepted_at, in_force
from keepsake.model import privacy
from keepsake.model.records import Convention, Memory
from keepsake.recall.access import AccessFilter
from keepsake.recall.hits import Hit, hit_of_convention


@dataclass(frozen=True)
class Guidance:
    conventions: list[Hit]
    overtaken: set[str]
    """The ids of memories such as "Always use tabs", which a later correction went against."""


def guidance(core: Core, access: AccessFilter, recalled: Sequence[Hit]) -> Guidance:
    """A model is never told two opposite things: of a rule and a convention, the later goes."""
    visible = filter(access.sees_convention, core.store.all(Convention))
    by_topic = {each.topic: each for each in in_force(visible, core.now())}
    overtaken = set()
    for rule in (hit.record for hit in recalled):
        if not (by_topic and isinstance(rule, Memory) and privacy.is_instruction(rule)):
            continue
        opinions = opinions_of_rule(rule.text)
        for opinion in opinions:
            convention = by_topic.get(opinion.topic)
            if convention is None or (convention.text == opinion.text) == opinion.accepted:
                continue
            if accepted_at(convention) < rule.last_touched_at:
                del by_topic[convention.topic]
            elif len(opinions) == 1:
                overtaken.add(rule.id)
    latest_first = sorted(by_topic.values(), key=accepted_at, reverse=True)
    return Guidance([hit_of_convention(each) for each in latest_first], overtaken)
