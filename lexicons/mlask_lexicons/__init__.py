"""Data only: the word lists and learned weights that `mlask` and `kaoiro` read."""
