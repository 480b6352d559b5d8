# The strongest learner from reward alone: the graph network and the slot network, added together.
algorithm: native-ppo
steps: 10_000_000
seed: 0
learning_rate: 5e-3
checkpoint_every: 500_000

env:
  games: 512

network:
  kind: graph-slots
  width: 24
  layers: 3
  knots: true

ppo:
  rollout: 16
  batch_size: 512
  epochs: 1
  gae_lambda: 0.85
  entropy: 0.02
  value_weight: 5
  max_grad_norm: 2
  muon: true

validation:
  every: 1_000_000
  deals: 2_500
