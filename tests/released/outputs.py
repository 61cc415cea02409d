"""What is recorded of a result or a fitted estimator."""

import json
import warnings

from sureness import SubsetSampler, SurenessWarning, gp, hyperblocks
from tests.released.plain import plain


def quietly(case):
    """Run a case whose warnings are in its result already."""
    with warnings.catch_warnings(action="ignore", category=SurenessWarning):
        return case()


def of_result(result):
    """Return `to_dict()`, and the details that it leaves out."""
    return plain({**result.to_dict(), "details": _details(result)})


def _details(result):
    match result.kind:
        case "measure":
            return {
                "subsets": [int(row) for run in result.runs for row in run.subset],
                "pools": [int(row) for split in result.splits for row in split.pool],
            }
        case "comparison":
            return [_details(model) for model in result.models]
        case "select":
            suspects = result.suspects
            return {
                "validation": result.validation,
                "test": result.test,
                "trace": {"rows": result.trace.rows, "scores": result.trace.scores},
                "doubt": None if suspects is None else suspects.doubt,
            }
        case "forecast":
            return {"low": result.band.low, "high": result.band.high}
        case "estimate":
            return {"counts": result.counts, "edges": result.edges}
        case "blocks":
            return {"subset": result.subset, "decided by": result.held_out.block}
    return {}


def of_fitted(model, X):
    """Return what an estimator or a formula has learnt, and what it predicts for X."""
    match model:
        case SubsetSampler():
            names = ["sample_indices_", "validation_score_", "reached_"]
            return plain({name: getattr(model, name) for name in names})
        case gp.Formula():
            more = {
                "text": str(model),
                "json": json.loads(model.to_json()),
                "rules": model.rules(),
                "evaluate": model.evaluate(X),
            }
        case hyperblocks.HyperblockClassifier():
            more = {
                "rules": model.rules(),
                "boundary_rows": [row for block in model.blocks_ for row in block.boundary_rows],
                "classes_": model.classes_,
                "otherwise_": model.otherwise_,
                "predict_proba": model.predict_proba(X).ravel(),
                "contains": model.contains(X).ravel(),
                "explain": model.explain(X),
            }
        case _:
            names = ["expression_", "error_", "node_evaluations_", "case_rows_", "stopped_by_"]
            more = {name: getattr(model, name) for name in names}
            more["history_"] = {key: model.history_[key] for key in ("cases", "error", "size")}
            if isinstance(model, gp.SymbolicClassifier):
                more["decision_function"] = model.decision_function(X).ravel()
    return plain({"predict": model.predict(X), **more})
