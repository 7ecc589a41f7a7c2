_target_: mtp_study.learners.shared_net.SharedNet
hidden_layer_sizes: 128  # or a list, a width a layer
alpha: 1.0
learning_rate: 0.003
batch_size: null
max_epochs: 200
patience: 12
space:
  hidden_layer_sizes: {low: 8, high: 512, log: true}
  alpha: {low: 0.0001, high: 10.0, log: true}
  learning_rate: {low: 0.0003, high: 0.03, log: true}
