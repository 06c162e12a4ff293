# The shipped prior of pnp, and its recovery network. Give it --init with the weights of x4.
model:
  method: pnp
  scale: 4
  degradation: blurred
  error_network: {blocks: 8}
  recovery_network: {channels: 48}
data: {window: 56, pool: 160, pool_steps: 500}
error_stage: {steps: 5000, learning_rate: 0.003, loss: rms}
recovery_stage: {steps: 2000, learning_rate: 0.003, loss: rms}
