# NVIDIA H200 SXM, 141 GB: an H100 with more and faster memory. Checked against an H200; h100.yaml explains the marks.
# Its power and energies are the H100's, and so assumed.
format: 1
extends: h100
name: h200
device: NVIDIA H200

dispatch:
  start_ns: 800                       # ns, measured: a tiny kernel, or a queued one, takes 500 less than on the H100; an empty one 740

crossbar:
  gpc_read_bytes_per_cycle: 635       # measured
  gpc_write_bytes_per_cycle: 442      # measured: 12% more than on the H100

l2:
  size: 60MiB                         # measured
  slices_per_partition: 47            # fitted: L2's rates are all 17% over the H100's

dram:
  kind: HBM3e                         # published
  size: 150109880320                  # bytes, measured
  clock_mhz: 3201                     # MHz, measured
  channels: 94                        # measured: a bus of 6016 bits
  row_cycle_ns: 49                    # ns, assumed: as many memory clocks as on the H100
  activate_gap_ns: 1.9                # ns, assumed likewise
  refresh_share: 0.028                # fitted: reads reach 4653 GB/s
