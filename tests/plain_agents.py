"""ASN, UPDeT, ATM and per-agent networks as their equations read: one agent and step at a time, in float64.

Each takes a network as a dict of (weight, bias), what the agent sees and its memory, which starts as None.
It gives a value for each own action, each enemy and each ally, and the next memory.
"""

from typing import NamedTuple

import torch
from torch.nn.functional import relu

from plain_update import affine, encode, gru_cell, one_hot

OWN_ACTIONS = 6


class Seen(NamedTuple):
    observation: torch.Tensor
    extras: torch.Tensor
    """The one-hots of the last action and the identity."""
    moves: torch.Tensor
    enemies: torch.Tensor
    allies: torch.Tensor
    own: torch.Tensor


def vector(values):
    return torch.tensor(values, dtype=torch.float64)


def layer_norm(layer, x):
    gain, offset = (each.reshape(x.shape) for each in layer)
    return (x - x.mean()) / torch.sqrt(x.var(correction=0) + 1e-5) * gain + offset


def attention(queries, keys, values):
    weights = torch.exp(queries @ keys.T / keys.shape[1] ** 0.5)
    return weights / weights.sum(1, keepdim=True) @ values


def asn(network, seen, memory):
    def branch(name, x, key):
        x = affine(network[f"{name}_hidden"], relu(affine(network[f"{name}_input"], x)))
        cell = {side: network[f"{name}_{side}"] for side in ("gru_input", "gru_state")}
        states[key] = gru_cell(cell, x, memory[key] if memory else torch.zeros_like(x))
        return states[key]

    states = {}
    own = branch("self", torch.cat([seen.observation, seen.extras]), "self")
    enemies, allies = (
        [own @ branch(name, unit, (name, j)) for j, unit in enumerate(units) if f"{name}_input" in network]
        for name, units in (("enemies", seen.enemies), ("allies", seen.allies))
    )
    return affine(network["head"], own), enemies, allies, states


def updet(network, seen, memory):
    features, width = network["embedding"][0].shape
    units = [torch.cat([seen.moves[0], seen.own[0]]), *seen.enemies, *seen.allies]
    tokens = [
        affine(network["embedding"], torch.cat([each, torch.zeros(features - len(each))])) for each in units
    ]
    x = torch.stack([*tokens, torch.zeros(width) if memory is None else memory])
    for block in ("first", "second"):
        layers = {name.removeprefix(f"{block}_"): layer for name, layer in network.items()}
        queries, keys, values = (part.chunk(3, 1) for part in (x @ layers["projections"][0]).chunk(3, 1))
        x = x + affine(layers["merge"], torch.cat(list(map(attention, queries, keys, values)), 1))
        x = torch.stack([layer_norm(layers["attention_norm"], token) for token in x])
        x = x + affine(layers["narrow"], relu(affine(layers["widen"], x)))
        x = torch.stack([layer_norm(layers["output_norm"], token) for token in x])
    own, *others, memory = affine(network["output"], x)
    aimed = [affine(network["head"], token).mean() for token in others]
    return affine(network["head"], own), aimed[: len(seen.enemies)], aimed[len(seen.enemies) :], memory


def atm(network, seen, memory):
    width = len(network["feed"][1])
    memory = memory or [vector(one_hot(slot, width)) for slot in range(3)]
    own = torch.cat([seen.moves[0], seen.own[0], seen.extras])
    given = [("self", torch.cat([own, vector(one_hot(action - 1, 5))])) for action in range(OWN_ACTIONS)]
    given += [("enemies", unit) for unit in seen.enemies] + [("allies", unit) for unit in seen.allies]
    given += [("memory", torch.cat([slot, vector(one_hot(age, 3))])) for age, slot in enumerate(memory)]
    x = torch.stack([affine(network[name], features) for name, features in given])
    heads = layer_norm(network["projections_norm"], affine(network["projections"], x)).chunk(4, 1)
    x = x + torch.cat([attention(*head.chunk(3, 1)) for head in heads], 1)
    x = layer_norm(network["attention_norm"], x)
    x = layer_norm(network["output_norm"], x + relu(affine(network["feed"], x)))
    newest = torch.tanh(affine(network["remember"], x[:OWN_ACTIONS].mean(0)))
    own, enemies, allies, _ = affine(network["head"], x)[:, 0].split(
        [OWN_ACTIONS, len(seen.enemies), len(seen.allies), 3]
    )
    return own, enemies, allies, [newest, *memory[:2]]


def last_action(spec, settings, episode, t, agent):
    return one_hot(episode.actions[t - 1, agent] if t else None, spec.actions * settings.last_action)


def entity_values(spec, settings, network, episode, agent):
    """One agent's Q-values [A] in each situation. A medivac's `attack_j` heals agent j."""
    blocks, step, memory = spec.entities.observation, globals()[settings.agent], None
    for t, observation in enumerate(vector(episode.obs[:, agent])):
        identity = one_hot(agent, spec.agents) if spec.agents > 1 else []
        extras = vector(last_action(spec, settings, episode, t, agent) + identity)
        seen = Seen(observation, extras, **{name: block.of(observation) for name, block in blocks.items()})
        own, aimed, allies, memory = step(network, seen, memory)
        if dict(zip(blocks["own"].features, seen.own[0], strict=True)).get("medivac", 0) > 0.5:
            by_agent = dict(zip([j for j in range(spec.agents) if j != agent], allies, strict=True))
            aimed = [by_agent.get(j, vector(0)) for j in range(len(aimed))]
        yield torch.stack([*own, *aimed])


def unshared_values(spec, settings, network, episode, agent):
    hidden = torch.zeros(settings.hidden, dtype=torch.float64)
    for t, views in enumerate(episode.obs):
        seen = encode(spec.observation, views[0 if spec.shared_view else agent])
        x = relu(affine(network["input"], vector(seen + last_action(spec, settings, episode, t, agent))))
        hidden = (
            gru_cell(network, x, hidden) if settings.agent == "gru" else relu(affine(network["hidden"], x))
        )
        q = affine(network["head"], hidden)
        yield q[0] + q[1:] - q[1:].mean() if settings.dueling else q


def plain_values(spec, settings, layout, weights, episode):
    """Q-values [T + 1, N, A] of one copy, whose `weights` [P] hold one network or one for each agent."""
    if settings.share_agents:
        values, parts = entity_values, [weights] * spec.agents
    else:
        values, parts, layout = unshared_values, weights.chunk(spec.agents), layout.single
    networks = [
        {name: (weight[0, 0], bias[0, 0]) for name, (weight, bias) in layout.layers(part[None, None]).items()}
        for part in parts
    ]
    by_agent = [list(values(spec, settings, network, episode, i)) for i, network in enumerate(networks)]
    return torch.stack(list(map(torch.stack, by_agent)), 1)
