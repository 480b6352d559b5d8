# Our own PPO with the slot network, from reward alone.
algorithm: native-ppo
steps: 2_000_000
seed: 0
learning_rate: 1e-2
checkpoint_every: 500_000

env:
  games: 1_024
  observation: moves

network:
  kind: slots
  width: 32
  layers: 1

ppo:
  rollout: 16
  batch_size: 1_024
  epochs: 1
  gae_lambda: 0.9
  entropy: 0.01
  value_weight: 2
  max_grad_norm: null

validation:
  every: 250_000
  deals: 1_000
