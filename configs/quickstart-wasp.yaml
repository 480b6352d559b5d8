# `quickstart` for Wasp. Random play never wins there, so it learns from the reward for progress.
algorithm: native-ppo
steps: 2_000_000
seed: 0
learning_rate: 1e-2
checkpoint_every: 500_000

env:
  games: 1_024
  any_card_fills_gap: true
  observation: moves
  reward: progress

network:
  kind: slots
  width: 32
  layers: 1

ppo:
  rollout: 16
  batch_size: 1_024
  epochs: 1
  gamma: 0.98  # Positions repeat, so waiting must cost something.
  gae_lambda: 0.9
  entropy: 0.01
  value_weight: 2
  max_grad_norm: null

validation:
  every: 500_000
  deals: 1_000
