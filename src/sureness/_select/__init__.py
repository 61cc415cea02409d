"""The smallest sufficient subset of training rows.

Three sets of rows have three jobs. A strategy sees only the *pool*, through a `PoolView`, and
proposes subsets of it. The `Validator` judges them on the *validation* rows, and so decides when to
stop. The *test* rows are scored once the subset is settled.
"""
