"""Tensors and data sets. `.ci/check_embed` installs what they need."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.naive_bayes import GaussianNB

import sureness
from sureness._core.problem import Problem
from sureness._engine.as_estimator import as_estimator
from sureness._engine.fingerprint import fingerprint

torch = pytest.importorskip("torch")
data = torch.utils.data
pytestmark = pytest.mark.filterwarnings("ignore::sureness.SurenessWarning")

X, Y = make_classification(200, 6, n_informative=4, n_classes=3, class_sep=2, random_state=0)
SEARCH = {"target": 0.7, "splits": 2, "runs": 1, "step": 40, "assurance": None, "fast": False}


def hugging_face(X):
    return pytest.importorskip("datasets").Dataset.from_dict({"x": X.tolist()})


# How to make each container, the type in which its rows come, and how to read them.
CONTAINERS = {
    "tensor": (lambda X: torch.tensor(X).reshape(-1, 2, 3), "Tensor", lambda X: X.flatten(1)),
    "with gradients": (lambda X: torch.tensor(X, requires_grad=True), "Tensor", lambda X: X.data),
    "tensors": (lambda X: list(torch.tensor(X)), "list", torch.stack),
    "data set": (
        lambda X: data.TensorDataset(torch.tensor(X)),
        "Subset",
        lambda X: torch.cat([batch for (batch,) in data.DataLoader(X, 64)]),
    ),
    "hugging face": (hugging_face, "Dataset", lambda X: np.array(X["x"])),
    "column": (lambda X: hugging_face(X)["x"], "ndarray", np.asarray),
}
each_container = pytest.mark.parametrize(
    ("make", "kind", "read"), CONTAINERS.values(), ids=CONTAINERS
)


def bayes(read, kinds):
    def train(X, y):
        kinds.add(type(X).__name__)
        model = GaussianNB().fit(read(X), y)
        return lambda X: torch.tensor(model.predict_proba(read(X)), requires_grad=True)

    return train


def network(X, y):
    net = torch.nn.Sequential(torch.nn.Linear(6, 8), torch.nn.Dropout(), torch.nn.Linear(8, 3))
    optimiser = torch.optim.SGD(net.parameters(), 0.1)
    for _ in range(10):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(net(X), y).backward()
        optimiser.step()
    return lambda X: net(X).softmax(dim=1)


def scores(result):
    return [split.full_score for split in result.splits], [run.rows for run in result.runs]


@each_container
def test_it_scores_as_the_array_does_and_its_copies_are_left_out(make, kind, read, tmp_path):
    rows, kinds = np.r_[0:200, 0:50], set()
    options = SEARCH | {"journal": tmp_path / "journal"}
    found = sureness.measure(bayes(read, kinds), make(X[rows]), torch.tensor(Y[rows]), **options)
    assert (kinds, found.data.copies) == ({kind}, 50)
    assert found.full_score == pytest.approx(
        sureness.measure(GaussianNB(), X[rows], Y[rows], **SEARCH).full_score, abs=0.05
    )
    tested = {"test": (make(X[150:]), Y[150:]), **SEARCH}
    found = sureness.measure(bayes(read, kinds), make(X[:150]), Y[:150], **tested)
    assert found.full_score == GaussianNB().fit(X[:150], Y[:150]).score(X[150:], Y[150:])


@each_container
def test_every_verb_takes_it(make, kind, read):
    rows, train = make(X), bayes(read, set())
    assert sureness.measure(train, rows, Y, target=0.6).plan.verdict == "enough"
    assert sureness.forecast(train, rows, Y, budget="8fits").full_score > 0.75
    assert sureness.select(train, rows, Y, size=30, budget="40fits").test_score > 0.6
    campaign = sureness.Campaign(rows, estimator=train)
    for _ in range(2):
        campaign.tell(asked := campaign.ask(40), torch.tensor(Y[asked]))
    assert (campaign.labels()["label"] == Y).mean() > 0.75


def test_a_column_that_leaks_is_blanked_in_a_tensor():
    left = Problem.of(torch.tensor(np.column_stack([X, Y])), Y).rows.X
    assert torch.equal(left, torch.tensor(np.column_stack([X, 0 * Y])))


def test_rows_that_print_alike_are_no_copies():
    rows = torch.zeros(60, 2_000)
    rows[:, 1_000] = torch.arange(60)
    assert Problem.of([{"pixels": row} for row in rows], Y[:60]).left_out.copies == 0


def test_a_few_categories_repeat_by_chance():
    rows = data.TensorDataset(torch.tensor(X > 0).float())
    assert Problem.of(rows, Y).left_out.copies == 0


def test_a_data_set_is_never_held_whole():
    class Large(data.Dataset):
        def __len__(self):
            return 200

        def __getitem__(self, row):
            return np.full(100_000, row) + np.random.random()

    def train(X, y):
        return lambda X: Y[X.indices]

    sureness.measure(train, data.TensorDataset(torch.tensor(X)), Y, **SEARCH)  # for its imports
    tracemalloc.start()
    sureness.measure(train, Large(), Y, **SEARCH)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * 800_000


def test_a_network_gives_one_result_for_any_workers_and_leaves_torch_as_it_was():
    given = network, torch.tensor(X, dtype=torch.float32), torch.tensor(Y)
    options = SEARCH | {"scoring": "neg_log_loss", "target": -0.8}
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    one = scores(sureness.measure(*given, **options))
    assert torch.equal(torch.get_rng_state(), state) and torch.get_num_threads() == threads
    assert scores(sureness.measure(*given, **options, n_jobs=2)) == one


def test_a_journal_sees_the_network_and_the_tensors_that_a_function_reads():
    def digest(width, start):
        weights = torch.full((3,), start)

        class Net(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.layer = torch.nn.Linear(6, 3)

            @torch.no_grad()
            def forward(self, X):
                return self.layer(X)[:, :width]

        return fingerprint({"model": as_estimator(lambda X, y: (Net(), weights))}, True)

    assert digest(3, 0.5) == digest(3, 0.5) not in (digest(2, 0.5), digest(3, 1.5))


@pytest.mark.parametrize("bare", [torch.nn.Linear(6, 3), torch.nn.Linear])
def test_a_bare_network_is_shown_its_wrapper(bare):
    with pytest.raises(sureness.InputError, match=r"def train\(X, y\):"):
        sureness.measure(bare, X, Y)


def test_the_manuals_network_gets_a_plan(tmp_path, monkeypatch, capsys):
    page = Path(__file__).parents[2] / "docs" / "how-to" / "size-a-network.md"
    example = page.read_text(encoding="utf-8").split("```text")[1].split("```")[0]
    monkeypatch.chdir(tmp_path)
    exec(example.replace("range(400)", "range(150)").replace("0.95", "0.85"), {})  # noqa: S102
    assert capsys.readouterr().out.startswith("Plan on")


def test_a_loader_is_refused():
    with pytest.raises(sureness.InputError, match="taken by position"):
        sureness.measure(network, data.DataLoader(torch.tensor(X)), Y)
