# The shipped `network` for Wasp, from the standard one. Train `network` first. Meant for a GPU.
algorithm: reinforce
start_from: runs/network
steps: 40e6
seed: 2
learning_rate: 1e-3
checkpoint_every: 5e6

env:
  games: 4096
  any_card_fills_gap: true
  winnable_only: false

network:
  kind: graph
  width: 96
  layers: 8

coach:
  bfloat16: true
  rollout: 16
  max_nodes: 0  # No labels: with dozens of moves to a gap, they would cost more than they teach.
  label_weight: 0
  gamma: 0.995
  gae_lambda: 0.85
  entropy: 0.002
  final_entropy: 0.0003
  max_grad_norm: 1

validation:
  every: 5e6
  deals: 2000
