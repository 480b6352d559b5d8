# The second stage of the shipped `network`: reinforcement. Train `teacher` first. Meant for a GPU.
algorithm: reinforce
start_from: runs/teacher
steps: 400e6
seed: 1
learning_rate: 1e-3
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
  gae_lambda: 0.85
  entropy: 0.005
  final_entropy: 0.001
  value_weight: 0.5
  label_weight: 0.5
  max_grad_norm: 1

validation:
  every: 50e6
  deals: 2500
