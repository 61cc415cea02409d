"""The command's stdout holds its result alone, whatever a model prints."""

import json

from tests.contract import processes
from tests.contract.verbs import BY_NAME, answer, each_verb


@each_verb("estimator")
def test_what_a_model_prints_stays_out_of_the_result(verb, cli, plants_csv):
    outcome = cli("", *verb.arguments(plants_csv, model="tests.contract.models:Printing"))
    assert outcome.code == 0
    assert "plants.csv" in outcome.out
    assert "chatter" not in outcome.out


def test_what_c_code_and_workers_print_stays_out_of_the_json(cli, plants_csv):
    # select fits in its own process as well as in workers.
    def arguments(model):
        more = ("--suspects", "--json")
        return BY_NAME["select"].arguments(
            plants_csv, *more, model=f"tests.contract.models:{model}"
        )

    command = processes.start("-m", "sureness", *arguments("PrintingFromC"), "--jobs", 2)
    code, out, err = processes.finish(command)
    assert code == 0, err
    assert "chatter" not in out
    silent = cli("", *arguments("Centroids")).json
    assert answer(json.loads(out), "model") == answer(silent, "model")
