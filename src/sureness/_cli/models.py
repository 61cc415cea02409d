"""`--model`, `--param` and `--scale`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from sureness._cli.flags import Flags, flag
from sureness._cli.terminal import invocation
from sureness._core.errors import InputError
from sureness._core.recipe import ModelRecipe, Scale
from sureness._engine.named_models import KNOWN_MODELS, NamedModel, build_models, model_family

if TYPE_CHECKING:
    from sureness._io.table import Table


@dataclass(frozen=True, kw_only=True)
class ModelFlags(Flags):
    section = "The model"
    model: list[str] | None = flag(
        "NAME",
        f"{', '.join(KNOWN_MODELS)}, or module:name for your own estimator or function "
        "train(X, y). Default: logistic, or ridge for regression.",
    )
    run: str | None = flag(
        "COMMAND",
        'A model in any language: "python train.py {train} {test} {out}". '
        "Limit each fit with --param timeout=SECONDS.",
    )
    param: list[str] | None = flag(
        "KEY=VALUE", "A parameter of the model, such as C=10; repeat for more."
    )
    scale: Scale | None = flag(None, "How numeric columns are scaled. Default: minmax.")

    def recipe(self) -> ModelRecipe:
        if self.run is not None:
            raise InputError(
                "--run is for measure and forecast on a file's rows. Here a command would train "
                "anew for each set of rows to predict, so give a function: --model module:name."
            )
        names = self.model or []
        if len(names) > 1:
            raise InputError("This verb takes one --model; `sureness measure` compares several.")
        return ModelRecipe(next(iter(names), None), tuple(self.param or ()), self.scale)

    def build(self, table: "Table") -> list[NamedModel]:
        if self.run is not None and (self.scale or table.embedded):
            raise InputError(
                "--run gets the file's own columns, so it takes no --scale or --embed."
            )
        return build_models(self.model or (), self.param or (), self.scale, table, self.run)

    def build_one(self, table: "Table") -> NamedModel:
        """Return the command's own model, which its result will record."""
        if self.run is not None and self.model:
            raise InputError("Give --model or --run; `sureness measure` compares the two.")
        recipe = replace(self, run=None).recipe()
        (model,) = self.build(table)
        invocation.get().model = ModelRecipe(model.name, recipe.params, recipe.scale)
        return model

    def family(self) -> Any:
        return model_family(self.recipe().name)
