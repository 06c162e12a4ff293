# The shipped network of `fsr recover`. --base trains it for one upscaler, in place of our mix.
model:
  method: recover
  scale: 4
  degradation: mixed
  collage_of_base: true
  collage: {shrunk_cells: [20, 16], radius: 32}
  recovery_network: {channels: 48}
data: {window: 72, pool: 400, pool_steps: 600, candidates: 3, far_share: 0.4}
recovery_stage: {steps: 6000, learning_rate: 0.004, loss: rms}
