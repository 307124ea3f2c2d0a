"""Where the plate's sensors and pegs are, in millimetres from sensor 0.

x grows with the column and y with the row; row 0 is the fingertip end. A sensor's number is
`row * COLUMNS + column`.
"""

import numpy as np

ROWS = 44
COLUMNS = 23
SHAPE = (ROWS, COLUMNS)
SENSORS = ROWS * COLUMNS
PITCH_MM = 5.0

_row, _column = np.divmod(np.arange(SENSORS), COLUMNS)
POSITIONS_MM = PITCH_MM * np.column_stack([_column + _row % 2 / 2, _row])
CENTRE_MM = POSITIONS_MM.mean(axis=0)

# For a right hand, palm down. Each peg stands midway between two sensors of one row.
PEGS_MM = np.array(
    [
        [47.5, 90.0],  # the web between index and middle finger, which stops the hand
        [67.5, 90.0],  # between middle and ring finger
        [87.5, 100.0],  # between ring and little finger
        [40.0, 45.0],  # beside the middle finger
        [20.0, 85.0],  # outside the index finger
        [22.5, 130.0],  # inside the thumb
    ]
)
