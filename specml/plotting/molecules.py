"""Drawings of structures."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.image import imread
from rdkit import Chem, rdBase
from rdkit.Chem.Draw import rdMolDraw2D

from specml.files import PathLike
from specml.plotting import save

SIZE = (460, 300)  # pixels


def picture(smiles: str, weights: np.ndarray | None = None) -> bytes:
    """A PNG. With `weights`, atoms are red where they are positive, and blue where negative."""
    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(smiles) or Chem.Mol()
    drawer, shades = rdMolDraw2D.MolDraw2DCairo(*SIZE), {}
    if weights is not None:
        drawer.drawOptions().useBWAtomPalette()
        for atom, share in enumerate((weights / (np.abs(weights).max() or 1)).tolist()):
            pale = 1 - 0.75 * abs(share)
            shades[atom] = (1.0, pale, pale) if share > 0 else (pale, pale, 1.0)
    rdMolDraw2D.PrepareAndDrawMolecule(
        drawer, molecule, highlightAtoms=list(shades), highlightAtomColors=shades, highlightBonds=[]
    )
    drawer.FinishDrawing()
    return bytes(drawer.GetDrawingText())


def draw_structures(
    smiles: Sequence[str],
    captions: Sequence[str],
    weights: Sequence[np.ndarray] | None = None,
    path: PathLike | None = None,
) -> Figure:
    columns = min(4, len(smiles))
    rows = -(-len(smiles) // columns)
    figure = Figure((3.6 * columns, 2.8 * rows), layout="constrained")
    for n, (text, caption) in enumerate(zip(smiles, captions, strict=True)):
        axes = figure.add_subplot(rows, columns, n + 1)
        axes.imshow(imread(io.BytesIO(picture(text, weights[n] if weights else None))))
        axes.set_title(caption, fontsize=9, parse_math=False)
        axes.set_axis_off()
    return save(figure, path)
