# The shipped model for unknown blur, noise and compression. Give it --init with x4_compressed's.
extends: x4
model: {degradation: real, rounds: 0, adapter: true}
data: {patch_candidates: 1, far_share: 0, held_out: 64, window: 80}
error_stage:
  {steps: 30000, batch_size: 6, patch_size: 40, learning_rate: 0.004, init_warmup: 200, reuse: 4}
recovery_stage: {batch_size: 6}
checkpoint_steps: 2000
float16: true
