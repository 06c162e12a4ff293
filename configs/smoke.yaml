# A tiny model on scikit-image's pictures: checks in under a minute that training works.
model:
  scale: 4
  error_network: {blocks: 1, channels: 16}
  collage: {radius: 4, matches: 2}
  recovery_network: {blocks: 1, channels: 8}
data: {source: sample, window: 36, pool: 32}
error_stage: {steps: 150, patch_size: 16, learning_rate: 0.01}
recovery_stage: {steps: 50, patch_size: 16}
checkpoint_steps: 50
