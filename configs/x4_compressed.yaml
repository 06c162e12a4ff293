# The x4 model for JPEG files. Start it from the weights of x4, with --init.
model:
  scale: 4
  degradation: compressed
  projection: {final: false}  # It would put the artefacts back.
data: {pool: 200, pool_steps: 400}
error_stage: {steps: 6000, learning_rate: 0.004}
recovery_stage: {steps: 800, learning_rate: 0.003}
checkpoint_steps: 2000
