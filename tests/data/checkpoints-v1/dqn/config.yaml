algorithm: dqn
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
dqn:
  buffer_size: 500
  learning_starts: 32
  batch_size: 8
  updates: 1
  target_every: 64
  lookahead: 5
  gamma: 0.99
  exploration_share: 0.3
  final_epsilon: 0.05
  max_grad_norm: 10.0
