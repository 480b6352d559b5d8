# The first stage of the shipped `network`: learn the solver's labels. Meant for a GPU.
algorithm: teacher
steps: 30e6
seed: 0
learning_rate: 2e-3
final_learning_rate: 1e-3
checkpoint_every: 10e6

env:
  games: 4096

network:
  kind: graph
  width: 96
  layers: 8

coach:
  bfloat16: true
  rollout: 16
  max_nodes: 2000
  draws: 2
  entropy: 0.01
  final_entropy: 0.005
  max_grad_norm: 1

validation:
  every: 5e6
  deals: 2500
