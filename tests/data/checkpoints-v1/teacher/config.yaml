algorithm: teacher
steps: 256
seed: 0
seeds: null
device: cpu
threads: 1
start_from: null
learning_rate: 0.001
final_learning_rate: 0.0
checkpoint_every: 50000
validation:
  every: 128
  deals: 8
env:
  games: 8
  any_card_fills_gap: false
  deal_only_when_stuck: false
  face_down: [3, 3, 3, 3]
  winnable_only: true
  deals: null
  observation: cards
  reveal_hidden: false
  reward: win
network:
  kind: graph
  width: 6
  layers: 1
  knots: false
coach:
  rollout: 8
  gamma: 1.0
  gae_lambda: 0.9
  clip_range: 0.2
  entropy: 0.01
  final_entropy: 0.0
  value_weight: 0.5
  max_grad_norm: 0.5
  max_nodes: 5000
  draws: 1
  label_weight: 1.0
  easy_share: 1.0
  bfloat16: false
