"""`train(X, y)`, which returns a function from rows to predictions, as an estimator."""

import inspect
import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np

from sureness._core.containers import take
from sureness._core.errors import InputError
from sureness._core.global_random import globally_seeded
from sureness._engine.own_models.base import OwnModel
from sureness._engine.own_models.deadline import interruptible
from sureness._engine.own_models.outputs import BrokenModel, Outputs

_AROUND_A_NETWORK = """\
A torch.nn.Module doesn't say how it is trained. Give a function that trains a new one:

def train(X, y):
    net = Net()
    ...  # your training loop
    net.eval()
    return lambda X: net(X).softmax(dim=1)"""


class FunctionModel(OwnModel):
    """`labels_like` is an empty tensor, if the labels were given as one."""

    def __init__(
        self,
        train: Callable[..., Any],
        task: str | None = None,
        labels_like: Any = None,
        random_state: int | None = None,
    ) -> None:
        self.train, self.task = train, task
        self.labels_like, self.random_state = labels_like, random_state

    def __repr__(self) -> str:
        bound = partial(self.train)  # which joins the keywords of a partial
        train, keywords = bound.func, bound.keywords
        plain = [f"{k}={v!r}" for k, v in keywords.items() if isinstance(v, str | int | float)]
        name = getattr(train, "__name__", type(train).__name__)
        return f"{name}({', '.join(plain)})" if plain else name

    @property
    def takes_weights(self) -> bool:
        return "sample_weight" in inspect.signature(self.train).parameters

    def settings(self) -> dict[str, Any]:
        """Return the function's own keywords, which `--param` may set."""
        parameters = list(inspect.signature(self.train).parameters.values())[2:]
        return {p.name: p.default for p in parameters if p.default is not p.empty}

    def change(self, **settings: Any) -> None:
        self.train = partial(self.train, **settings)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, classes: Any = None) -> Self:
        self._note_labels(y, classes)
        if (like := self.labels_like) is not None:
            y = like.new_tensor(y).reshape(-1, *like.shape[1:])
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        had_torch = "torch" in sys.modules
        with globally_seeded(self.random_state or 0), interruptible():
            self._predictor = self.train(X, y, **weights)
        if not had_torch and "torch" in sys.modules:
            warnings.warn(
                "PyTorch was imported during a training, too late to be seeded. For the same "
                "result each time, import it at the top of the file.",
                stacklevel=1,
            )
        if not callable(self._predictor):
            raise BrokenModel(
                f"{self!r} must return a function from rows to predictions, such as "
                f"model.predict; it returned {type(self._predictor).__name__}."
            )
        # Two rows show whether it has probabilities, and any fault in its outputs.
        self._called(take(X, np.arange(min(2, len(y)))))
        self._last: tuple[Any, Outputs] | None = None
        return self

    def predict(self, X: Any) -> Any:
        self._last = X, self._called(X)
        return self._last[1].predictions

    def _outputs(self, X: Any) -> Outputs:
        """Probabilities that are asked for right after the predictions come from the same call."""
        last, self._last = self._last, None
        return last[1] if last is not None and last[0] is X else self._called(X)

    def _called(self, X: Any) -> Outputs:
        with globally_seeded(self.random_state or 0), interruptible():
            output = self._predictor(X)
        try:
            return self._read(output, X)
        except BrokenModel as error:
            raise BrokenModel(f"Can't read the predictions of {self!r}. {error}") from None


def is_function(model: Any) -> bool:
    return callable(model) and not isinstance(model, type) and not hasattr(model, "fit")


def refuse_network(model: Any) -> None:
    module = getattr(sys.modules.get("torch.nn"), "Module", ())
    is_network = issubclass(model if isinstance(model, type) else type(model), module)
    if is_network and not hasattr(model, "get_params"):
        raise InputError(_AROUND_A_NETWORK)


def takes_arguments(function: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * count)
    except (TypeError, ValueError):
        return False
    return True
