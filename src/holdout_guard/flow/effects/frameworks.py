"""Frameworks that find their data by themselves: in a module's hooks, or in a file of settings."""

from holdout_guard.flow import containers, files, scoring
from holdout_guard.flow.effects.learning import Learns, has_chooser, scored, setting, settings, train, watch
from holdout_guard.flow.effects.settings import settings_file
from holdout_guard.flow.effects.texts import joined_path
from holdout_guard.flow.objects import Call, Container, Instance, data_of, first_of, may_be, things_in
from holdout_guard.flow.run import Run
from holdout_guard.flow.trace import Action
from holdout_guard.flow.values import ANY, NO_DATA, Data, Value, all_merged, constant, merged


def lightning_fits(run: Run, call: Call) -> Value:
    training = _loader(run, call, "1 train_dataloaders train_dataloader", "train_dataloader", "fit")
    validation = _loader(run, call, "2 val_dataloaders", "val_dataloader", "fit")
    train(run, call, training, adds=True)
    scores = watch(run, call, validation, training, chooses=has_chooser(call))
    for trainer in things_in(call.receiver, depth=0):
        trainer.names["callback_metrics"] = Value(Data(scores=scores))
    return ANY


def lightning_scores(run: Run, call: Call) -> Value:
    hook = "val_dataloader" if call.last_name == "validate" else f"{call.last_name}_dataloader"
    return scored(run, call, _loader(run, call, "1 dataloaders test_dataloaders", hook, call.last_name))


def _loader(run: Run, call: Call, names: str, hook: str, stage: str) -> Data:
    """Returns the rows of a loader that is given, or else of the one that a data module or the model supplies."""
    suppliers = [one for one in call.all("datamodule 1 0 model") if may_be(one, Instance)]
    given = call.get(names)
    if given.is_given and given not in suppliers:
        return run.data(given, call.site)
    for supplier in suppliers:
        run.call_method(supplier, "setup", Call(call.site, "", [constant(stage)]))
        if (loader := run.call_method(supplier, hook, Call(call.site, ""))) is not None:
            return run.data(loader, call.site)
    return NO_DATA


def trainer_trains(run: Run, call: Call) -> Value:
    """Does as the `train` of a Hugging Face `Trainer`, which scores nothing unless it is given a strategy for that."""
    call = call._replace(positional=())
    strategies = settings(call, "eval_strategy evaluation_strategy")
    is_watching = any(one.text != "no" for one in strategies) or setting(call, "load_best_model_at_end").is_given
    watched = "eval_dataset ^4" if is_watching or has_chooser(call) else ""
    return Learns("train_dataset ^3", watched, "load_best_model_at_end", adds=True)(run, call)


def trainer_searches(run: Run, call: Call) -> Value:
    run.record(Action.CHOSEN_ON, call, run.data(setting(call, "eval_dataset ^4"), call.site).parts)
    return ANY


def trainer_predicts(run: Run, call: Call) -> Value:
    data = run.data(call.get("0 test_dataset"), call.site)
    predictions = run.table(scoring.prediction(run, call, things_in(call.receiver, depth=0), data))
    metrics = Value(scoring.score(run, call, predictions.data))
    return run.mapping({"predictions": predictions, "label_ids": run.table(data), "metrics": metrics})


def yolo_trains(run: Run, call: Call) -> Value:
    """Ultralytics keeps the epoch that does best on `val`, unless it is told not to validate."""
    training = _yolo_split(run, call, "train")
    train(run, call, training, adds=True)
    if call.get("val").constants != (False,):
        run.record(Action.CHOSEN_ON, call, _yolo_split(run, call, call.get("split").text or "val").parts)
    for model in things_in(call.receiver, depth=0):
        model.names["data"] = call.get("data")
    return ANY


def yolo_scores(run: Run, call: Call) -> Value:
    return scored(run, call, _yolo_split(run, call, call.get("split").text or "val"))


def _yolo_split(run: Run, call: Call, split: str) -> Data:
    earlier = [model.names["data"] for model in things_in(call.receiver, depth=0) if "data" in model.names]
    named = next(iter([*call.all("data"), *earlier]), ANY)
    data = NO_DATA
    for text in named.texts:
        path = run.path(text)
        written = run.trace.written.get(path) or run.written_by_others.get(path)
        described = first_of(settings_file(run, call, path) or (written.value if written else ANY), Container)
        if described and split in described.fields:
            folder = described.fields.get("path") or constant(path.rpartition("/")[0] or ".")
            listed = described.fields[split]
            found = (_yolo_images(run, call, folder, one) for one in containers.items_of(listed) or [listed])
            data = merged(data, all_merged(found))
    return data


def _yolo_images(run: Run, call: Call, folder: Value, images: Value) -> Data:
    # Exports from Roboflow spell `../valid/images`, which Ultralytics seeks without the `../`.
    relative = images._replace(constants=tuple(text.removeprefix("../") for text in images.texts))
    return data_of(files.read(run, call, joined_path([folder, relative])) or ANY)
