"""`demar render`."""

import typer

app = typer.Typer()
