# Batches that keep one large GPU busy.
data: {pool: 2048, pool_steps: 800}
error_stage: {batch_size: 64, patch_size: 56, reuse: 32, learning_rate: 0.003}
recovery_stage: {batch_size: 64, patch_size: 48, reuse: 16, learning_rate: 0.002}
checkpoint_steps: 15000
