# Both networks at x4, from nothing; x4_rounds finishes them. Every key is in docs/training.md.
model:
  scale: 4
  error_network: {blocks: 6, channels: 48}
  recovery_network: {blocks: 4, channels: 32}
error_stage:
  steps: 18000
recovery_stage:
  steps: 6000
checkpoint_steps: 1500
