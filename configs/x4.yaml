# The shipped x4 model, in one run of some minutes on a GPU. Every key is in docs/training.md.
model:
  scale: 4
  degradation: mixed
  projection: {final: false}  # It would draw halos in pictures that were not shrunk bicubically.
  error_network: {blocks: 8}
  collage: {shrunk_cells: [18], matches: 2}
  rounds: 2
data: {pool: 1024, pool_steps: 1500, candidates: 2}
error_stage:
  {steps: 60000, batch_size: 32, patch_size: 48, learning_rate: 0.003, loss: rms, bfloat16: true, reuse: 8}
recovery_stage:
  {steps: 6000, batch_size: 32, learning_rate: 0.003, loss: rms, bfloat16: true}
checkpoint_steps: 5000
