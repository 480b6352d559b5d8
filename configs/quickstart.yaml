# MaskablePPO with a small card-graph network: about six minutes.
algorithm: ppo
steps: 400_000
seed: 0
learning_rate: 5e-3

env:
  games: 64

network:
  kind: graph
  width: 18
  layers: 2

ppo:
  rollout: 32
  batch_size: 256
  epochs: 2
  gae_lambda: 0.85
  entropy: 0.03
  value_weight: 5  # A value that sees when a game is lost is what blames the right move.
  max_grad_norm: 2

validation:
  every: 50_000
  deals: 1_000
