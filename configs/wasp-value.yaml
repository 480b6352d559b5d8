# The value network that `search` plays Wasp by, learned by TD(lambda) from its own games.
algorithm: wasp-value
steps: 24_000_000  # about 1,500 rounds
seed: 0
learning_rate: 4e-3
final_learning_rate: 1e-4
checkpoint_every: 1_000_000

env:
  games: 600
  any_card_fills_gap: true
  winnable_only: false

network:
  kind: custom  # The algorithm brings its own.

settings:
  td_lambda: 0.7
  epsilon: 0.03
  rounds_kept: 12
  reuse: 4
  batch_size: 512
  weight_decay: 0.02

validation:
  every: 3_000_000
  deals: 500
