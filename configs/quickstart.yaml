# MaskablePPO with a small card-graph network: about five minutes on two cores.
algorithm: ppo
steps: 400_000
seed: 0
learning_rate: 3e-3

env:
  games: 64

network:
  kind: graph
  width: 24
  layers: 3

ppo:
  rollout: 32
  batch_size: 256
  epochs: 2
  gae_lambda: 0.85
  entropy: 0.01

validation:
  every: 50_000
  deals: 1_000
