# An x4 model for JPEG files. Start it from clean weights, with --init.
model:
  scale: 4
  degradation: compressed
  projection: {final: false}  # It would put the artefacts back.
  error_network: {blocks: 6, channels: 48}
  recovery_network: {blocks: 4, channels: 32}
error_stage: {steps: 18000}
recovery_stage: {steps: 3000, learning_rate: 0.003}
checkpoint_steps: 1000
data: {pool: 200, pool_steps: 300}
