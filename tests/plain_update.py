"""Each method's loss as its equations read: one member, network, episode and step at a time, in float64.

It shares nothing with the learner but the way that a member's parameters are stored.
"""

from math import exp, log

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


def attention_weights(spec, settings, mixer, state):
    """Qatten's w [N], and the hidden layer of b."""
    heads, width = settings.attention_heads, settings.mixer_width
    *hidden, for_u, for_b = relu(affine(mixer["hidden"], state)).split(
        [settings.hypernet_width] * (heads + 1) + [width]
    )
    if spec.entities:
        keys = [affine(mixer["keys"], unit) for unit in spec.entities.state["allies"].of(state)]
    else:
        keys = affine(mixer["keys"], state).chunk(spec.agents)
    w = 0
    for head, u in enumerate(affine(mixer["u"], for_u)):
        query = affine(mixer[f"query_{head}"], hidden[head])
        scores = torch.stack([query @ key.chunk(heads)[head] for key in keys]) / width**0.5
        w = w + u.abs() * scores.exp() / scores.exp().sum()
    return w, for_b


def mix(spec, settings, mixer, q, state):
    """Q_tot from `q` [N], and rho. Without a mixer, each agent keeps its own value."""
    if settings.mixer in ("vdn", "none"):
        return q.sum() if settings.mixer == "vdn" else q, 0.0
    state = torch.tensor(encode(spec.state, state), dtype=torch.float64)
    hyper, width = settings.hypernet_width, settings.mixer_width
    if settings.mixer == "qmix":
        for_w1, for_w2, for_b2 = relu(affine(mixer["hidden"], state)).split([hyper, hyper, width])
        w1, b1 = affine(mixer["w1"], for_w1).abs().view(spec.agents, -1), affine(mixer["b1"], state)
        w2, b2 = affine(mixer["w2"], for_w2).abs(), affine(mixer["b2"], for_b2)[0]
        return elu(q @ w1 + b1) @ w2 + b2, w1.sum() + w2.sum() + b1.abs().sum() + b2.abs()
    if settings.mixer == "linear":
        for_w, for_b = relu(affine(mixer["hidden"], state)).split([hyper, width])
        w = affine(mixer["w"], for_w).abs()
    else:
        w, for_b = attention_weights(spec, settings, mixer, state)
    b = affine(mixer["b"], for_b)[0]
    return q @ w + b, w.sum() + b.abs()


def next_value(spec, settings, mixers, target_mixers, online, targets, legal, state):
    """V, from the mean `online` Q-values [N, A] and a list of the drawn target networks' ones.

    Under Sub-Avg, each of the `target_mixers` is a list of its past copies.
    """
    least = [
        {a: min(q[agent, a].item() for q in targets) for a in range(len(allowed)) if allowed[a]}
        for agent, allowed in enumerate(legal)
    ]
    online = online.tolist()
    rankings = zip(least, online if settings.double_q else least, strict=True)
    best = [max(own, key=ranking.__getitem__) for own, ranking in rankings]

    def f(mixer, utilities):
        return mix(spec, settings, mixer, torch.tensor(utilities, dtype=torch.float64), state)[0].detach()

    def at(tables, joint):
        return [table[action] for table, action in zip(tables, joint, strict=True)]

    def mellowmax(values):
        alpha, omega = settings.mellowmax_alpha, settings.mellowmax_omega
        chances = [exp(alpha * value) / sum(exp(alpha * other) for other in values) for value in values]
        return log(sum(p * exp(omega * value) for p, value in zip(chances, values, strict=True))) / omega

    if settings.target_rule == "softmax":
        joints = [[*best[:i], action, *best[i + 1 :]] for i, own in enumerate(least) for action in own]
        preferences = [sum(f(mixer, at(online, joint)) for mixer in mixers) / len(mixers) for joint in joints]
        odds = [exp(settings.softmax_beta * preference) for preference in preferences]
        return min(
            sum(odd * f(mixer, at(least, joint)) for odd, joint in zip(odds, joints, strict=True)) / sum(odds)
            for mixer in target_mixers
        )
    if settings.target_rule == "mellowmax":
        return min(f(mixer, [mellowmax(own.values()) for own in least]) for mixer in target_mixers)
    if settings.target_rule == "sub-avg":
        averages = []
        for copies in target_mixers:
            values = [f(copy, at(least, best)) for copy in copies]
            below = [value for value in values if value < sum(values) / len(values)] or values
            averages.append(sum(below) / len(below))
        return min(averages)
    return min(f(mixer, at(least, best)) for mixer in target_mixers)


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
            ahead = q[t + 1], [values[t + 1] for values in q_target], episode.legal[t + 1]
            value = next_value(spec, settings, mixers, target_mixers, *ahead, episode.state[t + 1])
            future = value if y is None else (1 - settings.td_lambda) * value + settings.td_lambda * y
            is_terminal = episode.terminated and t == episode.steps - 1
            y = float(episode.rewards[t]) + (0.0 if is_terminal else settings.gamma * future)

            taken = q[t][range(spec.agents), episode.actions[t].tolist()]
            mixed = [mix(spec, settings, mixer, taken, episode.state[t]) for mixer in mixers]
            for q_tot, rho in mixed:
                totals.append(q_tot.mean().item())
                others = [other.item() for other, _ in mixed if other is not q_tot]
                rest = sum(others) / len(others) if others else 0.0
                errors.append(
                    ((settings.wcu_weight * q_tot + (1 - settings.wcu_weight) * rest - y) ** 2).mean()
                )
                penalties.append(rho)
    loss = sum(errors) / len(errors) + settings.regularizer * sum(penalties) / len(penalties)
    return loss, sum(totals) / len(totals)
