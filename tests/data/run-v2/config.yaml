algorithm: ppo
steps: 128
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
  deals: 8
env:
  games: 8
  any_card_fills_gap: false
  deal_only_when_stuck: false
  face_down: [2, 1]
  deals: deals.txt
  observation: compact
  reveal_hidden: true
  reward: win
network:
  kind: custom
ppo:
  rollout: 8
  gamma: 1.0
  gae_lambda: 0.9
  clip_range: 0.2
  entropy: 0.01
  final_entropy: 0.0
  value_weight: 0.5
  max_grad_norm: 0.5
  batch_size: 32
  epochs: 1
