# The same at x3. Give it --init with the weights of depth_x4.
extends: depth_x4
model: {scale: 3}
error_stage: {steps: 6000}
recovery_stage: {steps: 4000}
