# The shipped x2 model for JPEG files. Give it --init with the weights of x2.
extends: x2
model: {degradation: compressed}
error_stage: {steps: 2000, learning_rate: 0.003}
recovery_stage: {steps: 600, learning_rate: 0.003}
