# The first stage of the shipped `network`: learn the solver's labels.
algorithm: teacher
steps: 600_000
seed: 0
learning_rate: 1e-2
final_learning_rate: 3e-3

env:
  games: 256

network:
  kind: graph
  width: 36
  layers: 4

coach:
  rollout: 8
  max_nodes: 2_000
  entropy: 0.01
  final_entropy: 0.005
  max_grad_norm: 1

validation:
  every: 200_000
  deals: 1_000
