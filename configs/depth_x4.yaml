# The shipped model of `fsr upscale --depth`. Give --data a folder of depth or disparity maps.
model:
  method: depth
  scale: 4
  channels: 1
  degradation: sensor
  error_network: {blocks: 6, channels: 32}
  recovery_network: {blocks: 3, channels: 32}
data: {window: 64}
error_stage: {steps: 6000, learning_rate: 0.004}
recovery_stage: {steps: 3000, learning_rate: 0.003}
