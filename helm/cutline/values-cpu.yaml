# A small installation without a GPU. Use the image that is built with TORCH=cpu.
gpu:
  enabled: false
sharedMemory: 64Mi
resources:
  requests: { cpu: "2", memory: 6Gi }
  limits: { cpu: "2", memory: 6Gi }
topics:
  partitions: 6
autoscaling:
  lagPerWorker: 200
