# The shipped judge, which chooses among the shipped fsr models. Train it after them.
model: {method: judge, scale: 4, degradation: any}
# Making the pool takes most of the time, so it is never renewed.
data: {window: 64, pool: 9600, pool_steps: 1000000, held_out: 64}
error_stage:
  steps: 3600
  batch_size: 32
  patch_size: 56
  learning_rate: 0.004
  weight_decay: 0.1
  init_warmup: 50
checkpoint_steps: 600
