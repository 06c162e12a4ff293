# The shipped x4 model for JPEG files. Give it --init with the weights of x4.
extends: x4
model: {degradation: compressed, rounds: 1}
data: {patch_candidates: 1, far_share: 0}
error_stage: {steps: 3000, learning_rate: 0.004, init_warmup: 0}
recovery_stage: {steps: 600, learning_rate: 0.003, init_warmup: 0}
