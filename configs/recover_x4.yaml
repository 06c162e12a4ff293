# The shipped network of `fsr recover`. --base trains it for one upscaler, in place of our mix.
model: {method: recover, scale: 4, degradation: mixed, recovery_network: {channels: 48}}
data: {window: 48, pool: 2048, pool_steps: 2000}
recovery_stage:
  {steps: 10000, batch_size: 32, learning_rate: 0.004, loss: rms, bfloat16: true}
checkpoint_steps: 2000
