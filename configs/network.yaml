# The last stage of the shipped `network`: more reinforcement, with two more layers and knots.
algorithm: reinforce
start_from: runs/network-small
steps: 2_000_000
seed: 1
learning_rate: 4e-3

env:
  games: 256

network:
  kind: graph
  width: 36
  layers: 6
  knots: true

coach:
  rollout: 8
  max_nodes: 2_000
  draws: 8
  easy_share: 0.25
  gae_lambda: 0.85
  entropy: 0.004
  final_entropy: 0.0005
  max_grad_norm: 1

validation:
  every: 500_000
  deals: 2_500
