"""Pictures."""

import io

import numpy as np
from PIL import Image

from heatprint.captures import Footage
from heatprint.errors import HeatprintError
from heatprint.readers.limits import check_size


def read_picture(data: bytes) -> Footage:
    try:
        image = Image.open(io.BytesIO(data))
        check_size(1, image.height, image.width)
        return Footage(np.asarray(image.convert("F"))[None], radiometric=False)
    except OSError as error:
        raise HeatprintError("not a picture, or a damaged one") from error
