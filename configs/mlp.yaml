# MaskablePPO with a plain MLP over `cards`, for comparison with the graph network.
algorithm: ppo
steps: 1_000_000
seed: 0
learning_rate: 1e-3
checkpoint_every: 100_000

env:
  games: 128

network:
  kind: mlp
  width: 128
  layers: 2

ppo:
  rollout: 32
  batch_size: 512
  epochs: 3
  gae_lambda: 0.9
  entropy: 0.03
  value_weight: 5
  max_grad_norm: 2

validation:
  every: 100_000
  deals: 1_000
