"""Evaluates a command: judges its words, and follows them into the script or the shell function that it starts."""

from holdout_guard.core.paths import folder_of
from holdout_guard.references import syntax
from holdout_guard.references.evaluation.choices import mark_chosen
from holdout_guard.references.evaluation.functions import invoke
from holdout_guard.references.evaluation.imports import import_
from holdout_guard.references.evaluation.judging import checked, inner_code, use
from holdout_guard.references.evaluation.listings import opened
from holdout_guard.references.evaluation.programs import hand_over
from holdout_guard.references.evaluation.settings import POSITIONAL, Keys
from holdout_guard.references.evaluation.state import Evaluation
from holdout_guard.references.evaluation.values import (
    ANYTHING,
    Slot,
    String,
    Value,
    closures,
    elements,
    reaches,
    text_of,
    union,
)
from holdout_guard.references.evaluation.words import arguments, is_own, pieces, script_of
from holdout_guard.references.hints import SlotRole
from holdout_guard.references.tools import reads_files
from holdout_guard.source.paths import ROOT


def command(state: Evaluation, node: syntax.Command, slot: Slot) -> Value:
    values = [union(elements(state.value(word))) for word in node.words]
    words = [text_of(value) for value in values]
    if not words:
        return ANYTHING
    if len(words) > 1 and words[0] in ("source", "."):
        return import_(state, syntax.Import(node.span, "path", words[1].replace(ROOT, ""), "*"), slot)

    scope = state.scopes.frame.scope
    folder = folder_of(scope.file)
    script_place, script = script_of(words, lambda word: state.modules.resolver.script(word, folder))
    if is_own(words) or (script and script in state.target.held_out.runners):
        return ANYTHING

    given = _judge_words(state, node, values, script_place, slot)
    if shell_functions := closures(scope.get(words[0]) or ()):
        after_name = [value for _, value in given[1:]]
        invoke(state, shell_functions[0], after_name, {}, state.hits.site(node, slot))
    elif script:
        hand_over(state, script, given)
    else:
        hand_over(state, None, [(keys, value) for keys, value in given if keys != POSITIONAL])
    return ANYTHING


def _judge_words(
    state: Evaluation, node: syntax.Command, values: list[Value], script_place: int | None, outer: Slot
) -> list[tuple[Keys, Value]]:
    """Judges each argument, and returns those that the program is given, each under its option's name."""
    words = [text_of(value) for value in values]
    given = []
    for argument in arguments(words, is_piped=node.is_piped):
        word = node.words[argument.place]
        role = SlotRole.UNOPENED if outer.role is SlotRole.UNOPENED else argument.role
        slot = Slot(argument.keys[-1], role)
        if argument.language:
            inner_code(state, syntax.Code(word.span, argument.language, words[argument.place]), slot)
            continue
        site = state.enclosing or state.hits.site(word, slot)
        value = checked(state, _in_pieces(values[argument.place], argument.prefix), word, slot)
        if argument.role is SlotRole.INERT:
            continue
        use(state, reaches(value), site)
        if state.folders.has_results and argument.place and reads_files(words[0]):
            opened(state, value, site, reads=True)
        if argument.place != script_place:
            given.append((argument.keys, mark_chosen(state, value, site)))
    return given


def _in_pieces(word: Value, prefix: int) -> Value:
    """Returns the paths and names that a word may hold after its first `prefix` characters."""
    found = []
    for atom in word:
        if isinstance(atom, String):
            found += [atom._replace(text=piece) for piece in pieces(atom.text[prefix:])]
    return tuple(found)
