"""Fit the forecast's prior, and write it into the package."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from benchmarks.prior.fitting import fitted, material
from studies.datasets import argument_parser
from sureness._curves import prior as shipped


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--cache", type=Path, help="a folder that keeps our own curves")
    parser.add_argument("--out", type=Path, default=Path(shipped.__file__).with_suffix(".npz"))
    options = parser.parse_args()
    curves, pilots = material(options.data, options.cache)
    prior = asdict(fitted(curves, pilots))
    np.savez_compressed(options.out, **{key: np.float16(value) for key, value in prior.items()})
    print(
        f"{len(curves):,} curves and {len(pilots):,} pilots, in {options.out.stat().st_size:,} "
        "bytes."
    )
    print({key: np.round(value, 2).tolist() for key, value in list(prior.items())[3:]})


if __name__ == "__main__":
    main()
