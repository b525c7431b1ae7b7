"""The model dialog: a form, a queue of runs, and a library of models."""
