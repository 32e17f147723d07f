#!/bin/bash
# Two nodes of four GPUs. The task count per node must equal --devices.
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gres=gpu:4
#SBATCH --cpus-per-task=4
#SBATCH --time=24:00:00
#SBATCH --requeue

# Beforehand, where the chemistry packages are:
#   specml data convert data.h5 --featurize density-cnn-paper -o features.h5
srun specml train features.h5 --model density-cnn-paper -o runs/paper --resume \
    --num-nodes 2 --devices 4 --precision bf16-mixed \
    --set batch_size=8 --set accumulate=2 --set checkpoint_activations=true
