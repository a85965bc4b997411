"""Calls that train a model, and may watch or choose on other rows while they do."""

from dataclasses import dataclass
from functools import partial

from holdout_guard.core.wording import word_set
from holdout_guard.flow import containers, scoring, subsets
from holdout_guard.flow.effects.passing import first_data
from holdout_guard.flow.objects import Call, Container, Role, Thing, data_of, first_of, objects_of, things_in
from holdout_guard.flow.rows import Loop, Mark, MarkKind, Score
from holdout_guard.flow.run import Run, library_loop
from holdout_guard.flow.trace import Action
from holdout_guard.flow.values import ABSENT, ANY, Data, Value, all_merged, of_object

_KERAS_FIGURES = word_set(
    "loss acc accuracy binary_accuracy categorical_accuracy sparse_categorical_accuracy auc precision recall f1_score "
    "mae mse mean_absolute_error mean_squared_error root_mean_squared_error"
)


def settings(call: Call, names: str) -> list[Value]:
    """Returns arguments of the call, of what made its receiver, or of a dictionary or an object of settings in either.

    A name such as `^3` is a position in the call that made the receiver.
    """
    made_by = [thing.made_by for thing in things_in(call.receiver, depth=0)]
    words = " ".join(name for name in names.split() if name.isidentifier())
    found = call.all(names)
    for maker in made_by:
        found += maker.all(" ".join([words, *(name[1:] for name in names.split() if name.startswith("^"))]))
    for argument in [*call.arguments, *(argument for maker in made_by for argument in maker.arguments)]:
        for mapping in objects_of(argument, Container):
            found += [mapping.fields[word] for word in words.split() if word in mapping.fields]
        for thing in objects_of(argument, Thing):
            found += thing.made_by.all(words) if thing.role is Role.OTHER else []
    return found


def setting(call: Call, names: str) -> Value:
    return next(iter(settings(call, names)), ABSENT)


@dataclass(frozen=True)
class Learns:
    """Trains on the arguments `rows`, and scores `watched` as it goes.

    It chooses on those if a callback says so, or if any of the settings `chooses` is on.
    """

    rows: str = "0 1 X x y"
    watched: str = ""
    chooses: str = ""
    chooses_unless: str = ""  # It always chooses, unless this setting is off.
    always_chooses: bool = False
    chooses_on_last: bool = False  # Of several watched sets, the others are only shown.
    adds: bool = False  # The model keeps what it learnt before.

    def __call__(self, run: Run, call: Call) -> Value:
        given = settings(call, self.rows) if "^" in self.rows else call.all(self.rows)
        data = all_merged(run.data(one, call.site) for one in given)
        models = train(run, call, data, adds=self.adds)
        watched = setting(call, self.watched)
        watch(run, call, run.data(watched, call.site), data, chooses=False)
        if self._chooses(call):
            watch(run, call, self._deciding(run, call, watched), data, chooses=True)
        if call.last_name in ("fit_predict", "fit_transform"):
            return run.table(scoring.prediction(run, call, models, data))
        return call.receiver if things_in(call.receiver, depth=0) else of_object(models[0])

    def _deciding(self, run: Run, call: Call, watched: Value) -> Data:
        """Returns the one of several watched sets that is chosen on."""
        by_name = first_of(watched, Container)
        if by_name and by_name.is_mapping:  # Transformers has the set's name in that of the metric.
            metric = setting(call, "metric_for_best_model").text or ""
            named = [one for name, one in by_name.fields.items() if f"{name}_" in metric]
            return run.data(named[0], call.site) if named else run.data(watched, call.site).doubted()
        sets = containers.items_of(watched)
        if not self.chooses_on_last or not sets:
            return run.data(watched, call.site)
        is_named = any(thing.made_by.all("data_name") for thing in things_in(setting(call, "callbacks")))
        return run.data(watched, call.site).doubted() if is_named else run.data(sets[-1], call.site)

    def _chooses(self, call: Call) -> bool:
        if self.always_chooses:
            return True
        if self.chooses_unless and setting(call, self.chooses_unless).constants != (False,):
            return True
        return has_chooser(call) or any(one.is_on for one in settings(call, self.chooses))


def has_chooser(call: Call) -> bool:
    return any(thing.role is Role.CHOOSER for one in settings(call, "callbacks") for thing in things_in(one))


def train(run: Run, call: Call, data: Data, *, adds: bool) -> list[Thing]:
    """Trains the receiver, or else a new model, and returns what was trained."""
    models = things_in(call.receiver, depth=0) or [run.thing(call, Role.MODEL)]
    run.train(call, subsets.applied(data))
    for model in models:
        kinds = [MarkKind.MODEL, MarkKind.SEARCH] if model.role is Role.SEARCH else [MarkKind.MODEL]
        kept = {
            mark for mark in model.learnt if adds or (mark.kind is MarkKind.SEARCH and model.role is not Role.SEARCH)
        }
        model.learnt = frozenset(kept | {Mark(kind, call.site, data.parts, call.name) for kind in kinds})
        model.number = run.next_number()
        if model.role is Role.SEARCH:
            model.names["best_estimator_"] = of_object(Thing(model.made_by, Role.MODEL, model.number, model.learnt))
    return models


