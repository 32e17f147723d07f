"""A bond graph laid flat, as a sheet of trigonal atoms, without coordinates.

Each atom has three slots at 120°. One that no bond fills holds a cap, which is usually a hydrogen.
Each bond with the four slots beside it is then a unit shaped like ethylene.
"""

import numpy as np

from specml.data.sample import Features

THIRD = np.exp(2j * np.pi / 3)
LONGEST_BAY = 5  # bonds between two caps that touch: 2 is peri, 3 a bay, 4 a cove and 5 a fjord
COUNTS = ("particle_count", "unit_count", "contact_count")  # one of each for a molecule
ITEMS = ("carriers", "units", "bearings", "contacts", "contact_bearings", "contact_kinds")


def units(numbers: np.ndarray, pairs: np.ndarray, member: np.ndarray) -> Features:
    """`member` [atoms, rings] says which rings hold each atom. The particles are the atoms and
    then the caps, and `carriers` [particles] is the atom of each. `units` [bonds, 6] lists a bond's
    two ends, then the left and right slots of each end. `bearings` [bonds, 5] are the directions
    of the bond and of those slots, in radians. `contacts` [contacts, 4] are two caps that face
    each other, each with its carrier.
    """
    count, ends = len(numbers), pairs.ravel()
    order = np.argsort(ends, kind="stable")
    slot = np.empty_like(ends)
    slot[order] = np.arange(len(ends)) - np.searchsorted(ends[order], ends[order])
    slots = np.full((count, 3), -1)
    slots[ends, slot] = pairs[:, ::-1].ravel()
    capped = np.nonzero(slots < 0)
    slots[capped] = count + np.arange(len(capped[0]))
    i, j = pairs.T
    s, t = slot.reshape(-1, 2).T

    def beside(turn: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sides = [s + turn[i], s - turn[i], t - turn[j], t + turn[j]]
        return pairs[:, [0, 0, 1, 1]], np.transpose(sides) % 3

    # Whether each atom's slots run clockwise. A ring lies on one side of each of its bonds.
    # Across other bonds, the bulkier arms lie trans.
    rings = np.vstack([member, np.zeros((len(capped[0]), member.shape[1]))])
    bonded = _matrix(count, pairs, np.ones(len(pairs)))
    bulk = np.append(bonded @ (bonded @ (bonded @ numbers + numbers)), np.zeros(len(capped[0])))
    a, b, c, d = slots[beside(np.ones(count, int))].T
    cis = (rings[i] * rings[j] * (rings[a] - rings[b]) * (rings[c] - rings[d])).sum(1)
    cis = np.where(cis, cis, (bulk[b] - bulk[a]) * (bulk[c] - bulk[d]))
    turn = _synchronised(_matrix(count, pairs, np.sign(cis))).astype(int)

    own = THIRD ** (turn[:, None] * np.arange(3))
    frames = _synchronised(_matrix(count, pairs, -own[j, t] / own[i, s]))
    directions = frames[:, None] * own
    # Around a ring that is no hexagon the two ends disagree, and their mean closes it.
    along = directions[i, s] - directions[j, t]
    directions[i, s], directions[j, t] = along, -along
    arms = beside(turn)

    # Walk left along the rim from each cap to the next.
    following = np.arange(3 * count).reshape(count, 3)
    following[i, s], following[j, t] = 3 * j + (t + turn[j]) % 3, 3 * i + (s + turn[i]) % 3
    walk = [3 * capped[0] + (capped[1] + turn[capped[0]]) % 3]
    for _ in range(LONGEST_BAY):
        walk.append(following.flat[walk[-1]])
    bonds_between = (slots.ravel()[np.array(walk)] < count).sum(0)
    facing = (bonds_between > 1) & (bonds_between <= LONGEST_BAY)
    facing &= slots.flat[walk[-1]] >= count
    rim = np.column_stack([3 * capped[0] + capped[1], walk[-1]])[facing]
    return {
        "particle_count": np.array(count + len(capped[0])),
        "unit_count": np.array(len(pairs)),
        "contact_count": np.array(len(rim)),
        "contacts": np.stack([slots.flat[rim], rim // 3], 2).reshape(-1, 4).astype(np.int16),
        "contact_bearings": np.angle(directions.flat[rim]).astype(np.float32),
        "contact_kinds": np.eye(LONGEST_BAY - 1, dtype=np.float32)[bonds_between[facing] - 2],
        "carriers": np.append(np.arange(count), capped[0]).astype(np.int16),
        "units": np.column_stack([pairs, slots[arms]]).astype(np.int16),
        "bearings": np.angle(np.column_stack([along, directions[arms]])).astype(np.float32),
    }


def masses(numbers: np.ndarray, carriers: np.ndarray, isotopes: np.ndarray) -> np.ndarray:
    """Of the particles in amu. `isotopes` [atoms, 4] has those of any labelled atom or hydrogen."""
    caps = carriers[len(numbers) :]
    slots = np.append(0 * numbers, 1 + np.arange(len(caps)) - np.searchsorted(caps, caps))
    labelled = np.pad(isotopes, [(0, len(numbers) - len(isotopes)), (0, 0)])[carriers, slots]
    natural = np.append(2.002 * numbers, np.full(len(caps), 1.008))
    return np.where(labelled > 0, labelled, natural).astype(np.float32)


def _matrix(count: int, pairs: np.ndarray, values: np.ndarray) -> np.ndarray:
    matrix = np.zeros((count, count), values.dtype)
    matrix[pairs[:, 0], pairs[:, 1]] = values
    return matrix + matrix.T.conj()


def _synchronised(ratios: np.ndarray) -> np.ndarray:
    """Numbers of modulus one with u[i] / u[j] as near as can be to each `ratios[i, j]`."""
    laplacian = np.diag(np.abs(ratios).sum(1) + 1e-9) - ratios
    phases = np.sign(np.linalg.solve(laplacian, np.sqrt(np.arange(2, len(ratios) + 2))))
    for _ in range(100):
        if np.abs((phases.conj() * (laplacian @ phases)).imag).max() < 1e-5:
            break
        # Newton's step in the angles, for a sheet that cannot lie quite flat.
        strain = phases.conj()[:, None] * ratios * phases
        springs = np.diag(np.abs(ratios).sum(1) + 1e-9) - np.abs(ratios)
        phases = phases * np.exp(1j * np.linalg.solve(springs, strain.imag.sum(1)))
    return phases
