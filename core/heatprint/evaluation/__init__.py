"""The papers' protocols on a study, and how a door would do on it.

`study` lists the files, with `captures_table`, and `samples` reads them. `protocols` says who is
compared with whom, `trials` compares them, and `grid` repeats the plate's draws over time and
feature count. `metrics` and `figures` sum the scores up. `door_trials` presents the study to the
default method as a door would meet it, and `door_figures` sums that up in `rates`. `run` does all
that in order. `report` writes the outcome, from `summary`, `door_report`, `page` and `plots`.
"""
