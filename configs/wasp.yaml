# The last stage of the shipped `network` for Wasp, with two more layers and knots.
algorithm: reinforce
start_from: runs/wasp-small
steps: 500_000
seed: 2
learning_rate: 3e-3

env:
  games: 256
  any_card_fills_gap: true
  winnable_only: false

network:
  kind: graph
  width: 36
  layers: 6
  knots: true

coach:
  rollout: 8
  max_nodes: 0  # No labels: with dozens of moves to a gap, they are too slow to get.
  label_weight: 0
  gamma: 0.995
  gae_lambda: 0.85
  entropy: 0.002
  final_entropy: 0.0003
  max_grad_norm: 1

validation:
  every: 250_000
  deals: 500
