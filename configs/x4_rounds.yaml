# The shipped x4 model. Start it from the weights of x4, with --init: its second round learns from
# what their first round leaves.
model:
  scale: 4
  error_network: {blocks: 6, channels: 48}
  collage: {radius: 32}
  recovery_network: {blocks: 4, channels: 32}
  rounds: 2
# A small pool, often renewed: the network soon learns by heart one that it sees many times.
data: {pool: 200, pool_steps: 300, candidates: 4}
error_stage: {steps: 0}
recovery_stage: {steps: 2400, learning_rate: 0.004}
checkpoint_steps: 2400
