"""The rewriting Transformer of Buet (2022, 6.2.2): training and export. `docs/training.md` is its reference."""
