"""LightningDataModules, LightningModules and fitting."""

from specml.training.datamodules import DensityDataModule, GeometryDataModule, SpectraDataModule
from specml.training.module import SpectraModule

__all__ = ["DensityDataModule", "GeometryDataModule", "SpectraDataModule", "SpectraModule"]
