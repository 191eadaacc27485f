# Not in the paper: SMACv2's standard tasks, with no noise and our preset, for 10M steps.
tasks:
  - smacv2:protoss_5_vs_5
  - smacv2:protoss_10_vs_10
  - smacv2:protoss_10_vs_11
  - smacv2:protoss_20_vs_20
  - smacv2:protoss_20_vs_23
  - smacv2:terran_5_vs_5
  - smacv2:terran_10_vs_10
  - smacv2:terran_10_vs_11
  - smacv2:terran_20_vs_20
  - smacv2:terran_20_vs_23
  - smacv2:zerg_5_vs_5
  - smacv2:zerg_10_vs_10
  - smacv2:zerg_10_vs_11
  - smacv2:zerg_20_vs_20
  - smacv2:zerg_20_vs_23
methods: [qmix, demar, demar-auto]
seeds: 3
settings:
  steps: 10_000_000
