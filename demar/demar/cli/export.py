"""`demar export`."""

import typer

app = typer.Typer()
