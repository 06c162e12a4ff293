# The shipped model for --texture. Give it --init with x4_real's.
extends: x4_real
error_stage:
  steps: 3000
  batch_size: 4
  patch_size: 24
  # Low, so that the weights stay close relatives of those that they are blended with.
  learning_rate: 0.0015
  init_warmup: 50
  loss: [rms, {type: perceptual, weight: 0.06}, {type: adversarial, weight: 0.002}]
checkpoint_steps: 500
float16: true
