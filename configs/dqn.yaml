# DQN with masks in exploration, in prediction and in the target, on a small card-graph network.
algorithm: dqn
steps: 100_000
seed: 0
learning_rate: 2e-3
checkpoint_every: 25_000

env:
  games: 32

network:
  kind: graph
  width: 18
  layers: 2
  knots: true

dqn:
  buffer_size: 30_000
  batch_size: 64
  target_every: 1_000
  lookahead: 8
  exploration_share: 0.3
  final_epsilon: 0.02

validation:
  every: 25_000
  deals: 1_000
