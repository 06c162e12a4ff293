# The shipped x4 model for lossy files. Start it from the clean one, with --init.
model:
  scale: 4
  degradation: compressed
  projection: {final: false}  # It would put the artefacts back.
  error_network: {blocks: 6, channels: 48}
  recovery_network: {blocks: 4, channels: 32}
error_stage: {steps: 1000}
recovery_stage: {steps: 300, learning_rate: 0.003}
checkpoint_steps: 1000
data: {pool: 192}
