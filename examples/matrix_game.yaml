# Random play, so that what a mixer learns depends only on what it can represent.
method: qmix
steps: 4000
actor: {envs: 40, epsilon_end: 1}
learner: {agent: mlp, updates_per_episode: 0.25}
evaluation: {every: 2000, episodes: 1}
