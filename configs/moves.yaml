# MaskablePPO with a plain MLP over the list of moves, from reward alone.
algorithm: ppo
steps: 1_000_000
seed: 0
learning_rate: 4e-3
checkpoint_every: 100_000

env:
  games: 64
  observation: moves

network:
  kind: mlp
  width: 64
  layers: 2

ppo:
  rollout: 32
  batch_size: 512
  epochs: 4
  gae_lambda: 0.92  # Much lower, and the untrained value teaches it to deal early.
  entropy: 0.01
  value_weight: 1
  max_grad_norm: 2

validation:
  every: 100_000
  deals: 1_000
