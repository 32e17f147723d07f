description: DimeNet++, shrunk to train on a CPU in minutes
base: dimenet++
representation: {cutoff: 3.0}
encoder: {hidden: 64, blocks: 2, radial: 6, spherical: 4, triplet_width: 32}
training: {learning_rate: 2.0e-3, weight_decay: 0.1}
