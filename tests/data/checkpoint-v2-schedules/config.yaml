algorithm: custom
steps: 20
seed: 0
seeds: null
device: cpu
threads: 1
start_from: null
learning_rate: 0.001
final_learning_rate: 0.0
checkpoint_every: 50000
validation:
  every: 50000
  deals: 2
env:
  games: 4
  any_card_fills_gap: false
  deal_only_when_stuck: false
  face_down: [3, 3, 3, 3]
  winnable_only: true
  deals: null
  observation: compact
  reveal_hidden: false
  reward: win
network:
  kind: mlp
  width: 6
  layers: 1
  knots: false
settings: {}
