"""Makes the weights that ship. None of this is in the wheel; see docs/guides/training.md.

- A *source* is a public git repository, at a fixed commit, that holds other people's data.
- A *corpus* is a JSON Lines file that `training.corpora` converts from a source.
- The *training text*, under `text/`, is model-written and belongs to this project.
- A *weight file* ships in `mlask_lexicons`. Each has one module here, whose `build` writes it.
"""

from pathlib import Path

TEXT = Path(__file__).parent / "text"
