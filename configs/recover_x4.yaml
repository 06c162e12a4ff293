# The shipped network of `fsr recover`. --base trains it for one upscaler, in place of our mix.
model: {method: recover, scale: 4, degradation: soft, recovery_network: {channels: 48}}
data: {window: 48, pool: 400, pool_steps: 300}
recovery_stage: {steps: 4000, learning_rate: 0.004, loss: rms}
