# One Slurm job a study. Set hydra.launcher.partition, and tracking.uri to a shared server.
defaults:
  - submitit_slurm

timeout_min: 240
cpus_per_task: 8
mem_gb: 16
array_parallelism: 64
# A job that is requeued at its time limit goes on from its finished folds.
max_num_timeout: 10
