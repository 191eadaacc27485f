# Appendix B derives the regulariser for linear mixers, but the paper does not run them.
tasks: [mpe/simple_tag, mpe/simple_world, mpe/simple_adversary]
methods: [qmix, demar]  # with another mixer, qmix stands for one copy and no regulariser
variants:
  linear: {learner.mixer: linear}
  qatten: {learner.mixer: qatten}
seeds: 5
