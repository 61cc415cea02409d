"""Seeded commands. Those with few flags pin the command line's defaults."""

import json
import re

from tests.released.plain import plain, without_durations
from tests.released.terminal import beside_messy_csv, run, succeed

CLASSES = "messy.csv --drop id,site,mass,weight"
QUANTITY = "messy.csv --label mass --drop id,site,weight,class"
STUDY = "--splits 2 --runs 1 --step 8"
SMALL_RUN = "--population-size 30 --generations 3"

CASES = {
    "measure-defaults": "measure iris --model naive-bayes",
    "measure-as-found": f"measure messy.csv {STUDY}",
    "measure-regression": f"measure {QUANTITY} {STUDY} --target 80% --scale standard --seed 3",
    "measure-groups-weights": "measure messy.csv --drop id --drop mass --groups site "
    f"--sample-weight weight --model tree --param max_depth=2 --recall moss=0.7 {STUDY}",
    "measure-remove": f"measure {CLASSES} --model knn --direction remove --patience 2 --no-fast "
    f"--min-rows 6 --sampling random --train-size 30,80% --curves --target 0.8 {STUDY}",
    "measure-bisect": f"measure {CLASSES} --model sklearn.tree:ExtraTreeClassifier --scale none "
    f"--schedule bisect --budget 4fits --scoring f1 --target 0.8 --jobs 1 {STUDY}",
    "measure-several": f"measure {CLASSES} --model svm --model knn "
    f"--param knn.n_neighbors=1 {STUDY}",
    "select-defaults": f"select {CLASSES} --model knn",
    "select-options": f"select {CLASSES} --strategy medoids --size 8 --no-prune --no-suspects "
    "--others tree --validation-size 15 --test-size 25% --exhaustive 0 --epsilon 0.1",
    "forecast-defaults": "forecast iris --model naive-bayes",
    "forecast-options": f"forecast {QUANTITY} --target 0.9 --at 500 --at 3x --reliability 50% "
    "--splits 2 --runs 1 --train-size 40 --min-rows 8 --sampling random",
    "estimate-defaults": "estimate diabetes",
    "estimate-options": f"estimate {QUANTITY} --bin-width 10% --cases 5 --generations 9 "
    "--coverage 80%",
    "estimate-reading": "estimate messy.csv --label 6 --task classification --separator ';' "
    "--decimal comma --header 1 --encoding utf-8 --missing '?' --categorical constant "
    "--numeric height --test messy.csv",
    "evolve-defaults": f"evolve {CLASSES}",
    "evolve-options": f"evolve {QUANTITY} {SMALL_RUN} --cases 20 --case-sampling fixed --loss mae "
    "--functions arithmetic --terminals variable,constant --no-linear-scaling --init-depth 1 3 "
    "--max-depth 5 --max-size 15 --parsimony 0.01 --crossover 0.5 --mutation 0.4 --elitism 2 "
    "--tournament-size 4 --score-every 1 --train-size 80%",
    "evolve-sweep": f"evolve {CLASSES} {SMALL_RUN} --sweep 10,entropy",
    "blocks-defaults": f"blocks {CLASSES}",
    "blocks-options": f"blocks {CLASSES} --algorithm ihyper --purity 0.9 --min-support 3 "
    "--no-simplify --param margin=0.1 --train-size 30 --scale minmax",
    "blocks-grow": f"blocks {CLASSES} --grow --max-blocks 4 --min-purity 0.9 {STUDY}",
}

REFUSED = {
    "no-such-file": "measure absent.csv",
    "no-such-label": "measure messy.csv --label clas",
    "no-such-parameter": "measure iris --model knn --param neighbors=1",
    "wrong-task": f"blocks {QUANTITY}",
    "resume-without-out": "measure iris --resume",
    "no-such-folder": "report absent",
}


def json_output(name, flags=""):
    with beside_messy_csv():
        return plain(json.loads(succeed(f"{CASES[name]} {flags} --json").out))


def printed_output(name, flags=""):
    with beside_messy_csv():
        outcome = run(f"{(CASES | REFUSED)[name]} {flags}")
    # A wall time's length moves the fold of its line, so folded lines are joined.
    lines = re.sub(r"\n {3,}", " ", outcome.out).splitlines()
    return {
        "exit code": outcome.code,
        "stdout": [without_durations(line) for line in lines if line],
        # Its other lines are about compiling and expected times, which depend on the machine.
        "stderr": re.findall(r"^(?:Warning|Error): .*", outcome.err, re.MULTILINE),
    }
