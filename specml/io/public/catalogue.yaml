# A download's sum is that of its files' contents, in the order in which its converter asks for them.
sets:
  dyes:
    about: >-
      26,395 measured absorption maxima of dyes with a scaffold split, 28,751 computed ones,
      Deep4Chem's table and 405 photoswitches
    credit: >-
      Greenman, Green and Gómez-Bombarelli 2022, from Deep4Chem (Joung, Han, Jeong and Park 2020),
      ChemFluor, CDEx, DSSCDB and Dye Aggregation. The photoswitches are from Griffiths and others
      2022
    licence: MIT
    downloads:
      measured:
        repository: learningmatter-mit/uvvisml
        commit: 72b2a3ea391f39b8300cefeafd71cae340634740
        sha256: 59772bf6a10a2e122334e9dd903e0b36e0d7bc1db46d88aefa8f2271ac5e2300
      computed:
        repository: learningmatter-mit/uvvisml
        commit: 72b2a3ea391f39b8300cefeafd71cae340634740
        sha256: e0b5eac62168985931762cc258e6cb4bd0425e7f2d0da7a032271bd8cb996589
      deep4chem:
        repository: learningmatter-mit/uvvisml
        commit: 72b2a3ea391f39b8300cefeafd71cae340634740
        sha256: 931948b68bc090afc8c067fe294ed6d62352c6df1a72ddfdca24edf323fb2726
      photoswitches:
        repository: Ryan-Rhys/The-Photoswitch-Dataset
        commit: e30d68287d7803bc0199604e2693ef50b5ee6b3b
        sha256: 3618a4af87c3c0f97b88d690052fd1e08aa654e99349f39109d9551122fc7d4e
  uv-measured:
    about: >-
      932 measured spectra of drug-like molecules from 220 to 400 nm, each scaled to a maximum of 1
    credit: McNaughton and others 2023
    licence: BSD-2-Clause
    downloads:
      spectra:
        repository: PNNL-CompBio/ML_UVvisModels
        commit: b61855b53bdae841ac38b820554d8f8e2a412ace
        sha256: 0d6ff92d8d46b95ed005a27c746267abb35889e84c144972c213a9070f09a2e5
  gas-uv:
    about: >-
      55 measured gas-phase cross sections in cm² per molecule, interpolated to 1 nm, with SMILES
      that are model-labelled from the files' names
    credit: NCAR's TUV-x, mostly from JPL and IUPAC recommendations
    licence: Apache-2.0
    downloads:
      spectra:
        repository: NCAR/tuv-x
        commit: 94a148b14184551521b8d0276038058c0abb1c6b
        sha256: 54d4d95e4b4c651dd821a9829fbc0f182cfe70e7250fdd0b15d22634a7ebd655
  qm8:
    about: >-
      Two excitation energies (hartree) and strengths of 21,786 molecules, at several levels of
      theory
    credit: >-
      Ramakrishnan, Hartmann, Tapavicza and von Lilienfeld 2015, through Tencent AI Lab's GROVER
    licence: MIT
    downloads:
      table:
        repository: tencent-ailab/grover
        commit: 40b6d97098e4508687912f3c05eca369fc2c6213
        sha256: 964558dcd6982d82871fd11f3cb24adb8de052bfe59d0a30ad6a7645d7e7665d
  bigqm7w:
    about: >-
      850 computed spectra from 0 to 120 nm (TD-ωB97XD/def2-SVPD) with UFF geometries, in five folds
    credit: Kayastha, Chakraborty and Ramakrishnan 2022
    licence: MIT
    downloads:
      spectra:
        repository: moldis-group/bigQM7w
        commit: 6e1c31cbb2143e89fdf13107e0a252ea615e165f
        sha256: 0de5fb87f5b200524862bd663057779c1992cc99ab14ddfff6450eaca0ee6b86
      structures:
        repository: moldis-group/bigQM7w
        commit: 6e1c31cbb2143e89fdf13107e0a252ea615e165f
        sha256: 0c34b145a178115863b61d307f2a77b4821534c11e6b7e9a061ea8cb9fe4e4b4
  pah-ir:
    about: >-
      Computed infrared spectra of 1,570 PAHs in the authors' five folds, and of 896 larger ones
    credit: >-
      The NASA Ames PAH IR Spectroscopic Database (Bauschlicher and others 2010, Boersma and others
      2014), as binned by the authors of GNN4IRSpecPAH
    licence: MIT
    downloads:
      "3.2":
        repository: zwAstroChem/GNN4IRSpecPAH
        commit: ef036156fe34e36606ca0d9482f91a333cc19bd2
        sha256: 11dde2aa49111016adffa3c930fb2fcbc30b84e167079306734815ca7ea60000
      "4.0-large":
        repository: zwAstroChem/GNN4IRSpecPAH
        commit: ef036156fe34e36606ca0d9482f91a333cc19bd2
        sha256: b646f3bf37efa76482983c22fa07c027a3e66f2e9b9b2a82139463cc02317390
  water-eda:
    about: >-
      Nine frames of 125 waters with their pairs' delocalisation energies, water in CPO-27-Cu, and
      two empty frameworks
    credit: >-
      Kühne and Khaliullin 2014, through ALMO_EDA. The empty frameworks are from RASPA2 and
      aiida-lsmo
    licence: MIT
    downloads:
      bulk:
        repository: htahmasbi/ALMO_EDA
        commit: 6c3d3058901198497409ed0220a4791666d992df
        sha256: 9bc2a1dafc0612ede9aff59205e1793084dbe7f4ef2b49fe33fe3295ebef8367
      confined:
        repository: htahmasbi/ALMO_EDA
        commit: 6c3d3058901198497409ed0220a4791666d992df
        sha256: a7fbee43d9ed33278cf905e718b38bd3f1c4bb080b096b1752957f9201fe2446
      zinc:
        repository: iRASPA/RASPA2
        commit: 6498ab1eec9c8e0f063dcd0d71dd7add372c529b
        sha256: 72d228c23cb75ba596488e0fa427493294ed51faf1b922d649dd8c65073cba21
      copper:
        repository: lsmo-epfl/aiida-lsmo
        commit: 6bf08fa42e545dadf889ea8095d7fcdd8d1be15c
        sha256: f3b19832d9c35961f39d22b397870bf5b681ed42d09c46c088538f777ddae3b6
  water-boxes:
    about: 400 frames of 64 waters, with no energies
    credit: The authors of DeePMD-kit
    licence: LGPL-3.0
    downloads:
      frames:
        repository: deepmodeling/deepmd-kit
        commit: bc902daf747d93c5d7314338d287fd2dd0a7e32c
        sha256: 22cf0e70dfe4ebf283b29b9c0c67792b9edd9846da7590860e429c61051282bb
unavailable:
  qm7-lda: >-
    Its spectra and densities were computed by this project, and are published nowhere. `specml
    label` computes them from QM7's geometries.
  uv-vis: >-
    PhotochemCAD's spectra need its index of compounds, a large file for which no checksum could be
    pinned, and many structures in these tables are model-labelled. The table of peaks was merged by
    this project, and `dyes` has its main source, Deep4Chem.
  vibrations: >-
    Its makers' repository, Nilsgoe/Benchmark-MACE-MDP, gives these molecules' lines by identifier
    alone, without their structures. The measured spectra that score the models are NIST's, whose
    terms allow no copies.
