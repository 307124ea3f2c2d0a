"""The field kit: recording a fading handprint, keeping it in custody, and ranking who left it.

A case is a folder (`case`) with a hash-chained log (`custody`), from which `paperwork` works out
the exhibits. `recorder` writes frames from one of the `sources` into it, while `page` shows what
the `viewfinder` makes of them. `adding` takes in other cameras' files.

An `observation` is what one exhibit shows: the print's features, its `quality` and its age
(`fading`). `examination` searches one of the `galleries` for each and, given a `validation` set,
adds a `likelihood` ratio. `report` prints it all.
"""
