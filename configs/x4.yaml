# The shipped x4 model, in one run of some hours on two cores. Every key is in docs/config.md.
model:
  scale: 4
  degradation: mixed
  projection: {final: false}  # It would draw halos in images that were not downsampled bicubically.
  error_network: {blocks: 8}
  collage: {shrunk_cells: [18], radius: 32}
  rounds: 2
# A small pool, often renewed: the network soon learns by heart one that it sees many times.
data: {pool: 200, pool_steps: 300, candidates: 4, patch_candidates: 3, far_share: 0.7}
error_stage: {steps: 50000, loss: rms}
recovery_stage: {steps: 3000, learning_rate: 0.004, loss: rms}
checkpoint_steps: 1500
