"""Finds a call in the table, and applies its effect."""

import re
from functools import cache

from holdout_guard.flow.effects import passing
from holdout_guard.flow.effects.making import Makes
from holdout_guard.flow.effects.passing import Effect
from holdout_guard.flow.objects import Call, Container, Instance, Role, Thing, may_be, things_in
from holdout_guard.flow.run import Run
from holdout_guard.flow.table import ALIASES, TABLE
from holdout_guard.flow.values import ABSENT, ANY, Value

_OF_IMPORTED_MODELS = ("fit", "predict", "predict_proba", "score")
_USUAL_NAMES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib", "sns": "matplotlib", "tf": "tensorflow"}


def call_function(run: Run, call: Call) -> Value:
    call = call._replace(name=_usual_spelling(call.name))
    if effect := _effect(call.name):
        return effect(run, call)
    if call.last_name in _OF_IMPORTED_MODELS and call.name.partition(".")[0] not in TABLE:
        return call_method(run, call.last_name, call._replace(receiver=ANY))
    return passing.unknown(run, call)


def call_method(run: Run, name: str, call: Call) -> Value:
    receiver = call.receiver
    things = things_in(receiver, depth=0)
    thing = next((one for one in things if one.role is not Role.OTHER), things[0] if things else None)
    call = call._replace(name=f"{thing.made_by.name}().{name}" if thing else f"?.{name}")
    if name == "__init__" and thing:  # of the library's class that one of the program's inherits from
        thing.made_by = call._replace(name=thing.made_by.name, receiver=ABSENT)
        return ANY
    if thing and (effect := _effect(call.name)):
        return effect(run, call)
    for section in _sections(receiver, thing):
        if effect := _in_section(section, name):
            return effect(run, call)
    return passing.unknown_method(run, call)


def _sections(receiver: Value, thing: Thing | None) -> list[str]:
    sections = []
    if thing:
        sections.append(f"<{thing.role.name.lower()}>")
    if may_be(receiver, Container):
        sections.append("<container>")
    elif receiver.texts:
        sections.append("<text>")
    return [*sections, "<any>"]


def attribute_effect(value: Value, name: str) -> Effect | None:
    if value.texts and (effect := _in_section("<text attribute>", name)):
        return effect
    return _in_section("<attribute>", name)


def new_thing(run: Run, call: Call) -> Thing:
    """Returns the part of an object that it has from the library's class which its own class inherits from."""
    call = call._replace(name=_usual_spelling(call.name))
    effect = _effect(call.name)
    return effect.thing(run, call) if isinstance(effect, Makes) else run.thing(call)


def is_data_set(instance: Instance) -> bool:
    return instance.base.made_by.name.endswith(("Dataset", "Sequence", "DataLoader", "ImageFolder"))


def unbound_name(name: str, star_imports: list[str]) -> str:
    """Returns what a name most likely is that nothing binds, as after `from x import *` or a deleted cell."""
    candidates = (_usual_spelling(f"{module}.{name}") for module in reversed(star_imports))
    listed = next((one for one in candidates if isinstance(_effect(one), Makes) or "sklearn" in one), None)
    if listed and _effect(listed):
        return listed
    if _effect(f"sklearn.{name}"):
        return f"sklearn.{name}"
    return _USUAL_NAMES.get(name, f"?.{name}")


@cache
def _usual_spelling(name: str) -> str:
    for alias, package in ALIASES.items():
        if name == alias or name.startswith(f"{alias}."):
            return package + name.removeprefix(alias)
    return name


@cache
def _effect(name: str) -> Effect | None:
    return _in_section(name.partition(".")[0], name)


@cache
def _in_section(section: str, name: str) -> Effect | None:
    return next((effect for expression, effect in _compiled(section) if expression.search(name)), None)


@cache
def _compiled(section: str) -> list[tuple[re.Pattern[str], Effect]]:
    return [(_expression(patterns), effect) for patterns, effect in TABLE.get(section, {}).items()]


def _expression(patterns: str) -> re.Pattern[str]:
    """Returns the expression for a line's patterns. That of a function fits no method, and the reverse."""
    spelled = patterns.replace(".", r"\.").replace("()", r"\(\)").replace("*", r"\w*").replace(" ", "|")
    return re.compile(rf"^(?:\w+\.)*(?:{spelled})$")
