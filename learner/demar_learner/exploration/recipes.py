"""What each choice of `--explore` is composed of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from demar_core.arrays import Array
from demar_learner.exploration.baselines.cds import Identities
from demar_learner.exploration.baselines.cmae import Goals
from demar_learner.exploration.baselines.dvd import Diversity
from demar_learner.exploration.baselines.eiti import Influence
from demar_learner.exploration.baselines.emc import Curiosity
from demar_learner.exploration.baselines.erl import Evolution
from demar_learner.exploration.baselines.rnd import Distillation
from demar_learner.exploration.baselines.same import VariableCounts
from demar_learner.exploration.mixture_network import MixtureNetwork, OthersNetworks
from demar_learner.exploration.mixture_table import MixtureTable, OthersTable
from demar_learner.exploration.neighbours import Neighbours
from demar_learner.exploration.source import Source, Term, Trainer
from demar_learner.exploration.visits import Visits
from demar_learner.exploration.workshop import Workshop

_LESSER_SHARE = 0.2  # of the spread, for the second of a method's two bonuses


@dataclass(frozen=True)
class Recipe:
    sources: dict[str, Source] = field(default_factory=dict)
    """By their names in a checkpoint."""
    terms: Sequence[Term] = ()
    trainer: Trainer | None = None
    further_teams: Array | None = None
    """[·, K, P] the agent networks of members that the learner does not train. They change in place."""
    scripts: Callable[[], Array | None] = lambda: None
    """See `Assignment.scripts`."""


def recipe_for(shop: Workshop, visits: Visits | None) -> Recipe:
    """`check_family` has made sure of `visits` where a method needs them."""
    population, weight = shop.settings.population, shop.settings.population.baseline_weight
    counts = [Term(visits.count_bonus, population.count_weight)] if visits else []
    match shop.settings.explore:
        case "population":
            return _population(shop, visits)
        case "count" | "raw-count":
            return Recipe(terms=counts)
        case "rnd":
            distillation = Distillation(shop)
            return Recipe({"rnd": distillation}, [Term(distillation.bonus, weight)])
        case "same":
            return _same(shop, visits)
        case "eiti":
            agents = Influence(shop.device, population.table_size)
            terms = [Term(agents.curiosity, weight), Term(agents.influence, weight, _LESSER_SHARE)]
            return Recipe({"eiti": agents}, terms)
        case "emc":
            curiosity = Curiosity(shop)
            return Recipe({"emc": curiosity}, [Term(curiosity.bonus, weight)], trainer=curiosity)
        case "cds":
            identities = Identities(shop)
            return Recipe({"cds": identities}, [Term(identities.bonus, weight)])
        case "dvd":
            diversity = Diversity(shop)
            return Recipe({"dvd": diversity}, counts, trainer=diversity)
        case "erl":
            evolution = Evolution(shop)
            return Recipe({"erl": evolution}, further_teams=evolution.agents)
        case "cmae":
            goals = Goals(shop)
            return Recipe({"cmae": goals}, scripts=goals.actions)
        case "none":
            return Recipe()


def _population(shop: Workshop, visits: Visits | None) -> Recipe:
    """Xu, Zhang and Huang, 2024."""
    population, pooled = shop.settings.population, shop.settings.population.objective == "vanilla"
    states = visits or Neighbours(shop.spec.state.size, population.size, shop.device, shop.rng, pooled)
    mixture = _mixture(shop, visits)
    return Recipe(
        {"states": states, "mixture": mixture},
        [
            Term(visits.pooled_bonus if visits and pooled else states.bonus, population.state_weight),
            Term(mixture.bonus, population.policy_weight, _LESSER_SHARE),
        ],
    )


def _mixture(
    shop: Workshop, visits: Visits | None
) -> MixtureTable | OthersTable | MixtureNetwork | OthersNetworks:
    population, of_others = shop.settings.population, shop.settings.population.constraint == "vanilla"
    if visits and of_others:
        return OthersTable(population.size, shop.device, population.table_size)
    if visits:
        return MixtureTable(shop.spec, visits.tally, shop.device, population.table_size)
    given = shop.spec, shop.values.agent.encoder, shop.kernels, shop.device, shop.rng, shop.settings.fused
    if of_others:
        return OthersNetworks([MixtureNetwork(*given) for _ in range(population.size)])
    return MixtureNetwork(*given)


def _same(shop: Workshop, visits: Visits | None) -> Recipe:
    weight, variables = shop.settings.population.baseline_weight, VariableCounts(shop.spec.state, shop.device)
    of_variables = Term(variables.bonus, weight, _LESSER_SHARE)
    if visits:
        return Recipe({"same": variables}, [Term(visits.count_bonus, weight), of_variables])
    whole = Distillation(shop)
    return Recipe({"same": variables, "rnd": whole}, [Term(whole.bonus, weight), of_variables])
