"""Every setting of a run, typed. Defaults here suit an unknown task; presets adjust them per task."""

from demar_core.settings.exploration import PopulationSettings
from demar_core.settings.learner import PARTS, LearnerSettings
from demar_core.settings.run import MAY_CHANGE_ON_RESUME, EnvSettings, EvaluationSettings, Settings, dotted

__all__ = [
    "MAY_CHANGE_ON_RESUME",
    "PARTS",
    "EnvSettings",
    "EvaluationSettings",
    "LearnerSettings",
    "PopulationSettings",
    "Settings",
    "dotted",
]
