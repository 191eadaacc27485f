"""DEMAR's loss as its equations read: one member, network, episode and step at a time, in float64.

It shares nothing with the learner but the way that a member's parameters are stored.
"""

import torch
from torch.nn.functional import elu, relu

from demar_networks.parameters import split


def unpack(row, ensembles):
    """A member's agent networks and its mixers, each as a dict of (weight [I, O], bias [O])."""
    return [
        [
            {name: (weight[0, 0], bias[0, 0]) for name, (weight, bias) in layout.layers(network).items()}
            for network in part.split(1, 1)
        ]
        for (layout, _), part in zip(ensembles, split(row[None], ensembles), strict=True)
    ]


def affine(layer, x):
    weight, bias = layer
    return x @ weight + bias


def one_hot(index, size):
    return [float(place == index) for place in range(size)]


def encode(features, values):
    """Real numbers as they are. Integers as numbers from -2 to 2, followed by their one-hots."""
    values = values.tolist()
    if features.levels is None:
        return values
    pairs = list(zip(values, features.levels, strict=True))
    numbers = [4 * value / (levels - 1) - 2 if levels > 1 else 0.0 for value, levels in pairs]
    return numbers + [entry for value, levels in pairs for entry in one_hot(value, levels)]


def agent_inputs(spec, settings, episode, t):
    """A row for each agent, or one for the whole team where all see the same."""
    last = episode.actions[t - 1].tolist() if t else [None] * spec.agents
    last = [one_hot(action, spec.actions) if settings.last_action else [] for action in last]
    seen = [encode(spec.observation, view) for view in episode.obs[t]]
    if len(seen) == 1:
        rows = [seen[0] + [entry for action in last for entry in action]]
    else:
        rows = [seen[i] + last[i] + one_hot(i, spec.agents) for i in range(spec.agents)]
    return torch.tensor(rows, dtype=torch.float64)


def gru_cell(network, x, hidden):
    reset_x, keep_x, new_x = affine(network["gru_input"], x).chunk(3, -1)
    reset_h, keep_h, new_h = affine(network["gru_state"], hidden).chunk(3, -1)
    reset, keep = torch.sigmoid(reset_x + reset_h), torch.sigmoid(keep_x + keep_h)
    return (1 - keep) * torch.tanh(new_x + reset * new_h) + keep * hidden


def unroll(spec, settings, network, episode):
    """Q-values [N, A] in each of the episode's situations."""
    hidden, values = torch.zeros(spec.views, settings.hidden, dtype=torch.float64), []
    for t in range(episode.steps + 1):
        x = relu(affine(network["input"], agent_inputs(spec, settings, episode, t)))
        hidden = (
            gru_cell(network, x, hidden) if settings.agent == "gru" else relu(affine(network["hidden"], x))
        )
        q = affine(network["head"], hidden).view(spec.agents, -1)
        if settings.dueling:
            value, advantages = q[:, :1], q[:, 1:]
            q = value + advantages - advantages.mean(1, keepdim=True)
        values.append(q)
    return values


def mix(spec, settings, mixer, q, state):
    """Q_tot from `q` [N], and rho."""
    if settings.mixer == "vdn":
        return q.sum(), 0.0
    state = torch.tensor(encode(spec.state, state), dtype=torch.float64)
    sizes = [settings.hypernet_width, settings.hypernet_width, settings.mixer_width]
    for_w1, for_w2, for_b2 = relu(affine(mixer["hidden"], state)).split(sizes)
    w1, b1 = affine(mixer["w1"], for_w1).abs().view(spec.agents, -1), affine(mixer["b1"], state)
    w2, b2 = affine(mixer["w2"], for_w2).abs(), affine(mixer["b2"], for_b2)[0]
    return elu(q @ w1 + b1) @ w2 + b2, w1.sum() + w2.sum() + b1.abs().sum() + b2.abs()


def next_utilities(settings, online, targets, legal):
    """z [N], from the mean `online` Q-values [N, A] and a list of the drawn target networks' ones."""
    utilities = []
    for agent, allowed in enumerate(legal):
        least = {a: min(q[agent, a].item() for q in targets) for a in range(len(allowed)) if allowed[a]}
        ranking = online[agent].tolist() if settings.double_q else least
        utilities.append(least[max(least, key=ranking.__getitem__)])
    return torch.tensor(utilities, dtype=torch.float64)


def plain_loss(spec, settings, online, target, stretches):
    """One member's loss and mean Q_tot.

    `online` is its agent networks and mixers, and `target` the drawn ones among their copies. A stretch is
    an episode and the range of its steps to train on.
    """
    (agents, mixers), (target_agents, target_mixers) = online, target
    errors, penalties, totals = [], [], []
    for episode, steps in stretches:
        ensemble = [unroll(spec, settings, network, episode) for network in agents]
        q = [sum(values) / len(agents) for values in zip(*ensemble, strict=True)]
        q_target = [unroll(spec, settings, network, episode) for network in target_agents]
        y = None
        for t in reversed(steps):
            z = next_utilities(
                settings, q[t + 1], [values[t + 1] for values in q_target], episode.legal[t + 1]
            )
            value = min(
                mix(spec, settings, mixer, z, episode.state[t + 1])[0].item() for mixer in target_mixers
            )
            future = value if y is None else (1 - settings.td_lambda) * value + settings.td_lambda * y
            is_terminal = episode.terminated and t == episode.steps - 1
            y = float(episode.rewards[t]) + (0.0 if is_terminal else settings.gamma * future)

            taken = q[t][range(spec.agents), episode.actions[t].tolist()]
            for mixer in mixers:
                q_tot, rho = mix(spec, settings, mixer, taken, episode.state[t])
                errors.append((q_tot - y) ** 2)
                penalties.append(rho)
                totals.append(q_tot.item())
    loss = sum(errors) / len(errors) + settings.regularizer * sum(penalties) / len(penalties)
    return loss, sum(totals) / len(totals)
