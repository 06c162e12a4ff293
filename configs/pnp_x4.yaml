# The shipped prior of pnp, and its recovery network. Give it --init with the weights of x4.
model: {method: pnp, scale: 4, degradation: blurred, error_network: {blocks: 8}, recovery_network: {channels: 48}}
data: {window: 64, pool: 1024, pool_steps: 2000}
error_stage:
  {steps: 20000, batch_size: 32, patch_size: 40, learning_rate: 0.003, loss: rms, bfloat16: true, reuse: 8}
recovery_stage:
  {steps: 6000, batch_size: 32, learning_rate: 0.003, loss: rms, bfloat16: true}
checkpoint_steps: 5000
