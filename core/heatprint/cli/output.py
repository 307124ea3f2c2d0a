"""Results on standard output, for a person or as JSON lines; everything else on standard error."""

import click
import msgspec

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")


def emit(as_json: bool, record: object, text: str) -> None:
    click.echo(msgspec.json.encode(record) if as_json else text)


def warn(text: str) -> None:
    click.echo(text, err=True)
