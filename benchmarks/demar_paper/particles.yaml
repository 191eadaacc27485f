# Figure 2, and Figure 5 for simple_adversary. The tasks' presets are the paper's settings, with 5M steps.
tasks:
  mpe/simple_tag:
  mpe/simple_world:
  mpe/simple_adversary:
  simple_adversary-released:  # the order of actions in the paper's code
    task: mpe/simple_adversary
    env.args.wiring: released
methods: [qmix, demar, s-qmix, sm2, td3, wcu, sub-avg, demar-auto]  # the last two are not in the figure
seeds: 5
