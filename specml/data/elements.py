"""Facts about elements, for code that must run without a chemistry package."""

import numpy as np
from numpy.typing import ArrayLike

SYMBOLS = (  # noqa: SIM905
    "X H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se "
    "Br Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy "
    "Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf "
    "Es Fm Md No Lr Rf Db Sg Bh Hs Mt Ds Rg Cn Nh Fl Mc Lv Ts Og"
).split()

ALKALI = frozenset([3, 11, 19, 37, 55, 87])
ALKALINE_EARTH = frozenset([12, 20, 38, 56, 88])
_NON_METALS = "X H He B C N O F Ne Si P S Cl Ar Ge As Se Br Kr Sb Te I Xe At Rn"
METALS = frozenset(z for z, symbol in enumerate(SYMBOLS) if symbol not in _NON_METALS.split())

# From each of these atomic numbers on, the core holds this many electrons.
_CORES = {0: 0, 3: 2, 11: 10, 19: 18, 31: 28, 37: 36, 49: 46, 55: 54, 72: 68, 81: 78, 87: 86}


def core_electrons(numbers: ArrayLike) -> np.ndarray:
    rows = np.searchsorted(list(_CORES), numbers, side="right") - 1
    return np.array(list(_CORES.values()))[rows]


def valence_electrons(numbers: np.ndarray) -> np.ndarray:
    return numbers - core_electrons(numbers)
