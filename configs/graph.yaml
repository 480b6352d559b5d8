# MaskablePPO with a small card-graph network, from reward alone.
algorithm: ppo
steps: 1_000_000
seed: 0
learning_rate: 4e-3
checkpoint_every: 100_000

env:
  games: 128

network:
  kind: graph
  width: 24
  layers: 2
  knots: true

ppo:
  rollout: 32
  batch_size: 256
  epochs: 2
  gae_lambda: 0.85
  entropy: 0.03
  value_weight: 5  # A value that sees when a game is lost is what blames the right move.
  max_grad_norm: 2

validation:
  every: 100_000
  deals: 1_000
