import sys
from dataclasses import replace

import pytest

from specml.data.chemistry import identify
from specml.data.environments import has_chromophore
from specml.data.sample import Sample
from specml.models.domain import Domain


def one(smiles):
    return identify(Sample(smiles=smiles))


@pytest.fixture(scope="module")
def ethers():
    return [one(f"{'C' * a}O{'C' * b}") for a in range(1, 46) for b in range(1, a + 1)]


@pytest.mark.parametrize(
    ("smiles", "atoms"),
    [
        ("CCO", 0),
        ("C=CCC=C", 2),
        ("C=CC=C", 4),
        ("CC(=O)NC", 3),
        ("c1ccccc1Cc1ccccc1", 6),
        ("CN(C)C=CC=[N+](C)C", 5),
        ("c1ccccc1N=Nc1ccccc1", 14),
    ],
)
def test_the_largest_conjugated_system(smiles, atoms):
    assert one(smiles).facts.conjugation == atoms


def test_what_surely_has_no_band():
    def absorbs(smiles):
        return has_chromophore(one(smiles).facts.environments, one(smiles).facts.conjugation)

    assert not any(map(absorbs, ["O", "CC=CC", "CCN", "ClCCl", "OC1COCC1O"]))
    assert all(map(absorbs, ["II", "ClCl", "IC(I)I", "CN=O", "CC(C)=O", "CSSC", "C=CC=C"]))


def test_a_handful_is_not_enough_however_many_rows_it_has(ethers):
    few, many = ([one("C" * n + "S") for n in range(1, count)] for count in (6, 30))
    assert "SH" in Domain.of(ethers + 50 * few).reasons_outside(one("CCS"))[0]
    assert "S" not in str(Domain.of(ethers + few))
    assert not Domain.of(ethers + many).reasons_outside(one("CCS"))


def test_known_atoms_in_a_new_arrangement(ethers):
    domain = Domain.of(ethers)
    reasons = [
        " ".join(domain.reasons_outside(one(s))) for s in ("CCOOC", "COCOC", "C1CO1", "CC(C)OC")
    ]
    assert "O–O" in reasons[0] and "O–C(sp³)–O" in reasons[1] and "ring of 3" in reasons[2]
    assert not reasons[3]


def test_forty_molecules_do_not_refuse_most_others(small):
    headers = small.headers()
    domain = Domain.of(headers[::7][:40])
    assert sum(bool(domain.reasons_outside(sample)) for sample in headers) < 0.2 * len(headers)


def test_metals_belong_only_to_a_model_of_complexes(ethers):
    zinc = [one(f"C[Zn]{'C' * n}") for n in range(1, 20)]
    assert "metal" in Domain.of(ethers + zinc).reasons_outside(zinc[3])[0]
    assert not Domain.of(ethers[:50] + zinc).reasons_outside(zinc[3])


def test_a_parent_lends_its_domain(ethers):
    child = Domain.of([one("CS"), one("CCS")]).including(Domain.of(ethers))
    assert not any(child.reasons_outside(child.admit(one(s))) for s in ("CS", "CCCCOCC"))
    assert child.reasons_outside(one("CC=C"))


def test_stored_facts_need_no_chemistry_and_older_ones_are_completed(ethers, monkeypatch):
    old = [replace(s, facts=replace(s.facts, environments="", conjugation=0)) for s in ethers[:99]]
    expected = Domain.of(ethers[:99])
    assert Domain.of(old) == expected
    monkeypatch.setitem(sys.modules, "specml.data.chemistry", None)
    assert Domain.of(ethers[:99]) == expected
    assert not Domain.of(old).environments
