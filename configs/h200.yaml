# NVIDIA H200 SXM, 141 GB: an H100 with more and faster memory. Checked against an H200; h100.yaml explains the marks.
format: 1
extends: h100
name: h200
device: NVIDIA H200

l2:
  size: 60MiB                         # measured
  slices_per_partition: 48            # published

dram:
  kind: HBM3e                         # published
  size: 140GiB                        # measured
  clock_mhz: 3201                     # MHz, measured
  channels: 94                        # measured
