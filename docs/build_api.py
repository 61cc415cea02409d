"""Build the API reference from the docstrings: `python docs/build_api.py FOLDER`."""

import sys
from pathlib import Path

import pdoc

import sureness


def import_lazy_names(module):
    """pdoc reads a module's dictionary, which lacks the names that are imported on first use."""
    for name in module.__all__:
        setattr(module, name, getattr(module, name))


if __name__ == "__main__":
    import_lazy_names(sureness)
    pdoc.render.configure(docformat="numpy", show_source=False)
    pdoc.pdoc("sureness", output_directory=Path(sys.argv[1]))
