"""Time `specml label`'s default path beside PySCF's own TDDFT, for the same states.

    python examples/benchmarks/labelling.py [SMILES...]

Both start from the same geometry, include the ground state, use density fitting and frozen cores,
and find every singlet up to 0.5 hartree.
"""

import sys
import time

import numpy as np
from pyscf import dft, gto

import specml
from specml.data.elements import core_electrons
from specml.labelling.calculation import calculate
from specml.labelling.method import Method

for smiles in sys.argv[1:] or ["CC=C", "CC(N)=O"]:
    sample = specml.read(smiles)[0].with_geometry()
    start = time.process_time()
    ours = calculate(sample, Method()).sticks
    our_time = time.process_time() - start

    start = time.process_time()
    atoms = list(zip(sample.numbers.tolist(), sample.positions, strict=True))
    molecule = gto.M(atom=atoms, basis="6-31++g*", verbose=0)
    solver = dft.RKS(molecule, xc="lda,pz").density_fit("weigend").run().TDDFT()
    solver.frozen = int(core_electrons(sample.numbers).sum() // 2)
    solver.kernel(nstates=len(ours.positions))
    theirs = specml.Sticks.from_dipoles(solver.e, solver.transition_dipole())
    their_time = time.process_time() - start

    r = np.corrcoef(ours.broaden().values, theirs.broaden().values)[0, 1]
    print(
        f"{smiles}: {len(ours.positions)} states, specml {our_time:.2f} s, PySCF {their_time:.1f} s"
        f" of CPU, ratio {their_time / our_time:.0f}, r = {r:.4f}",
        flush=True,
    )
