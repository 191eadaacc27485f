"""Finds the packages, the game and its maps, and says what to do where one is missing."""

import os
import sys
from importlib import import_module
from types import ModuleType

from demar_core.errors import TaskError
from demar_core.user_code import describe_failure

_GUIDE = "docs/starcraft.md has the steps."
_OWN_ENVIRONMENT = f"Install it in a virtual environment of its own, and set env.python to that. {_GUIDE}"


def import_package(package: str) -> ModuleType:
    """`smac.env` or `smacv2.env`."""
    rival = "smacv2" if package == "smac" else "smac"
    if f"{rival}.env" in sys.modules:  # both register the same maps, and no game would start
        raise TaskError(
            f"{package} cannot share a process with {rival}, which is already imported. "
            "Give it processes of its own: leave env.workers unset."
        )
    try:
        return import_module(f"{package}.env")
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name in (package, f"{package}.env"):
            message = f"{package} is not installed for {sys.executable}. {_OWN_ENVIRONMENT}"
        elif isinstance(error, TypeError) and "descriptor" in str(error).lower():
            message = (
                f"{package} needs protobuf 3.20, but {sys.executable} has a newer one. {_OWN_ENVIRONMENT}"
            )
        else:
            message = describe_failure(f"Importing {package} in {sys.executable}", error)
        raise TaskError(message) from error


def known_maps() -> tuple[str, ...]:
    """The maps of the installed smac, with any that its user has added."""
    return tuple(import_module("smac.env.starcraft2.maps.smac_maps").get_smac_map_registry())


def check_game(map_name: str, version: str | None) -> None:
    """Refuse now what no relaunch would cure. SMAC itself looks for the map only after starting the game."""
    try:
        game = import_module("pysc2.run_configs").get(version=version)
    except ValueError as error:
        raise TaskError(f"env.args.game_version is not installed. {error}") from error
    except Exception as error:
        folder = os.environ.get("SC2PATH")
        place = (
            f"in {folder}, where SC2PATH points" if folder else "in its usual place, and SC2PATH is not set"
        )
        raise TaskError(
            f"StarCraft II was not found {place} ({error}). "
            f"Install the game, and set SC2PATH to the folder that holds Versions and Maps. {_GUIDE}"
        ) from error
    path = import_module("pysc2.maps").get(map_name).path
    try:
        game.map_data(path)
    except (ValueError, OSError) as error:
        raise TaskError(
            f"The map {path} is missing from, or unreadable in, the Maps folder of {game.data_dir}. "
            f"Copy SMAC_Maps there from the package's repository. {_GUIDE}"
        ) from error
