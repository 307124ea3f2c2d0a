"""Where the sensors and pegs go, from the geometry that the software uses."""

from heatprint.plate.geometry import CENTRE_MM, PEGS_MM, POSITIONS_MM

_A4_MM = (210, 297)


def positions() -> str:
    """Seen from the hand's side, with y growing toward the wrist, as in KiCad's board editor."""
    sensors = [f"RT{number},{x:g},{y:g}" for number, (x, y) in enumerate(POSITIONS_MM, 1)]
    pegs = [f"PEG{number},{x:g},{y:g}" for number, (x, y) in enumerate(PEGS_MM, 1)]
    return "\n".join(["reference,x_mm,y_mm", *sensors, *pegs, ""])


def drawing() -> str:
    """An A4 sheet at 1:1."""
    width, height = _A4_MM
    right, bottom = POSITIONS_MM.max(axis=0)
    sensors = "".join(f"M{x:g} {y - 0.5:g}v1" for x, y in POSITIONS_MM)
    pegs = "\n".join(
        f'<circle cx="{x:g}" cy="{y:g}" r="1.5" fill="#c22"/>'
        f'<text x="{x:g}" y="{y - 2:g}" fill="#c22" font-size="2.6">{x:g}, {y:g}</text>'
        for x, y in PEGS_MM
    )
    return f"""<svg xmlns="http://www.w3.org/2000/svg" width="{width}mm" height="{height}mm"
 viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="3.5" text-anchor="middle">
<rect width="{width}" height="{height}" fill="white"/>
<text x="105" y="14" font-size="5">Heatprint plate, from the hand's side, 1:1</text>
<text x="105" y="21">{len(POSITIONS_MM)} sensors (black) and six pegs (red), in mm from RT1</text>
<g transform="translate({width / 2 - CENTRE_MM[0]:g} 40)">
<rect x="-5" y="-5" width="{right + 10:g}" height="{bottom + 10:g}" fill="none" stroke="black"
 stroke-width="0.2"/>
<path d="{sensors}" stroke="black" stroke-width="0.5"/>
{pegs}
<text x="{right / 2:g}" y="-8">fingertips</text>
<text x="{right / 2:g}" y="{bottom + 10:g}">wrist</text>
<text x="-12" y="1">RT1</text>
<text x="{right + 14:g}" y="{bottom + 1:g}">RT{len(POSITIONS_MM)}</text>
</g>
<path d="M55 274v4m0 -2h100m0 -2v4" stroke="black" stroke-width="0.3"/>
<text x="105" y="283">Print at 100%: this bar is 100 mm long.</text>
</svg>
"""
