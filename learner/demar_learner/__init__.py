"""The learner: mixers, targets, losses, exploration bonuses and the update."""
