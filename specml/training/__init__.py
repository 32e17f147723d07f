"""LightningDataModules, LightningModules and fitting."""

from specml.training.datamodules import (
    DensityDataModule,
    GeometryDataModule,
    SiteDataModule,
    SpectraDataModule,
)
from specml.training.metrics import SpectralDistance
from specml.training.module import SpectraModule

__all__ = [
    "DensityDataModule",
    "GeometryDataModule",
    "SiteDataModule",
    "SpectraDataModule",
    "SpectraModule",
    "SpectralDistance",
]
