"""Training speed of our SchNet beside PyG's own of the same size, data loading included.

    python examples/benchmarks/schnet_training.py DATA.h5

Ours runs under Lightning with all its heads. PyG's runs in a bare loop with the same optimiser,
and is given precomputed neighbour lists, as its own search needs a compiled add-on.
"""

import statistics
import sys
import time

import lightning
import torch
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn.models import SchNet

import specml
from specml.training import GeometryDataModule, SpectraModule

ROUNDS = 3


def our_epoch(data):
    module = SpectraModule.for_data(data)
    quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    quiet |= {"enable_model_summary": False, "limit_val_batches": 0, "accelerator": "cpu"}
    trainer = lightning.Trainer(max_epochs=1, gradient_clip_val=2.0, **quiet)
    start = time.perf_counter()
    trainer.fit(module, data)
    return time.perf_counter() - start


def pyg_epoch(graphs, batch_size):
    def neighbours(positions, _):
        i, j = batch.edge_index
        return batch.edge_index, (positions[i] - positions[j]).norm(dim=1)

    model = SchNet(64, 64, 6, 50, 5.0, interaction_graph=neighbours, readout="mean")
    model.lin2 = torch.nn.Identity()  # it outputs one number, so the spectrum's head goes after
    head = torch.nn.Linear(32, 900)
    parameters = [*model.parameters(), *head.parameters()]
    optimiser = torch.optim.AdamW(parameters, 1e-3, fused=True)
    start = time.perf_counter()
    for batch in DataLoader(graphs, batch_size, shuffle=True):
        logits = head(model(batch.z, batch.pos, batch.batch)).log_softmax(1)
        optimiser.zero_grad()
        torch.nn.functional.kl_div(logits, batch.y, reduction="batchmean").backward()
        torch.nn.utils.clip_grad_norm_(parameters, 2.0)
        optimiser.step()
    return time.perf_counter() - start


def as_graph(example):
    pairs = torch.tensor(example["pairs"]).long().T
    return Data(
        z=torch.tensor(example["numbers"]).long(),
        pos=torch.tensor(example["positions"]),
        edge_index=torch.cat([pairs, pairs.flip(0)], 1),
        y=torch.tensor(example["spectrum"] / example["spectrum"].sum())[None],
    )


data = GeometryDataModule(specml.read(sys.argv[1]), "schnet")
graphs = [as_graph(example) for example in data.examples("train")]
batch_size = data.recipe.training.batch_size
times = [(our_epoch(data), pyg_epoch(graphs, batch_size)) for _ in range(ROUNDS)]
ours, theirs = (len(graphs) / statistics.median(column) for column in zip(*times, strict=True))
print(f"batches of {batch_size}, {torch.get_num_threads()} threads, molecules a second:")
print(f"specml {ours:.0f}, PyG {theirs:.0f}, ratio {ours / theirs:.2f}")
