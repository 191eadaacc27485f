"""The learner's one door to the method that `--explore` names, and to a user's bonus."""

from torch import Tensor

from demar_core.arrays import Array, State
from demar_core.episode import Episode
from demar_core.families import check_family, counts_states
from demar_learner.batch import Batch, step_mean
from demar_learner.exploration.recipes import recipe_for
from demar_learner.exploration.source import Source, Term
from demar_learner.exploration.visits import Visits
from demar_learner.exploration.weighting import Weighting
from demar_learner.exploration.workshop import Workshop
from demar_learner.launching import Given

_OURS = "explore_"  # starts the names in a tick's plan that belong to the trainer


class Exploration:
    def __init__(self, shop: Workshop) -> None:
        spec, settings, population = shop.spec, shop.settings, shop.settings.population
        check_family(spec, settings)
        self.visits: Visits | None = None
        self.sources: dict[str, Source] = {}
        if counts_states(spec, settings):
            self.visits = Visits(spec, population.size, shop.device, population.table_size)
            self.sources["states"] = self.visits
        self.recipe = recipe = recipe_for(shop, self.visits)
        self.sources |= recipe.sources
        terms = [*recipe.terms, *([Term(shop.values.bonus, 1.0)] if shop.values.bonus else [])]
        self._weighting = Weighting(terms, shop)
        self.gives_bonus, self._centres = bool(terms), population.centre

    def record(self, episodes: list[Episode]) -> list[dict[str, Array]]:
        """Count collected episodes, once. Returns further columns to store with the rows of each."""
        stored: list[dict[str, Array]] = [{} for _ in episodes]
        for episode, columns in zip(episodes, stored, strict=True):
            self._weighting.record(episode)
            for source in self.sources.values():
                columns |= source.record(episode, columns)
        for source in self.sources.values() if episodes else ():
            source.end_round()
        return stored

    def first_bonus(self, batch: Batch, episodes: int, reward_factor: float) -> Tensor:
        """[M, R] the weighted bonus of the `episodes` just recorded. Automatic weights follow from these."""
        return self._weighting.measure(batch, episodes, reward_factor)

    def bonus(self, batch: Batch) -> Tensor:
        """[M, R] what training adds to each step's reward, from the latest statistics."""
        bonus = self._weighting.bonus(batch)
        # An uncentred bonus pays for never ending an episode.
        return bonus - step_mean(bonus, batch.is_step)[:, None] if self._centres else bonus

    def plan(self, active: Array) -> Given:
        """The host's half of the method's own work in a tick."""
        given = self.recipe.trainer.plan(active) if self.recipe.trainer else {}
        return {_OURS + name: value for name, value in given.items()}

    def update(self, batch: Batch, task_rewards: Tensor, plan: dict[str, Tensor]) -> Tensor | None:
        """The device's half, which takes its entries out of the tick's `plan`. See `Trainer.update`."""
        given = {name.removeprefix(_OURS): plan.pop(name) for name in list(plan) if name.startswith(_OURS)}
        return self.recipe.trainer.update(batch, task_rewards, given) if self.recipe.trainer else None

    def measures(self) -> dict[str, float]:
        return {name: value for source in self.sources.values() for name, value in source.measures().items()}

    def storage(self) -> list[Tensor]:
        return [tensor for source in self.sources.values() for tensor in source.storage()]

    def state(self) -> State:
        return {name: source.state() for name, source in self.sources.items()} | self._weighting.state()

    def restore(self, state: State) -> None:
        self._weighting.restore(state)
        for name, source in self.sources.items():
            source.restore(state[name])