def watch(run: Run, call: Call, watched: Data, trained: Data, *, chooses: bool) -> frozenset[Score]:
    """Notes what is scored in each round of training, and returns those scores."""
    parts = watched.parts - trained.parts
    run.record(Action.CHOSEN_ON if chooses else Action.WATCHED, call, parts)
    return frozenset([Score(parts, frozenset(), run.loops, run.turn, library_loop())] if parts else [])


def learns_as_keras(run: Run, call: Call) -> Value:
    data = all_merged(run.data(one, call.site) for one in call.all("0 1 x y generator"))
    train(run, call, data, adds=True)
    watched = run.data(call.get("validation_data"), call.site)
    scores = Value(Data(scores=watch(run, call, watched, data, chooses=has_chooser(call))))
    for callback in containers.items_of(call.get("callbacks")) or ():
        at_end = partial(run.call_method, callback, "on_epoch_end", Call(call.site, "", [ANY, ANY]))
        run.repeat(Loop(tries_candidates=True), at_end)
    history = run.thing(call)
    history.names["history"] = run.mapping({f"val_{name}": scores for name in sorted(_KERAS_FIGURES)})
    return of_object(history)


def learns_if_model(run: Run, call: Call) -> Value:
    """Calls `fit` on an object that the table does not know. The arguments must show that it is a model."""
    if call.keywords.keys() & {"validation_data", "epochs", "callbacks", "steps_per_epoch"}:
        return learns_as_keras(run, call)
    if len(call.all("0 1 X x y")) < 2:
        run.trace.trains = True  # It may, although that is too little to block a commit on.
        return call.receiver
    return Learns(watched="eval_set", chooses="early_stopping_rounds")(run, call)


def sets_parameters(run: Run, call: Call) -> Value:
    for thing in things_in(call.receiver, depth=0):
        thing.made_by = thing.made_by._replace(keywords={**thing.made_by.keywords, **call.keywords})
    return call.receiver


def cross_validates(run: Run, call: Call) -> Value:
    data = all_merged(run.data(one, call.site) for one in call.all("1 2 X y dtrain train_set"))
    run.trace.trains = True
    run.record(Action.CROSS_VALIDATED, call, data.parts, data.marks)
    return ANY


def back_propagates(run: Run, call: Call) -> Value:
    """Notes a loss's gradients. Without an optimiser's step they may only explain a prediction, or attack it."""
    loss = call.receiver if data_of(call.receiver).is_of_rows and not things_in(call.receiver) else call.get("0")
    run.gradients.append((call, data_of(loss), run.loops))
    return ANY


def steps(run: Run, call: Call) -> Value:
    for backward, data, loops in run.gradients:
        if loops >= run.loops:
            run.train(backward, data)
    run.gradients = []
    return ANY


def runs_session(run: Run, call: Call) -> Value:
    """Does as TensorFlow 1's `Session.run`, which trains if it is asked for an optimiser's operation."""
    data = run.data(call.get("1 feed_dict"), call.site)
    if any(thing.role is Role.OPTIMISER for thing in things_in(call.get("0 fetches"))):
        run.train(call, data)
        return ANY
    predicted = scoring.prediction(run, call, [], data)
    return run.table(scoring.as_figure(run, predicted))


def shows_a_network(run: Run, call: Call) -> Value:
    """Calls a method that only a network has, and so tells that an object of an unknown class is one."""
    for thing in things_in(call.receiver, depth=0):
        if thing.role is Role.OTHER:
            thing.role = Role.MODEL
    return ANY


def loads_weights(run: Run, call: Call) -> Value:
    run.vary_model(run.loops)
    for model in things_in(call.receiver, depth=0):
        model.number = run.next_number()
    return ANY


def predicts(run: Run, call: Call) -> Value:
    value, data = first_data(run, call)
    predicted = scoring.prediction(run, call, things_in(call.receiver, depth=0), data)
    return run.table(predicted, is_one_case=value.is_one_case)


def answers(run: Run, call: Call) -> Value:
    """Asks a language model, whose prompt is as much a setting as its name is."""
    data = all_merged(run.data(one, call.site) for one in call.arguments)
    return Value(scoring.prediction(run, call, [], data))


@dataclass(frozen=True)
class Evaluates:
    """Predicts the arguments `rows` and scores the predictions."""

    rows: str = "0 1 X x y"

    def __call__(self, run: Run, call: Call) -> Value:
        given = call.all(self.rows) or settings(call, self.rows)
        return scored(run, call, all_merged(run.data(one, call.site) for one in given))


def scored(run: Run, call: Call, data: Data) -> Value:
    predicted = scoring.prediction(run, call, things_in(call.receiver, depth=0), data)
    return Value(scoring.score(run, call, predicted))
