# The same at x2. Give it --init with the weights of depth_x4.
extends: depth_x4
model: {scale: 2}
error_stage: {steps: 1200}
recovery_stage: {steps: 1000}
