# The second stage of the shipped `network`: reinforcement at the teacher's size.
algorithm: reinforce
start_from: runs/teacher
steps: 1_400_000
seed: 1
learning_rate: 5e-3

env:
  games: 256

network:
  kind: graph
  width: 36
  layers: 4

coach:
  rollout: 8
  max_nodes: 2_000
  draws: 8
  gae_lambda: 0.85
  entropy: 0.005
  final_entropy: 0.001
  max_grad_norm: 1

validation:
  every: 200_000
  deals: 2_500
